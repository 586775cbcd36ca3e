"""One target's labels and predictions, arranged group by group."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from ..contract.arrays import Floats, Ints

Derived = TypeVar("Derived")


class _Remembering:
    """Several metrics often need the same thing, such as the centred values."""

    @cached_property
    def _derived(self) -> dict[object, Any]:
        return {}

    def once(self, derive: Callable[[Any], Derived]) -> Derived:
        """`derive(self)`, which is worked out the first time only."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        return self._derived[derive]


class Truth(_Remembering):
    """The labelled rows of one target. It is prepared once, for many prediction files."""

    def __init__(self, labels: Floats, groups: Ints, group_count: int, class_count: int) -> None:
        self.labels = labels
        self.groups = groups  # each row's, in rising order
        self.group_count = group_count  # some may have no row here
        self.class_count = class_count  # 0 for numbers

    @cached_property
    def _starts(self) -> Ints:
        return np.flatnonzero(np.diff(self.groups, prepend=-1))

    def sum_by_group(self, values: Floats) -> Floats:
        """From one value for each row to one sum for each group."""
        sums = np.zeros(self.group_count)
        if len(values):
            sums[self.groups[self._starts]] = np.add.reduceat(values, self._starts)
        return sums


class Pairs(_Remembering):
    """One file's predictions for those rows."""

    def __init__(self, truth: Truth, predictions: Floats) -> None:
        self.truth = truth
        self.labels = truth.labels
        self.predictions = predictions

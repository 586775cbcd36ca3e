"""One target's labels and predictions, arranged group by group."""

from collections.abc import Callable, Hashable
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

    def once(self, derive: Callable[..., Derived], *arguments: Hashable) -> Derived:
        """`derive(self, *arguments)`, which is worked out the first time only."""
        key = (derive, arguments)
        if key not in self._derived:
            self._derived[key] = derive(self, *arguments)
        return self._derived[key]


class Truth(_Remembering):
    """The labelled rows of one target. It is prepared once, for many prediction files."""

    def __init__(
        self,
        labels: Floats,
        groups: Ints,
        group_count: int,
        class_count: int,
        columns: dict[str, Ints] | None = None,
    ) -> None:
        self.labels = labels
        self.groups = groups  # each row's, in rising order
        self.group_count = group_count  # some may have no row here
        self.class_count = class_count  # 0 for numbers
        self.columns = columns or {}  # each row's value in some item columns, as a number

    def only(self, rows: Ints) -> "Truth":
        """Some of these rows, given in rising order."""
        columns = {name: codes[rows] for name, codes in self.columns.items()}
        return Truth(
            self.labels[rows], self.groups[rows], self.group_count, self.class_count, columns
        )

    def compact(self) -> tuple["Truth", Ints]:
        """The same rows, in a numbering of only the groups that have some; and those groups."""
        present, groups = np.unique(self.groups, return_inverse=True)
        return Truth(self.labels, groups, len(present), self.class_count, self.columns), present

    @cached_property
    def _starts(self) -> Ints:
        ends = self.groups.searchsorted(np.arange(self.group_count + 1))
        return ends[:-1][ends[1:] > ends[:-1]]

    def sum_by_group(self, values: Floats) -> Floats:
        """From one value for each row to one sum for each group."""
        if len(self._starts) == self.group_count == len(values):
            return values.astype(np.float64, copy=False)
        if len(self._starts) == self.group_count:
            return np.add.reduceat(values, self._starts, dtype=np.float64)
        sums = np.zeros((self.group_count, *values.shape[1:]))
        if len(values):
            sums[self.groups[self._starts]] = np.add.reduceat(values, self._starts)
        return sums


class Pairs(_Remembering):
    """One file's predictions for those rows."""

    def __init__(self, truth: Truth, predictions: Floats) -> None:
        self.truth = truth
        self.labels = truth.labels
        self.predictions = predictions

"""The sums that metrics are made of, taken group by group."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..contract.arrays import Floats, Ints, Sums
from .scales import Parts


@dataclass(frozen=True)
class Grouping:
    rows: Ints  # the rows that count, group by group
    starts: Ints  # where each group begins in `rows`
    apart: bool = False  # whether each group is scored on its own


class Counts(NamedTuple):
    by_group: Sums  # the wanted sums that depend on the predictions
    totals: Sums  # every sum, over all groups
    constants: Sums  # the same for all groups that are scored together


class Tally(ABC):
    """Labels, prepared once for many prediction files."""

    label_sums: Sums  # by group; they depend on the labels alone

    @abstractmethod
    def count(self, predictions: Floats, wanted: Collection[str]) -> Counts: ...

    def details(self, predictions: Floats) -> dict[str, Any]:
        """Further fields of the result."""
        return {}


class NumberTally(Tally):
    _SUMS = ("x", "xx", "xy", "squared_error", "absolute_error")
    _CONSTANTS = ("gap", "unit", "x_unit", "y_unit")

    def __init__(self, labels: Floats, grouping: Grouping, classes: list[str]) -> None:
        self._grouping = grouping
        self._parts = Parts(grouping.starts if grouping.apart else [0], len(grouping.rows))
        self._y = labels.take(grouping.rows, axis=1)
        labelled = ~np.isnan(self._y)
        self._unlabelled = [np.flatnonzero(~column) for column in labelled]
        self._counts = np.add.reduceat(labelled, self._parts.starts, axis=1, dtype=np.int64)
        self._label_scales = [
            self._parts.standardise(*column)
            for column in zip(self._y, self._unlabelled, self._counts, strict=True)
        ]
        terms = {"n": labelled.astype(np.float64), "y": self._y, "yy": self._y * self._y}
        self.label_sums = {
            name: np.add.reduceat(term, grouping.starts, axis=1).T for name, term in terms.items()
        }
        self._label_totals = {name: sums.sum(axis=0) for name, sums in self.label_sums.items()}

    def count(self, predictions: Floats, wanted: Collection[str]) -> Counts:
        targets, starts, parts = len(self._y), self._grouping.starts, self._parts
        by_group = {name: np.empty((targets, len(starts))) for name in self._SUMS if name in wanted}
        totals = {name: np.empty(targets) for name in self._SUMS}
        constants = {name: np.empty((len(parts.starts), targets)) for name in self._CONSTANTS}

        def add(name: str, target: int, term: Floats) -> None:
            if name in by_group:
                term = np.add.reduceat(term, starts, out=by_group[name][target])
            totals[name][target] = term.sum()

        # One target at a time keeps the temporaries small enough for the processor's cache.
        for target, (y, unlabelled) in enumerate(zip(self._y, self._unlabelled, strict=True)):
            x = predictions[target].take(self._grouping.rows)
            of_x = parts.standardise(x, unlabelled, self._counts[target])
            of_y = self._label_scales[target]
            add("x", target, x)
            add("xx", target, x * x)
            add("xy", target, x * y)
            unit = np.maximum(of_x.unit, of_y.unit)
            x_unit, y_unit = of_x.unit / unit, of_y.unit / unit
            gap = of_x.mean * x_unit - of_y.mean * y_unit
            for name, value in zip(self._CONSTANTS, (gap, unit, x_unit, y_unit), strict=True):
                constants[name][:, target] = value
            error = parts.times(x, x_unit)
            error -= parts.times(y, y_unit)
            error += parts.by_row(gap)
            error[unlabelled] = 0
            add("absolute_error", target, np.abs(error, out=error))
            add("squared_error", target, np.square(error, out=error))
        return Counts(
            {name: sums.T for name, sums in by_group.items()},
            totals | self._label_totals,
            constants if self._grouping.apart else {name: by[0] for name, by in constants.items()},
        )


class ClassTally(Tally):
    def __init__(self, labels: Floats, grouping: Grouping, classes: list[str]) -> None:
        self._classes = classes
        self._groups = len(grouping.starts)
        group_of_row = np.repeat(
            np.arange(self._groups), np.diff(grouping.starts, append=len(grouping.rows))
        )
        labelled = ~np.isnan(labels[0, grouping.rows])
        self._rows = grouping.rows[labelled]
        self._first_cell = group_of_row[labelled] * len(classes)
        self._y = labels[0, self._rows].astype(np.intp)
        self.label_sums = {"support": self._by_group(self._first_cell + self._y)}

    def _by_group(self, cells: Ints) -> Floats:
        counts = np.bincount(cells, minlength=self._groups * len(self._classes))
        return counts.reshape(self._groups, -1).astype(np.float64)

    def count(self, predictions: Floats, wanted: Collection[str]) -> Counts:
        x = predictions[0, self._rows].astype(np.intp)
        cells = self._first_cell + x
        sums = {"hits": self._by_group(cells[x == self._y]), "predicted": self._by_group(cells)}
        totals = {name: by_group.sum(axis=0) for name, by_group in (sums | self.label_sums).items()}
        return Counts(
            {name: by_group for name, by_group in sums.items() if name in wanted}, totals, {}
        )

    def details(self, predictions: Floats) -> dict[str, Any]:
        size = len(self._classes)
        cells = self._y * size + predictions[0, self._rows].astype(np.intp)
        rows = np.bincount(cells, minlength=size * size).reshape(size, size).tolist()
        confusion = {
            label: dict(zip(self._classes, row, strict=True))
            for label, row in zip(self._classes, rows, strict=True)
        }
        recall = {
            label: row[label] / n if (n := sum(row.values())) else None
            for label, row in confusion.items()
        }
        return {"recall": recall, "confusion": confusion}

"""A track's labels, and where a kind reads them from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..contract.arrays import Floats, Ints
from .items import ItemList

LARGEST_LABEL = 1e15


@dataclass(frozen=True)
class LabelSource:
    """A track's `labels` and `targets`, as its definition gives them."""

    path: str
    targets: list[str] | None
    items: ItemList


@dataclass
class Labels:
    """For some items, in their order. A class is its place in the track's list."""

    values: Floats  # targets by rows; NaN where there is no label
    frames: Ints  # rows per item
    starts: Floats  # the time or number of each item's first row
    steps: Floats  # from one of its rows to the next; 0 where an item has one row

    @classmethod
    def of_items(cls, values: Floats) -> "Labels":
        """With one row for each item."""
        count = values.shape[1]
        return cls(values, np.ones(count, dtype=np.int64), np.zeros(count), np.zeros(count))

    @classmethod
    def joined(cls, parts: Sequence["Labels"]) -> "Labels":
        """One split after another."""
        fields = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*(np.concatenate(arrays, axis=-1) for arrays in fields))

    def of(self, items: slice) -> Floats:
        """The values of a run of items, such as a split."""
        first = int(self.frames[: items.start].sum())
        return self.values[:, first : first + int(self.frames[items].sum())]

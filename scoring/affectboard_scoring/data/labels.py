"""A track's labels, as a kind reads them."""

from dataclasses import dataclass

from ..contract.arrays import Floats, Ints

LARGEST_LABEL = 1e15


@dataclass
class Labels:
    """For all items, in the items' order. A class is its place in `classes`."""

    targets: list[str]
    classes: list[str]
    values: Floats  # targets by rows; NaN where there is no label
    frames: Ints  # rows per item
    starts: Floats  # the time of each item's first row
    step: float | None = None  # seconds between rows, where items have several

    def of(self, items: slice) -> Floats:
        """The values of a run of items, such as a split."""
        first = int(self.frames[: items.start].sum())
        return self.values[:, first : first + int(self.frames[items].sum())]

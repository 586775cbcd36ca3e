"""All that a file is checked against. A manifest holds nothing from the test labels."""

import json
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from ..contract.arrays import Column, Floats, Ints
from ..tables.ids import IdIndex
from ..tables.sources import Limits
from ..tables.unpack import MEGABYTE

SMALLEST_SIZE_LIMIT = 64 * MEGABYTE
_BYTES_PER_CELL = 64
_LARGEST_RANGE_END = 1e100  # so that no sum overflows, whatever range a track declares


@dataclass(eq=False)
class Manifest:
    """One track and split."""

    track: str
    split: str
    kind: str
    options: dict[str, Any]  # the kind's
    id_column: str
    targets: list[str]
    classes: list[str]
    ranges: list[tuple[float, float]]  # by target, as listed or seen in training; may be empty
    step: float | None
    ids: Column
    frames: Ints  # rows per item: 1, or a recording's length
    starts: Floats  # the time of each recording's first frame
    other_splits: dict[str, Column]
    other_tracks: Callable[[], dict[str, list[str]]]  # their columns, to explain a refusal
    accepted_before: bool = False

    @cached_property
    def rows(self) -> int:
        """How many a file must have."""
        return int(self.frames.sum())

    @cached_property
    def index(self) -> IdIndex:
        """Finds this split's ids first, and then the others'."""
        ids = pa.concat_arrays([self.ids, *self.other_splits.values()])
        return IdIndex(ids, len(self.ids), any_folder=self.accepted_before)

    @property
    def limits(self) -> Limits:
        """How large a file may be."""
        cells = self.rows * (len(self.targets) + 2)
        lines = 100_000 + 10 * self.rows + cells  # a file per target repeats the rows
        return Limits(
            max(SMALLEST_SIZE_LIMIT, _BYTES_PER_CELL * cells),
            lines,
            usual_size=16 * cells,
            strict=not self.accepted_before,
        )

    @property
    def largest_value(self) -> float:
        """Beyond this, a prediction is absurd."""
        largest_end = max([1.0, *(abs(end) for ends in self.ranges for end in ends)])
        return 1e9 * min(largest_end, _LARGEST_RANGE_END)

    @cached_property
    def for_accepted_files(self) -> "Manifest":
        """For stored files, which a release that doubted less may have accepted."""
        return replace(self, accepted_before=True)

    def to_bytes(self) -> bytes:
        """As JSON. The same manifest gives the same bytes."""
        plain = {attribute.name: getattr(self, attribute.name) for attribute in fields(self)}
        del plain["accepted_before"]
        plain["other_tracks"] = self.other_tracks()
        return json.dumps(plain, default=lambda array: array.tolist()).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Manifest":
        """What `to_bytes` wrote, in this release or an earlier one."""
        plain = json.loads(data)
        if "options" not in plain:  # stored by 0.1.0
            plain["options"] = {"step": plain["step"]} if plain["step"] else {}
        typed = {
            "ranges": [tuple(ends) for ends in plain["ranges"]],
            "ids": pa.array(plain["ids"], pa.string()),
            "frames": np.array(plain["frames"], dtype=np.int64),
            "starts": np.array(plain["starts"], dtype=np.float64),
            "other_splits": {
                split: pa.array(ids, pa.string()) for split, ids in plain["other_splits"].items()
            },
            "other_tracks": plain["other_tracks"].copy,
        }
        return cls(**(plain | typed))

"""All that a file is checked against. A manifest holds nothing from the test labels."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from ..contract.arrays import Column, Floats, Ints
from ..tables.arrow import compute, from_texts, in_one_piece, to_numpy
from ..tables.ids import UNKNOWN, IdIndex
from ..tables.members import MEGABYTE
from ..tables.sources import Limits
from .keys import index_of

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
    id_columns: list[str]
    targets: list[str]
    classes: list[str]
    ranges: list[tuple[float, float]]  # by target, as listed or seen in training; may be empty
    ids: Column
    frames: Ints  # rows per item: 1, or a recording's length
    starts: Floats  # the time or number of each recording's first frame
    steps: Floats  # from one of its frames to the next
    # These two are read only to explain a refusal, or to take an archive apart.
    other_splits: Callable[[], dict[str, Column]]  # their ids
    other_tracks: Callable[[], dict[str, list[str]]]  # their columns
    other_names: dict[str, list[str]] = field(default_factory=dict)  # of columns
    by_position: bool = False  # whether a file without ids is matched by its order
    file: str | None = None  # the name of the track's file in an archive
    accepted_before: bool = False

    @cached_property
    def rows(self) -> int:
        """How many a file must have."""
        return int(self.frames.sum())

    def locate(self, ids: Column) -> Ints:
        """Each id's place among this split's and then the other splits'; or UNKNOWN."""
        ids = in_one_piece(ids)
        if len(ids) == len(self.ids) and ids.equals(self.ids):
            return np.arange(len(ids))
        if "_index" not in vars(self):  # the index takes a while to build, and is seldom needed
            places = to_numpy(compute.index_in(ids, self.ids), null=UNKNOWN)
            if (places != UNKNOWN).all():
                return places
        return self._index.locate(ids)

    @cached_property
    def _index(self) -> IdIndex:
        ids = pa.concat_arrays([self.ids, *self.other_splits().values()])
        return index_of(ids, len(self.ids), len(self.id_columns), self.accepted_before)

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
        plain |= {"other_splits": self.other_splits(), "other_tracks": self.other_tracks()}
        return json.dumps(plain, default=lambda array: array.tolist()).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Manifest":
        """What `to_bytes` wrote, in this release or an earlier one."""
        plain = json.loads(data)
        if "id_column" in plain:  # stored by 0.1.0
            step = plain.pop("step")
            plain["options"] = {"step": step} if step else {}
            plain["steps"] = [step or 0] * len(plain["ids"])
            plain["id_columns"] = [plain.pop("id_column")]
        others = {split: from_texts(ids) for split, ids in plain["other_splits"].items()}
        typed = {
            "ranges": [tuple(ends) for ends in plain["ranges"]],
            "ids": from_texts(plain["ids"]),
            "frames": np.array(plain["frames"], dtype=np.int64),
            "starts": np.array(plain["starts"], dtype=np.float64),
            "steps": np.array(plain["steps"], dtype=np.float64),
            "other_splits": others.copy,
            "other_tracks": plain["other_tracks"].copy,
        }
        return cls(**(plain | typed))

"""All that a file is checked against. A manifest holds nothing from the test labels."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..contract.arrays import Column, Floats, Ints
from ..tables.ids import IdIndex
from ..tables.sources import Limits, Source
from ..tables.unpack import MEGABYTE
from ..kinds import KINDS
from ..contract.problems import Problem, Refusal

SMALLEST_SIZE_LIMIT = 64 * MEGABYTE
_BYTES_PER_CELL = 64
_LARGEST_RANGE_END = 1e100  # so that no sum overflows, whatever range a track declares


@dataclass(eq=False)
class Manifest:
    track: str
    split: str
    kind: str
    id_column: str
    targets: list[str]
    classes: list[str]
    ranges: list[
        tuple[float, float]
    ]  # of each target, as listed or as seen in training; may be empty
    step: float | None
    ids: Column
    frames: Ints  # rows per item: 1, or a recording's length
    starts: Floats  # the time of each recording's first frame
    other_splits: dict[str, Column]
    other_tracks: Callable[
        [], dict[str, list[str]]
    ]  # their columns; read only to explain a refusal
    accepted_before: bool = False  # see `reread`

    @cached_property
    def rows(self) -> int:
        return int(self.frames.sum())

    @cached_property
    def index(self) -> IdIndex:
        ids = pa.concat_arrays([self.ids, *self.other_splits.values()])
        return IdIndex(ids, len(self.ids), any_folder=self.accepted_before)

    @property
    def limits(self) -> Limits:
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
        largest_end = max([1.0, *(abs(end) for ends in self.ranges for end in ends)])
        return 1e9 * min(largest_end, _LARGEST_RANGE_END)

    def check(self, source: Source) -> "Predictions":
        """Read a prediction file, or raise `Refusal` with all that is wrong with it."""
        kind = KINDS[self.kind]
        values = kind.read_predictions(source, self)
        return Predictions(self, values, kind.warnings(values, self))

    def reread(self, source: Source) -> "Predictions":
        """Read a stored file that was accepted, perhaps by a release that doubted less.

        It keeps the values that it was accepted with, so an entry never fails or changes later.
        """
        return self._for_accepted_files.check(source)

    @cached_property
    def _for_accepted_files(self) -> "Manifest":
        return replace(self, accepted_before=True)

    def template(self) -> str:
        """A CSV with every id, and empty cells to fill in."""
        return Predictions(self, np.full((len(self.targets), self.rows), np.nan)).to_csv()

    def to_bytes(self) -> bytes:
        plain = {attribute.name: getattr(self, attribute.name) for attribute in fields(self)}
        del plain["accepted_before"]
        plain["other_tracks"] = self.other_tracks()
        return json.dumps(plain, default=lambda array: array.tolist()).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Manifest":
        plain = json.loads(data)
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


@dataclass(eq=False)
class Predictions:
    """A file's values as targets by rows, in the manifest's order. A class is its place in the list."""

    manifest: Manifest = field(repr=False)
    values: Floats
    warnings: list[Problem] = field(default_factory=list)

    @property
    def fingerprint(self) -> str:
        """The same for any two files with the same parsed values."""
        digest = hashlib.sha256(json.dumps([self.manifest.targets, self.manifest.classes]).encode())
        for column in self.values:
            digest.update((column + 0.0).tobytes())  # adding zero turns -0.0 into 0.0
        return digest.hexdigest()

    def to_csv(self) -> str:
        return KINDS[self.manifest.kind].prediction_text(self.values, self.manifest)

    def moved_to(self, new: Manifest) -> "Predictions":
        """These predictions for a corrected edition of the track, which may have dropped items or targets."""
        old = self.manifest
        items = pc.index_in(new.ids, old.ids).fill_null(-1).to_numpy()
        if not (
            (old.kind, old.step) == (new.kind, new.step)
            and set(new.targets) <= set(old.targets)
            and (items >= 0).all()
            and (new.frames <= old.frames[items]).all()
            and np.array_equal(new.starts, old.starts[items])
        ):
            raise Refusal(
                Problem(
                    "outdated", "The file lacks items or columns that the corrected track needs"
                )
            )
        shift = (old.frames.cumsum() - old.frames)[items] - (new.frames.cumsum() - new.frames)
        rows = np.arange(new.rows) + np.repeat(shift, new.frames)
        values = self.values[np.ix_([old.targets.index(target) for target in new.targets], rows)]
        if old.classes:
            places = np.array(
                [new.classes.index(name) if name in new.classes else -1 for name in old.classes]
            )
            values = places[values.astype(int)].astype(np.float64)
            if (values < 0).any():
                raise Refusal(
                    Problem(
                        "outdated", "The file uses a class that the corrected track has dropped"
                    )
                )
        return Predictions(new, values)

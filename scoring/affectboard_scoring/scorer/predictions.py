"""Check a prediction file. This uses no label of its split, so no message can leak one."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow.compute as pc

from ..contract.arrays import Floats
from ..contract.problems import Problem, Refusal
from ..data.manifest import Manifest
from ..kinds import make_kind
from ..kinds.kind import Kind
from ..tables.sources import Source


def check_file(manifest: Manifest, source: Source) -> "Predictions":
    """Read a prediction file, or raise `Refusal` with all that is wrong with it."""
    kind = _kind_of(manifest)
    values = kind.read_predictions(source, manifest)
    return Predictions(manifest, values, kind.warnings(values, manifest))


def read_accepted(manifest: Manifest, source: Source) -> "Predictions":
    """Read a stored file with the values that it was accepted with, so that no entry changes."""
    return check_file(manifest.for_accepted_files, source)


def template(manifest: Manifest) -> str:
    """A CSV with every id, and empty cells to fill in."""
    return Predictions(manifest, np.full((len(manifest.targets), manifest.rows), np.nan)).to_csv()


def _kind_of(manifest: Manifest) -> Kind[Any]:
    return make_kind(manifest.kind, manifest.options)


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
        """In the clean form. NaN becomes an empty cell."""
        return _kind_of(self.manifest).prediction_text(self.values, self.manifest)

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

"""Check a prediction file. This uses no label of its split, so no message can leak one."""

import hashlib
import json
from dataclasses import dataclass, field

import numpy as np

from ..contract.arrays import Floats
from ..contract.problems import Problem, Refusal
from ..data.manifest import Manifest
from ..kinds import kind_of
from ..tables.arrow import compute, to_numpy
from ..tables.sources import Source
from .archives import own_files


def check_file(manifest: Manifest, source: Source) -> "Predictions":
    """Read a prediction file, or raise `Refusal` with all that is wrong with it."""
    kind = kind_of(manifest)
    values = kind.layout.read_predictions(own_files(manifest, source), manifest)
    return Predictions(manifest, values, kind.warnings(values, manifest.ranges), kind.texts)


def read_accepted(manifest: Manifest, source: Source) -> "Predictions":
    """Read a stored file with the values that it was accepted with, so that no entry changes."""
    return check_file(manifest.for_accepted_files, source)


def template(manifest: Manifest) -> str:
    """A CSV with every id, and empty cells to fill in."""
    return Predictions(manifest, np.full((len(manifest.targets), manifest.rows), np.nan)).to_csv()


@dataclass(eq=False)
class Predictions:
    """A valid file, as it was read.

    - `values` is an array of targets by rows, in the order of the track's template. A class is
      given as its place in the track's list of classes.
    - `warnings` lists a `Problem` for each doubt about the file, such as a constant column.
    """

    manifest: Manifest = field(repr=False)
    values: Floats
    warnings: list[Problem] = field(default_factory=list)
    texts: dict[float, str] = field(default_factory=dict, repr=False)  # by their values

    @property
    def fingerprint(self) -> str:
        """A digest that is the same for any two files with the same values."""
        digest = hashlib.sha256(json.dumps([self.manifest.targets, self.manifest.classes]).encode())
        for column in self.values:
            digest.update((column + 0.0).tobytes())  # adding zero turns -0.0 into 0.0
        return digest.hexdigest()

    def to_csv(self) -> str:
        """The text of a CSV file in the form of the template. NaN becomes an empty cell."""
        kind = kind_of(self.manifest)
        kind.texts.update(self.texts)
        return kind.layout.prediction_text(self.values, self.manifest)

    def moved_to(self, new: Manifest) -> "Predictions":
        """For a corrected edition of the track, which may have dropped items or targets."""
        old = self.manifest
        items = to_numpy(compute.index_in(new.ids, old.ids), null=-1)
        if not (
            old.kind == new.kind
            and set(new.targets) <= set(old.targets)
            and (items >= 0).all()
            and (new.frames <= old.frames[items]).all()
            and np.array_equal(new.starts, old.starts[items])
            and np.array_equal(new.steps, old.steps[items])
        ):
            cause = "The file lacks items or columns that the corrected track needs"
            raise Refusal(Problem("outdated", cause))
        shift = (old.frames.cumsum() - old.frames)[items] - (new.frames.cumsum() - new.frames)
        rows = np.arange(new.rows) + np.repeat(shift, new.frames)
        values = self.values[np.ix_([old.targets.index(target) for target in new.targets], rows)]
        old_kind, new_kind = kind_of(old), kind_of(new)
        for place, target in enumerate(new.targets):
            if old_kind.holds_text(target) != new_kind.holds_text(target):
                cause = f"The corrected track takes another kind of value for {target}"
                raise Refusal(Problem("outdated", cause))
            classes = old_kind.classes_of(target), new_kind.classes_of(target)
            values[place] = _renumbered(values[place], *classes)
        return Predictions(new, values, texts=self.texts)


def _renumbered(values: Floats, old: list[str], new: list[str]) -> Floats:
    if old == new:
        return values
    places = {name: place for place, name in enumerate(new)}
    if old:
        values = np.array([places.get(name, -1.0) for name in old])[values.astype(np.intp)]
    if not old or (values < 0).any():
        cause = "The file uses a class that the corrected track has dropped"
        raise Refusal(Problem("outdated", cause))
    return values

"""openSMILE functionals, measured on the audio or read from a corpus's own files."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
import opensmile

from affectboard_scoring import Problem, Refusal
from affectboard_scoring.contract.arrays import Mask
from affectboard_scoring.contract.problems import EXAMPLES, in_challenge_file
from affectboard_scoring.tables.dialect import is_blank
from affectboard_scoring.tables.names import fold
from affectboard_scoring.tables.text import decode

from ..media.clips import Clips
from ..media.decoding import RATE
from ..media.grid import Grid
from ..media.shards import Shard, ShardedFiles
from .cached import Features, Matrix

_LEADING_COLUMNS = 2  # the clip's name and the frame's time


@cache
def smile(feature_set: str) -> Any:
    """openSMILE's extractor for a set of features."""
    return opensmile.Smile(opensmile.FeatureSet[feature_set], opensmile.FeatureLevel.Functionals)


class Functionals(Features):
    """Measured on the decoded clips."""

    def __init__(self, clips: Clips, feature_set: str) -> None:
        super().__init__(clips, feature_set)
        self.clips, self.feature_set = clips, feature_set

    def vectors(self, shard: Shard, tick: Callable[[], None]) -> Iterator[Matrix]:
        self.clips.open(shard, tick)
        measure = smile(self.feature_set)
        return self.workspace.map(
            lambda place: measure(self.clips[place], RATE).ravel(), shard.places
        )

    def names(self, shape: tuple[int, ...]) -> list[str]:
        return list(smile(self.feature_set).feature_names)


class WindowFunctionals(Features):
    """Of a window of some seconds around each point of a grid, cut off at a recording's ends."""

    def __init__(self, grid: Grid, feature_set: str, window: float) -> None:
        super().__init__(grid, f"{feature_set}-{window:g}s")
        self.grid, self.feature_set, self.reach = grid, feature_set, round(window * RATE / 2)

    def vectors(self, shard: Shard, tick: Callable[[], None]) -> Iterator[Matrix]:
        recording, points = self.grid.open(shard, tick)
        clips, measure = self.grid.clips, smile(self.feature_set)
        length = clips.length(recording)

        def around(point: int) -> Matrix:
            middle = min(point * self.grid.hop + self.grid.hop // 2, length)
            start, stop = max(0, middle - self.reach), min(length, middle + self.reach)
            return measure(clips.piece(recording, start, stop), RATE).ravel()

        return self.workspace.map(around, points)

    def names(self, shape: tuple[int, ...]) -> list[str]:
        return list(smile(self.feature_set).feature_names)


class GivenFunctionals(Features):
    """Read from the feature files that a corpus comes with."""

    stage = "Reading feature files"

    def __init__(self, files: ShardedFiles, feature_set: str) -> None:
        super().__init__(files, f"given-{feature_set}")
        self.feature_set = feature_set

    def vectors(self, shard: Shard, tick: Callable[[], None]) -> Iterator[Matrix]:
        names = self.names(())
        for place in shard.places:
            if (file := self.source.files[place]) is None:
                yield _no_values(names)
                continue
            with in_challenge_file(f"{file.parent.name}/{file.name}"):
                yield read_feature_file(file, names)

    @cached_property
    def present(self) -> Mask:
        """Which items have a file with values. The others' features are all NaN."""
        present = np.zeros(len(self.source.files), bool)
        for shard, block in self.blocks():
            present[shard.places] = ~np.isnan(block).all(axis=1)
        return present

    def report(self, ids: Sequence[str]) -> list[str]:
        """A line for each item without values. Half of them or more are no mishap, and refused."""
        files, lacking = self.source.files, np.flatnonzero(~self.present).tolist()
        if 2 * len(lacking) >= len(files):
            cause = (
                f"{len(lacking):,} of the {len(files):,} items have no file of "
                f"{self.feature_set} features, or one without values"
            )
            fix = "Check the path in challenge.toml, and name each file after its item."
            examples = [ids[place] for place in lacking[:EXAMPLES]]
            raise Refusal(Problem("missing_file", cause, fix, examples, len(lacking)))
        lines = []
        for place in lacking:
            file = files[place]
            fault = f"{file.name} has no values" if file else f"{ids[place]} has no feature file"
            lines.append(f"{fault}: left out of training and predicted from the training mean.")
        return lines

    def names(self, shape: tuple[int, ...]) -> list[str]:
        return list(smile(self.feature_set).feature_names)


def read_feature_file(file: Path, names: list[str]) -> Matrix:
    """One clip's values, in the order of `names`. NaN if the file is empty or only a header.

    ComParE's header is longer than the table reader allows.
    """
    lines = [
        line for line in io.StringIO(decode(file.read_bytes()), newline=None) if not is_blank(line)
    ]
    if not lines:
        return _no_values(names)
    separator = max(";\t,", key=lines[-1].count)
    rows = csv.reader(
        (line.rstrip(f"{separator} \n\x1a") for line in lines),
        delimiter=separator,
        skipinitialspace=True,
    )
    table = [row for row in rows if len(row) >= len(names)]
    if len(lines) == len(table) == 1:
        # As openSMILE leaves it for a clip that is too short. It must be this set's header.
        _positions(tuple(table[0]), tuple(names))
        return _no_values(names)
    if len(table) != 2 or len(table[0]) != len(table[1]):
        raise _not_features(f"It is not a header and one row with {len(names):,} features")
    header, row = table
    cells = [
        row[position].replace(",", ".") for position in _positions(tuple(header), tuple(names))
    ]
    try:
        return np.array(cells, dtype=np.float32)
    except ValueError as error:
        raise _not_features(f"A feature's value is missing or not a number ({error})") from None


def _no_values(names: list[str]) -> Matrix:
    return np.full(len(names), np.nan, np.float32)


@cache
def _positions(header: tuple[str, ...], names: tuple[str, ...]) -> list[int]:
    """By name, or by place for an older edition of the set, which spells a few differently."""
    found = {fold(name): position for position, name in enumerate(header)}
    known = [found.get(fold(name)) for name in names]
    if None not in known:
        return [found[fold(name)] for name in names]
    in_order = list(range(_LEADING_COLUMNS, _LEADING_COLUMNS + len(names)))
    agreeing = sum(position == expected for position, expected in zip(known, in_order, strict=True))
    enough = max(len(names) / 2, len(names) - known.count(None))
    if len(header) != in_order[-1] + 1 or agreeing < enough:
        raise _not_features(f"Its header lacks {names[known.index(None)]}")
    return in_order


def _not_features(cause: str) -> Refusal:
    fix = (
        "Give the file as openSMILE wrote it, "
        "or drop these features from challenge.toml to use the audio."
    )
    return Refusal(Problem("not_features", cause, fix))

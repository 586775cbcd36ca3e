"""openSMILE functionals, measured on the audio or read from a corpus's own files."""

import csv
import io
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import opensmile

from affectboard_scoring import Problem, Refusal
from affectboard_scoring.contract.problems import in_challenge_file
from affectboard_scoring.tables.dialect import is_blank
from affectboard_scoring.tables.names import fold
from affectboard_scoring.tables.text import decode

from ..media.clips import Clips
from ..media.decoding import RATE
from ..media.shards import Shard, ShardedFiles
from .cached import Features, Matrix

_LEADING_COLUMNS = 2  # the clip's name and the frame's time


@cache
def smile(feature_set: str) -> Any:
    """openSMILE's extractor for a set of features."""
    return opensmile.Smile(opensmile.FeatureSet[feature_set], opensmile.FeatureLevel.Functionals)


class Functionals(Features):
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


class GivenFunctionals(Features):
    stage = "Reading feature files"

    def __init__(self, files: ShardedFiles, feature_set: str) -> None:
        super().__init__(files, f"given-{feature_set}")
        self.feature_set = feature_set

    def vectors(self, shard: Shard, tick: Callable[[], None]) -> Iterator[Matrix]:
        names = self.names(())
        for file in filter(None, (self.source.files[place] for place in shard.places)):
            with in_challenge_file(f"{file.parent.name}/{file.name}"):
                yield read_feature_file(file, names)

    def names(self, shape: tuple[int, ...]) -> list[str]:
        return list(smile(self.feature_set).feature_names)


def read_feature_file(file: Path, names: list[str]) -> Matrix:
    """One clip's values, in the order of `names`.

    ComParE's header is longer than the table reader allows.
    """
    lines = [
        line for line in io.StringIO(decode(file.read_bytes()), newline=None) if not is_blank(line)
    ]
    separator = max(";\t,", key=lines[-1].count) if lines else ";"
    rows = csv.reader(
        (line.rstrip(f"{separator} \n\x1a") for line in lines),
        delimiter=separator,
        skipinitialspace=True,
    )
    table = [row for row in rows if len(row) >= len(names)]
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
    mend = (
        "Give the file as openSMILE wrote it, "
        "or drop these features from challenge.toml to use the audio."
    )
    return Refusal(Problem("not_features", cause, mend))

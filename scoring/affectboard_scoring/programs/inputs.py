"""The folder that a team's program reads: one split's items and media, and never a label."""

import csv
import os
import shutil
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ..challenge.track import Track
from ..contract.arrays import Ints
from ..contract.splits import TRAIN, VALIDATION
from ..data.keys import taken_apart
from ..data.manifest import Manifest
from ..layouts.traces import name_columns
from ..sandbox import make_readable
from ..scorer.predictions import template
from ..tables.arrow import compute
from ..tables.writing import csv_text

ITEMS, TEMPLATE, MANIFEST = "items.csv", "template.csv", "manifest.json"
TRIAL_ITEMS, TRIAL_RECORDINGS = 10, 2
_READ_BY_ALL = 0o444
_PATH = "_path"  # ends the name of a medium's column


def lay_out(track: Track, split: str, folder: Path) -> None:
    """Make `folder` for all the split's items."""
    manifest = track.manifest(split)
    _lay_out(track, manifest, np.arange(len(manifest.ids)), folder)


def lay_out_trial(track: Track, folder: Path) -> None:
    """Make `folder` for a few items, which are always the same."""
    manifest = track.manifest(trial_split(track))
    lacking = np.zeros(len(manifest.ids), np.int64)
    for name in track.media:
        lacking += [file is None for file in track.media_files(name, manifest.split)]
    fullest = np.flatnonzero(lacking == lacking.min())
    few = TRIAL_RECORDINGS if track.kind.options.has_frames else TRIAL_ITEMS
    spread = np.unique(np.linspace(0, len(fullest) - 1, few).astype(np.int64))
    _lay_out(track, manifest, fullest[spread], folder)


def trial_split(track: Track) -> str:
    """A trial's log can show its inputs, so they come from a split that participants have."""
    given = VALIDATION in track.splits and not track.item_list.splits.withholds(VALIDATION)
    return VALIDATION if given else TRAIN


def manifest_of(folder: Path) -> Manifest:
    """What the predictions for the items in `folder` are checked against."""
    return Manifest.from_bytes((folder / MANIFEST).read_bytes())


class Inputs:
    """Reads such a folder back. All its lists are in the order of the manifest's items."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = manifest_of(folder)

    def column(self, name: str) -> list[str]:
        """One of items.csv."""
        return self._columns[name]

    @property
    def media(self) -> list[str]:
        """Their names, such as "audio"."""
        names = (name.removesuffix(_PATH) for name in self._columns if name.endswith(_PATH))
        return [name for name in names if (self.folder / name).is_dir() or self._table(name)]

    def _table(self, medium: str) -> bool:
        return (self.folder / f"{medium}.csv").is_file()

    def files(self, medium: str) -> list[Path | None]:
        """Each item's file, or None where it has none."""
        return [self.folder / path if path else None for path in self.column(medium + _PATH)]

    @cached_property
    def _columns(self) -> dict[str, list[str]]:
        csv.field_size_limit(2**31 - 1)  # a text may be a whole interview
        with (self.folder / ITEMS).open(encoding="utf-8", newline="") as file:
            return {name: cells for name, *cells in zip(*csv.reader(file), strict=True)}


def _lay_out(track: Track, whole: Manifest, places: Ints, folder: Path) -> None:
    manifest = replace(
        whole,
        ids=compute.take(whole.ids, places),
        frames=whole.frames[places],
        starts=whole.starts[places],
        steps=whole.steps[places],
        ranges=[],  # they may come from the training labels
        other_splits=dict,
        other_tracks=dict,
    )
    folder.mkdir(parents=True)
    names, described = manifest.id_columns, track.item_list.of(manifest.split).columns
    if track.kind.options.has_frames:
        names = name_columns(names)  # as the template calls them
    ids = taken_apart(manifest.ids, len(names))
    columns = {name: cells.to_pylist() for name, cells in zip(names, ids, strict=True)}
    for name in filter(None, [*track.data.text, track.kind.options.rate]):
        columns[name] = compute.take(described[name], places).to_pylist()
    for name in track.media:
        columns[name + _PATH] = _place_medium(track, name, manifest.split, places, folder)
    (folder / ITEMS).write_bytes(csv_text(list(columns), columns.values()).encode())
    (folder / TEMPLATE).write_bytes(template(manifest).encode())
    (folder / MANIFEST).write_bytes(manifest.to_bytes())
    make_readable(folder)


def _place_medium(
    track: Track, name: str, split: str, places: Ints, folder: Path
) -> list[str | None]:
    """Put these items' files into `folder`, and give their paths there."""
    everyone = track.media_files(name, split)
    files = [everyone[place] for place in places]
    if tables := track.feature_tables(name):
        (folder / f"{name}.csv").write_bytes((tables.text(split, places) or "").encode())
        return [file and f"{name}.csv" for file in files]
    (folder / name).mkdir()
    paths = {file: f"{name}/{path}" for file, path in _names(set(filter(None, everyone))).items()}
    for file in set(filter(None, files)):
        _link(file, folder / paths[file])
    return [file and paths[file] for file in files]


def _names(files: set[Path]) -> dict[Path, str]:
    """Their own names, with as many of their folders as it takes to tell them apart."""
    depth = 1
    while len({file.parts[-depth:] for file in files}) < len(files):
        depth += 1
    return {file: "/".join(file.parts[-depth:]) for file in files}


def _link(file: Path, place: Path) -> None:
    """A link shares the file's permissions, so one that others cannot read is copied."""
    place.parent.mkdir(parents=True, exist_ok=True)
    if file.stat().st_mode & _READ_BY_ALL == _READ_BY_ALL:
        with suppress(OSError):  # another file system, or one without links
            os.link(file.resolve(), place)
    if not place.exists():
        shutil.copyfile(file, place)

"""Sort a folder's files into tables, folders of recordings' tables, and folders of media."""

import os
import posixpath
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pyarrow as pa

from ...contract.splits import TRAIN
from ...data.paths import EACH_SPLIT
from ...tables.members import could_be_table, is_litter
from .choices import Choices
from .frames import is_clock
from .roles import Table
from .samples import Cells, Sample, bare, folder_of, read_sample, stacked, stem_of
from .split_names import assign_splits, likely_split, pattern_of, spelling_in

MEDIA = {
    "audio": (".wav", ".flac", ".mp3", ".ogg", ".opus", ".m4a"),
    "video": (".mp4", ".avi", ".mov", ".mkv", ".webm"),
}
_FILES_READ = 12  # of a folder of recordings
_MOST_TABLES = 100  # a folder with more holds a file for each item
_MOST_UNNAMED_SPLITS = 5


@dataclass
class Folder:
    """One with a file for each item, or one such for each split."""

    path: str
    files: list[str]
    listed_in: Table | None = None

    @property
    def ids(self) -> set[str]:
        return {bare(stem_of(file)) for file in self.files}

    @property
    def splits(self) -> dict[str, str]:
        """By their spellings."""
        if EACH_SPLIT not in self.path:
            return {}
        spellings = (spelling_in(folder_of(file), self.path) for file in self.files)
        return assign_splits(Counter(filter(None, spellings)))


class Survey:
    """It lists every file, but opens only a few in each large folder."""

    def __init__(self, root: Path, choices: Choices) -> None:
        self.choices = choices
        self.read = cache(lambda path: read_sample(root / path))
        paths = sorted(_files_under(root))
        self.media = {
            kind: _folders(path for path in paths if path.casefold().endswith(suffixes))
            for kind, suffixes in MEDIA.items()
        }
        self.tables: list[Table] = []
        self.recordings: list[Folder] = []
        # The smallest first, since the table that lists a folder's files lies in a smaller one.
        folders = _folders(filter(could_be_table, paths))
        for folder in sorted(folders, key=lambda one: (len(one.files), one.path)):
            folder.listed_in = self.listing(folder.ids)
            if folder.path and (folder.listed_in or self._holds_recordings(folder)):
                self.recordings.append(folder)
            else:
                self.tables += self._tables_among(folder.files[:_MOST_TABLES])
        for folder in self.recordings:
            folder.listed_in = self.listing(folder.ids)
        self.tables.sort(key=lambda table: table.path)
        self.recordings.sort(key=lambda folder: folder.path)

    def listing(self, ids: set[str], besides: Table | None = None) -> Table | None:
        """The table that has most of these ids. One with splits, groups and no labels is best."""
        having = [
            table
            for table in self.tables
            if table is not besides and len(ids & table.ids) > max(1, 0.8 * len(ids))
        ]
        return max(
            having, key=lambda one: (bool(one.split), bool(one.group), not one.labels), default=None
        )

    def some_files(self, folder: Folder) -> dict[str, Sample]:
        """From all over the folder."""
        chosen = folder.files[:: len(folder.files) // _FILES_READ + 1]
        return {path: sample for path in chosen if (sample := self.read(path))}

    def _holds_recordings(self, folder: Folder) -> bool:
        patterns = Counter(map(pattern_of, folder.files))
        differ_by_split = EACH_SPLIT in folder.path and len(patterns) > len(folder.files) * 0.6
        return differ_by_split or len(patterns) > _MOST_TABLES or self.has_times(folder)

    def has_times(self, folder: Folder) -> bool:
        """Whether its files begin with a column of times or frames."""
        first = self.read(folder.files[0])
        return bool(first and is_clock(first.columns[0]))

    def _tables_among(self, paths: list[str]) -> list[Table]:
        left = [path for path in paths if self.read(path)]
        tables = []
        # The training file comes first, as it has every column.
        left.sort(key=lambda path: likely_split(path) != TRAIN)
        while left:
            first = self.read(left[0])
            assert first
            table = Table(left[0], first)
            pattern, family = self._family(table, left)
            if len(family) > 1:
                table = self._by_split(pattern, family)
            table.correct(self.choices)
            tables.append(table)
            left = [path for path in left[1:] if path not in family.values()]
        return tables

    def _family(self, table: Table, paths: list[str]) -> tuple[str, dict[str, str]]:
        """The files that are this table's other splits, by the spellings of those."""
        pattern = pattern_of(table.path)
        named = EACH_SPLIT in pattern
        if table.split and table.split.distinct > 1:
            return pattern, {}
        if not named:
            pattern = EACH_SPLIT.join(table.path.rsplit(stem_of(table.path), 1))
        family = {}
        for path in paths:
            spelling, sample = spelling_in(path, pattern), self.read(path)
            alike = sample and sample.header == table.sample.header
            if spelling and (alike or (named and likely_split(spelling))):
                family[spelling] = path
        if named:
            return self._loose_family(table, paths, family) or (pattern, family)
        return pattern, family if len(family) <= _MOST_UNNAMED_SPLITS else {}

    def _loose_family(
        self, table: Table, paths: list[str], close: dict[str, str]
    ) -> tuple[str, dict[str, str]] | None:
        """For names that differ in more than the split, as train_labels.csv and test_gold.xlsx."""
        folder = folder_of(table.path)
        alike = {
            path
            for path in paths
            if folder_of(path) == folder and likely_split(stem_of(path))
            if (sample := self.read(path)) and set(sample.header) == set(table.sample.header)
        }
        splits = {likely_split(stem_of(path)) for path in alike}
        if len(splits) < len(alike) or not alike > set(close.values()):
            return None
        endings = {path.rpartition(stem_of(path))[2] for path in alike}
        pattern = posixpath.join(folder, EACH_SPLIT + (endings.pop() if len(endings) == 1 else ""))
        return pattern, {spelling_in(path, pattern) or "": path for path in paths if path in alike}

    def _by_split(self, pattern: str, family: dict[str, str]) -> Table:
        samples = {name: sample for name, path in family.items() if (sample := self.read(path))}
        spellings = [pa.repeat(name, sample.rows) for name, sample in samples.items()]
        split = Cells("", pa.concat_arrays(spellings))
        return Table(pattern, stacked(list(samples.values())), split)


def _files_under(root: Path) -> Iterable[str]:
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if not is_litter(name)]
        inside = Path(folder).relative_to(root).as_posix()
        yield from (f"{inside}/{name}".removeprefix("./") for name in files if name[0] != ".")


def _folders(paths: Iterable[str]) -> list[Folder]:
    """Those that differ only in the name of a split count as one."""
    by_folder = _grouped(paths, folder_of)
    patterns = _grouped(by_folder, pattern_of)
    found = []
    for pattern, names in patterns.items():
        if len(names) == 1:
            pattern = names[0]
        elif not pattern.startswith(EACH_SPLIT) or "/" in pattern:
            # Beside train and test, a folder of any other name is one more split.
            names += [one for one in by_folder if one in patterns and spelling_in(one, pattern)]
        found.append(Folder(pattern, [file for name in names for file in by_folder[name]]))
    shared = {file for folder in found if EACH_SPLIT in folder.path for file in folder.files}
    return [one for one in found if EACH_SPLIT in one.path or one.files[0] not in shared]


def _grouped(paths: Iterable[str], key: Callable[[str], str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for path in paths:
        groups.setdefault(key(path), []).append(path)
    return groups

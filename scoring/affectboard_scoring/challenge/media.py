"""Find each item's file in a folder of media."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from ..contract.arrays import Column
from ..contract.problems import ChallengeError, Problem, listed
from ..data.items import ItemList
from ..data.keys import taken_apart
from ..tables.arrow import from_texts
from ..tables.ids import IdIndex
from ..tables.members import is_litter
from ..tables.names import match_names

_DEEPEST = 6  # folders; it also ends a loop of links


def find_media(items: ItemList, split: str, folders: list[Path]) -> list[Path | None]:
    """Subfolders are searched only for the items that have no file further up."""
    files: list[Path | None] = [None] * len(items.of(split).ids)
    index = _index(items, split)
    for level in _levels(folders):
        by_name = index.locate(from_texts(level))
        by_stem = index.locate(from_texts(name.removesuffix(level[name].suffix) for name in level))
        found: dict[int, str] = {}
        for name, place in zip(
            level, np.where(by_stem < 0, by_name, by_stem).tolist(), strict=True
        ):
            if not 0 <= place < len(files) or files[place]:
                continue
            if place in found:
                cause = f"{folders[0].name} has two files for one item: {found[place]} and {name}"
                raise ChallengeError(Problem("several_files", cause, "Keep one."))
            found[place] = name
        for place, name in found.items():
            files[place] = level[name]
        if all(files):
            break
    return files


def _levels(folders: list[Path]) -> Iterator[dict[str, Path]]:
    """The files at each depth, by their paths. The first folder that has a path wins."""
    places = [("", folder) for folder in reversed(folders)]
    for _ in range(_DEEPEST):
        files, deeper = {}, []
        for prefix, folder in places:
            for entry in os.scandir(folder):
                if is_litter(entry.name):
                    continue
                if entry.is_file():
                    files[prefix + entry.name] = folder / entry.name
                elif entry.is_dir():
                    deeper.append((f"{prefix}{entry.name}/", folder / entry.name))
        if files:
            yield dict(sorted(files.items()))
        places = deeper


def _index(items: ItemList, split: str) -> IdIndex:
    ids, pattern = items.of(split).ids, items.data.media_name
    if not pattern:
        return items.index(ids, split)
    everything = pa.concat_arrays([ids, *items.other_ids(split).values()])
    return IdIndex(_named(everything, items.id_columns, pattern), len(ids))


def _named(ids: Column, id_columns: list[str], pattern: str) -> Column:
    """Only ids may stand in a name, since participants get the names of the test files too."""
    pieces = re.split(r"\{([^{}]*)\}", pattern)
    places = match_names(pieces[1::2], id_columns)
    if set(places) != set(range(len(id_columns))):
        cause = f"data.media_name must have just these columns in braces: {listed(id_columns)}"
        raise ChallengeError(Problem("wrong_value", f"challenge.toml: {cause}"))
    key = [column.to_pylist() for column in taken_apart(ids, len(id_columns))]
    names = []
    for cells in zip(*key, strict=True):
        pieces[1::2] = [cells[place or 0] or "" for place in places]
        names.append("".join(pieces))
    return from_texts(names)

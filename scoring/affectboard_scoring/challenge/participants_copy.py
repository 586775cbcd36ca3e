"""Derive what participants may have. It is written afresh from parsed values, so nothing else can slip in."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w
from msgspec import structs

from ..contract.splits import TEST
from ..tables.writing import csv_text
from .definition_file import FILE_NAME
from .folder import Challenge
from .track import Track

_LEGAL_FILES = ("LICENSE", "LICENSE.txt", "LICENSE.md", "LICENCE", "NOTICE")


@dataclass
class ParticipantsCopy:
    """Together, a challenge folder without test labels. Keys are paths in that folder."""

    texts: dict[str, str]
    media: dict[str, dict[str, Path]]  # by the name of the media folder


def participants_copy(challenge: Challenge) -> ParticipantsCopy:
    """Every item and all media, but no label, group or attribute of the test split."""
    items, data = challenge.items, challenge.definition.data
    test = items.slices[TEST]
    texts: dict[str, str] = {}
    tracks = []
    label_paths = [track.definition.labels for track in challenge.tracks]
    for track in challenge.tracks:
        blinded = replace(track.labels, values=track.labels.values.copy())
        blinded.of(test)[:] = np.nan
        path = track.definition.labels
        if label_paths.count(path) > 1:
            path = f"labels/{track.slug}{Path(path).suffix}"
        texts |= track.kind.label_files(blinded, path, items)
        tracks.append(_track_table(track, path))

    items_path = next(
        path for path in (data.details, data.items, "items.csv") if path and path not in texts
    )
    described = [
        column[: test.start].to_pylist() + [None] * (test.stop - test.start)
        for column in items.columns.values()
    ]
    texts[items_path] = csv_text(
        [items.id_column, "Split", *items.columns],
        [items.ids.to_pylist(), items.split_cells(), *described],
    )

    present = {name: path for name, path in data.features.items() if challenge.has(path)}
    given = structs.replace(
        data,
        items=items_path,
        details=None,
        group=data.group if data.group in items.columns else None,
        attributes=[name for name in data.attributes if name in items.columns],
        audio=challenge.media.get("audio"),
        transcripts=challenge.media.get("transcripts"),
        features=present,
        optional=[],
    )
    slug = challenge.definition.slug
    texts[FILE_NAME] = tomli_w.dumps(
        {
            "slug": slug,
            "title": slug,
            "data": given.as_table(),
            "tracks": tracks,
        }
    )
    texts |= {
        name: challenge.text(name) for name in _LEGAL_FILES if (challenge.folder / name).is_file()
    }
    media = {
        name: {
            (Path(folder) / file.name).as_posix(): file
            for file in challenge.media_files(name)
            if file
        }
        for name, folder in challenge.media.items()
    }
    return ParticipantsCopy(texts, media)


def _track_table(track: Track, labels_path: str) -> dict[str, Any]:
    definition = track.definition
    table = {
        "slug": track.slug,
        "kind": definition.kind,
        "labels": labels_path,
        "metrics": definition.metrics,
        "targets": track.labels.targets,
        **track.kind.options_for_copy(track.labels),
    }
    return table | {"missing_labels": True} if definition.missing_labels else table

"""What participants may have. Tables are written afresh, so that nothing else can slip in."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import tomli_w
from msgspec import structs

from ..contract.splits import IGNORED, UNLABELLED
from ..data.definition import DEFAULT_ID
from ..data.keys import taken_apart
from ..data.labels import Labels
from ..data.paths import EACH_SPLIT
from ..kinds.parts import Parts
from ..layouts.layout import TableCells
from ..tables.writing import csv_text
from .definition_file import FILE_NAME
from .folder import Challenge
from .track import Track

LEGAL_FILES = ("LICENSE", "LICENSE.txt", "LICENSE.md", "LICENCE", "NOTICE")

# By the withheld split whose texts they hold, or None; then by path in the challenge folder.
Tables = dict[str | None, dict[str, str]]


def participants_tables(challenge: Challenge) -> Tables:
    """A folder's definition and tables, without any withheld label, group or attribute."""
    data = challenge.definition.data
    paths = [path for track in challenge.tracks for path in (data.items, track.definition.labels)]
    one_list = all(path and EACH_SPLIT not in path for path in paths) and not data.text
    if one_list and all(track.data == challenge.tracks[0].data for track in challenge.tracks):
        tables, definition = _with_one_list(challenge)
    else:
        tables, definition = _split_by_split(challenge)
    slug = challenge.definition.slug
    tables[None][FILE_NAME] = tomli_w.dumps({"slug": slug, "title": slug} | definition)
    for name in LEGAL_FILES:
        if (challenge.folder / name).is_file():
            tables[None][name] = challenge.text(name)
    return tables


def features_path(challenge: Challenge, track: Track, name: str) -> str:
    """Where participants get one of a track's media. Tracks that share a table get one copy."""
    if not (tables := track.feature_tables(name)):
        return track.media[name]
    others = (one for one in challenge.tracks if name in one.media)
    first = next(one for one in others if one.feature_tables(name) is tables)
    return f"{name}/{first.slug}/{EACH_SPLIT}.csv"


def _with_one_list(challenge: Challenge) -> tuple[Tables, dict[str, Any]]:
    """The organizer's own layout: one table of items, and one of labels for each track."""
    texts: dict[str, str] = {}
    tracks = []
    uses = Counter(track.definition.labels for track in challenge.tracks)
    for track in challenge.tracks:
        path = track.definition.labels
        if uses[path] > 1:
            path = f"labels/{track.slug}{Path(path).suffix}"
        path = _as_csv(path)
        leading = _identity(track, track.splits) | _split_cells(track)
        texts |= _label_files(track, path, track.splits, leading)
        tracks.append(_track_table(track, path))
    first = challenge.tracks[0]
    candidates = (first.data.details, first.data.items, "items.csv")
    items_path = next(_as_csv(one) for one in candidates if one and _as_csv(one) not in texts)
    columns = _identity(first, first.splits) | _split_cells(first) | _described(first, first.splits)
    texts[items_path] = csv_text(list(columns), columns.values())
    return {None: texts}, {"data": _data_table(challenge, first, items_path), "tracks": tracks}


def _split_by_split(challenge: Challenge) -> tuple[Tables, dict[str, Any]]:
    """One file for each track and split, so that a split's texts can wait for its phase."""
    tables: Tables = {None: {}}
    tracks = []
    uses = Counter(track.definition.labels for track in challenge.tracks)
    for track in challenge.tracks:
        own, lists_items = track.definition.labels, track.kind.layout.lists_items
        pattern = f"{track.slug}/{EACH_SPLIT}{'.csv' if lists_items else ''}"
        if lists_items and EACH_SPLIT in own and uses[own] == 1:
            pattern = _as_csv(own)
        items_pattern = None if lists_items else f"{track.slug}/items-{EACH_SPLIT}.csv"
        for split in track.splits:
            waits = track.data.text and challenge.splits.withholds(split)
            texts = tables.setdefault(split if waits else None, {})
            leading = _identity(track, [split]) | _described(track, [split])
            texts |= _label_files(track, pattern.replace(EACH_SPLIT, split), [split], leading)
            if items_pattern:
                texts[items_pattern.replace(EACH_SPLIT, split)] = csv_text(
                    list(leading), leading.values()
                )
        data = _data_table(challenge, track, items_pattern)
        data = {key: data[key] for key in data if key not in ("withheld", "public_labels")}
        tracks.append(_track_table(track, pattern) | {"data": data})
    shared = challenge.definition.data
    splits = {name: [name] for name in shared.splits if name != IGNORED}
    return tables, {"data": {"splits": splits, "withheld": shared.withheld}, "tracks": tracks}


def _as_csv(path: str) -> str:
    suffix = Path(path).suffix
    rewritten = suffix.casefold() in (".tsv", ".txt", ".gz", ".zip", ".xlsx", ".parquet")
    return f"{path.removesuffix(suffix).removesuffix('.csv')}.csv" if rewritten else path


def _identity(track: Track, splits: list[str]) -> TableCells:
    names = track.item_list.id_columns
    ids = pa.concat_arrays([track.item_list.of(split).ids for split in splits])
    cells = [column.to_pylist() for column in taken_apart(ids, len(names))]
    return dict(zip(names, cells, strict=True))


def _split_cells(track: Track) -> TableCells:
    items = map(track.item_list.of, track.splits)
    return {"Split": [one.spelling for one in items for _ in range(len(one.ids))]}


def _described(track: Track, splits: list[str]) -> TableCells:
    """Of a withheld split only the texts, and the rate that a file's times depend on."""
    inputs = [*track.data.text, track.kind.options.rate]
    columns: dict[str, list[object]] = {}
    for split in splits:
        items, withheld = track.item_list.of(split), track.item_list.splits.withholds(split)
        for name, cells in items.columns.items():
            if name not in track.item_list.id_columns:
                hidden = withheld and name not in inputs
                columns.setdefault(name, []).extend(
                    [None] * len(cells) if hidden else cells.to_pylist()
                )
    return dict(columns)


def _label_files(track: Track, path: str, splits: list[str], leading: TableCells) -> dict[str, str]:
    parts = []
    for split in splits:
        labels = track.labels_of(split)
        if track.item_list.splits.withholds(split) or split == UNLABELLED:
            labels = replace(labels, values=np.full_like(labels.values, np.nan))
        parts.append(labels)
    ids = pa.concat_arrays([track.item_list.of(split).ids for split in splits])
    return track.kind.layout.label_files(path, ids, leading, Labels.joined(parts))


def _data_table(challenge: Challenge, track: Track, items_path: str | None) -> dict[str, Any]:
    data, media = track.data, track.media
    present = track.item_list.of(track.splits[0]).columns
    given = structs.replace(
        data,
        items=items_path,
        id=track.item_list.id_columns,
        details=None,
        group=data.group if data.group in present else None,
        attributes=[name for name in data.attributes if name in present],
        audio=media.get("audio"),
        video=media.get("video"),
        transcripts=media.get("transcripts"),
        features={
            name: features_path(challenge, track, f"features-{name}")
            for name, path in data.features.items()
            if path in media.values()
        },
        optional=[],
        split_column=None,
        header=None,
    )
    table = given.as_table()
    if len(given.id) == 1:
        table["id"] = given.id[0]
    if table["id"] == DEFAULT_ID:
        del table["id"]
    return table


def _track_table(track: Track, labels_path: str) -> dict[str, Any]:
    definition, kind = track.definition, track.kind
    given = definition.as_table()
    table: dict[str, Any] = {"slug": track.slug, "kind": definition.kind, "labels": labels_path}
    if definition.metrics:
        table["metrics"] = given["metrics"]
    if definition.kind != Parts.name:
        table["targets"] = list(kind.columns(labels=True))
    if scorer := definition.scorer:  # its files come only if it is shared
        table["scorer"] = {"file": scorer.file, "interval_seconds": scorer.interval_seconds}
    table |= kind.options_for_copy()
    if definition.missing_labels or kind.may_lack_labels:
        table["missing_labels"] = True
    if "sandbox" in given:
        table["sandbox"] = definition.sandbox.as_table()
    scoring = ("formula", "formula_title", "higher_is_better", "file")
    return table | {key: given[key] for key in scoring if key in given}

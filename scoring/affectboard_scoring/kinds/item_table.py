"""The base of the kinds whose files have one row per item."""

from abc import abstractmethod
from pathlib import Path
from typing import ClassVar

import numpy as np

from ..contract.arrays import Column, Floats, Ints
from ..contract.problems import Problem, Refusal, refuse_if_any
from ..contract.splits import TRAIN
from ..data.coverage import foreign_ids, missing_ids, other_track, repeated_ids
from ..data.items import Items
from ..data.labels import LARGEST_LABEL, Labels
from ..data.manifest import Manifest
from ..tables.cells import Cells, holds_numbers
from ..tables.columns import find_columns, find_id_column, missing_columns
from ..tables.names import fold
from ..tables.sheet import Sheet
from ..tables.sources import Source, open_sheet
from ..tables.writing import csv_text
from .kind import Kind, OwnOptions
from .predicted_columns import predicted_columns


class ItemTableKind(Kind[OwnOptions]):
    """It finds the columns and matches the ids. A subclass reads and writes one column."""

    numeric: ClassVar[bool]  # whether the target columns are parsed as numbers, or as text

    @abstractmethod
    def read_column(
        self, cells: Cells, name: str, position: int, classes: list[str], largest: float
    ) -> Floats:
        """One value for each row of the column. Faulty cells are noted on `cells`."""

    @abstractmethod
    def write_column(self, values: Floats, classes: list[str]) -> list[object]:
        """The cells that read back as these values; None for NaN."""

    def classes(self, targets: list[str], training: Column) -> list[str]:
        """The track's classes, given the first target's cells in the training split."""
        return []

    def read_predictions(self, source: Source, manifest: Manifest) -> Floats:
        names = [manifest.id_column, *manifest.targets]
        sheet = open_sheet(source, names, len(names), manifest.limits)
        problems: list[Problem] = []
        id_position = find_id_column(sheet, manifest.id_column, problems, manifest.targets)
        named = find_columns(sheet, manifest.targets, problems)
        targets = predicted_columns(sheet, named, manifest, problems)
        missing = [name for name in manifest.targets if name not in targets]
        if id_position is None:
            missing.insert(0, manifest.id_column)
        if missing:
            mistaken_track = (
                other_track(sheet, manifest) if len(targets) < len(manifest.targets) else []
            )
            problems += mistaken_track or [missing_columns(sheet, missing)]
            if id_position is None and not targets:
                raise Refusal(*problems)

        cells = self._parse(
            sheet, [] if id_position is None else [id_position], targets, allow_empty=False
        )
        problems += cells.table.problems
        places = None
        if id_position is not None:
            places = manifest.index.locate(cells.table.columns[id_position])
            problems += _coverage(places, cells, id_position, manifest)
        values = np.empty((len(manifest.targets), 0 if problems else manifest.rows))
        in_order = places is not None and bool((places[1:] > places[:-1]).all())
        for target, (name, position) in enumerate(targets.items()):
            column = self.read_column(
                cells, name, position, manifest.classes, manifest.largest_value
            )
            if not problems:
                values[target][slice(None) if in_order else places] = column
        refuse_if_any(problems + cells.problems())
        return values

    def _parse(
        self, sheet: Sheet, texts: list[int], targets: dict[str, int], allow_empty: bool
    ) -> Cells:
        positions = list(targets.values())
        return Cells(
            sheet.read(texts, positions) if self.numeric else sheet.read(texts + positions, []),
            allow_empty,
        )

    def prediction_text(self, values: Floats, manifest: Manifest) -> str:
        columns = [
            manifest.ids.to_pylist(),
            *(self.write_column(column, manifest.classes) for column in values),
        ]
        return csv_text([manifest.id_column, *manifest.targets], columns)

    def read_labels(self, path: Path, targets: list[str] | None, items: Items) -> Labels:
        sheet = open_sheet(path, [items.id_column, "Split", *(targets or [])], 2)
        problems: list[Problem] = []
        id_position = find_id_column(sheet, items.id_column, problems, targets or [])
        names = targets or _target_names(sheet, id_position, items)
        positions = find_columns(sheet, names, problems)
        missing = [name for name in names if name not in positions]
        if id_position is None:
            missing.insert(0, items.id_column)
        if missing or id_position is None:
            raise Refusal(*problems, missing_columns(sheet, missing))
        if not names:
            raise Refusal(
                Problem(
                    "missing_column", "There is no column of labels", "Add one for each target."
                )
            )

        split_position = find_columns(sheet, ["Split"], problems).get("Split")
        texts = [id_position] if split_position is None else [id_position, split_position]
        cells = self._parse(sheet, texts, positions, allow_empty=True)
        places = items.place_rows(cells.table, id_position, split_position, problems)
        refuse_if_any(problems + cells.table.problems)
        if self.numeric and not targets:
            # A column without any number holds remarks.
            columns = cells.table.columns
            rated = {name: at for name, at in positions.items() if holds_numbers(columns[at])}
            positions = rated or positions
            names = list(positions)
        training = cells.table.columns[positions[names[0]]].filter(
            places < items.slices[TRAIN].stop
        )
        classes = self.classes(names, training)
        values = np.full((len(names), len(items.ids)), np.nan)
        for target, (name, position) in enumerate(positions.items()):
            column = self.read_column(cells, name, position, classes, LARGEST_LABEL)
            cells.require_range(name, position, column, self.label_range)
            values[target][places] = column
        refuse_if_any(cells.problems())
        return Labels(
            names,
            classes,
            values,
            np.ones(len(items.ids), dtype=np.int64),
            np.zeros(len(items.ids)),
        )

    def label_files(self, labels: Labels, path: str, items: Items) -> dict[str, str]:
        columns = [items.ids.to_pylist(), items.split_cells()]
        columns += [self.write_column(column, labels.classes) for column in labels.values]
        return {path: csv_text([items.id_column, "Split", *labels.targets], columns)}


def _coverage(places: Ints, cells: Cells, position: int, manifest: Manifest) -> list[Problem]:
    count = len(manifest.ids)
    if (
        len(places) == count
        and places.min() >= 0
        and (np.bincount(places, minlength=count)[:count] == 1).all()
    ):
        return []
    problems = foreign_ids(places, cells.table, position, manifest) + repeated_ids(
        places, cells.table, position
    )
    absent = np.setdiff1d(np.arange(count), places)
    if len(absent) == count and problems:
        return problems
    mend = f"Add a row for each of the {count:,} {manifest.split} items."
    return missing_ids(absent, manifest.ids, "id", mend) + problems


def _target_names(sheet: Sheet, id_position: int | None, items: Items) -> list[str]:
    """Every named column that does not describe the item."""
    others = {"", "unnamed:0", "split", *map(fold, items.described_by)}
    names = [name for position, name in enumerate(sheet.header) if position != id_position]
    return list(dict.fromkeys(name.strip() for name in names if fold(name) not in others))

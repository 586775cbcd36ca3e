"""The list of a challenge's items, with their splits, groups and attributes."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from ..contract.arrays import Column, Ints
from ..contract.problems import Problem, Refusal, counted, refuse_if_any
from ..contract.splits import SPELLINGS, SPLITS
from ..tables.cells import Cells, Fault, trimmed
from ..tables.columns import find_columns, missing_columns
from ..tables.ids import UNKNOWN, IdIndex
from ..tables.sheet import Table
from ..tables.sources import open_sheet
from .coverage import repeated_ids, rows_problem, unknown_ids

_UNKNOWN_SPLIT = Fault(
    "unknown_split", "split is unknown", "splits are unknown", "Write Train, Val, Devel or Test."
)
_SPLIT_OF_SPELLING = np.array([SPLITS.index(split) for split in SPELLINGS.values()])


@dataclass
class Items:
    """Ordered by split and then by id, so that the order of the organizer's rows gives nothing away."""

    id_column: str
    ids: Column
    splits: Ints  # places in SPLITS
    split_spellings: list[str]  # as the corpus writes each of SPLITS
    columns: dict[str, Column]  # the group and the attributes; null where unknown
    described_by: list[str]  # their names, even if the optional file that holds them is absent

    @cached_property
    def slices(self) -> dict[str, slice]:
        ends = np.searchsorted(self.splits, range(len(SPLITS) + 1)).tolist()
        return {split: slice(ends[place], ends[place + 1]) for place, split in enumerate(SPLITS)}

    @cached_property
    def index(self) -> IdIndex:
        return IdIndex(self.ids, len(self.ids))

    def split_cells(self) -> list[str]:
        return [self.split_spellings[place] for place in self.splits.tolist()]

    def place_rows(
        self, table: Table, id_position: int, split_position: int | None, problems: list[Problem]
    ) -> Ints:
        """Each row's place among the items, for another of the organizer's tables."""
        places = self.index.locate(table.columns[id_position])
        problems += unknown_ids(
            places, table, id_position, "List it among the items, or remove the row."
        )
        problems += repeated_ids(places, table, id_position)
        if split_position is not None:
            splits = _read_splits(table, split_position, problems)
            if len(
                rows := np.flatnonzero(
                    (splits != self.splits[places]) & (places != UNKNOWN) & (splits != UNKNOWN)
                )
            ):
                cause = f"{counted(len(rows), 'row has', 'rows have')} another split than in the list of items"
                problems.append(
                    rows_problem("other_split", cause, "Make them agree.", rows, table, id_position)
                )
        return places


def _read_splits(table: Table, position: int, problems: list[Problem]) -> Ints:
    cells = Cells(table)
    spellings = cells.codes("Split", position, list(SPELLINGS), _UNKNOWN_SPLIT)
    problems += cells.problems()
    return np.where(
        np.isnan(spellings), UNKNOWN, _SPLIT_OF_SPELLING[np.nan_to_num(spellings).astype(int)]
    )


def _read_texts(
    path: Path, names: list[str], problems: list[Problem]
) -> tuple[Table, dict[str, int]]:
    sheet = open_sheet(path, names, len(names))
    positions = find_columns(sheet, names, problems)
    if missing := [name for name in names if name not in positions]:
        raise Refusal(*problems, missing_columns(sheet, missing))
    table = sheet.read(positions.values(), [])
    problems += table.problems
    return table, positions


def read_items(path: Path, id_column: str, described_by: list[str], has_details: bool) -> Items:
    """With `has_details`, the columns in `described_by` stand in another table."""
    problems: list[Problem] = []
    described = [] if has_details else described_by
    table, positions = _read_texts(path, [id_column, "Split", *described], problems)
    ids = trimmed(table.columns[positions[id_column]]).combine_chunks()
    places = ids.dictionary_encode().indices.fill_null(UNKNOWN).to_numpy()
    problems += unknown_ids(places, table, positions[id_column], "Give each item an id.")
    problems += repeated_ids(places, table, positions[id_column])
    splits = _read_splits(table, positions["Split"], problems)
    refuse_if_any(problems)

    by_id = pc.sort_indices(ids).to_numpy()
    order = by_id[np.argsort(splits[by_id], kind="stable")]
    written = table.columns[positions["Split"]]
    spellings = [
        str(written[int(np.argmax(splits == place))]).strip() for place in range(len(SPLITS))
    ]
    columns = {
        name: trimmed(table.columns[positions[name]]).combine_chunks().take(order)
        for name in described
    }
    return Items(id_column, ids.take(order), splits[order], spellings, columns, described_by)


def add_details(items: Items, path: Path) -> None:
    """Take the group and the attributes from a table of their own."""
    problems: list[Problem] = []
    table, positions = _read_texts(path, [items.id_column, *items.described_by], problems)
    places = items.place_rows(table, positions[items.id_column], None, problems)
    refuse_if_any(problems)
    rows = pc.index_in(np.arange(len(items.ids), dtype=places.dtype), pc.cast(places, "int32"))
    for name in items.described_by:
        items.columns[name] = trimmed(table.columns[positions[name]]).combine_chunks().take(rows)

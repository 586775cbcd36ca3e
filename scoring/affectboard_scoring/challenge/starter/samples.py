"""Read a table of which nothing is known, and keep a sample of its cells."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath

import pyarrow as pa

from ...contract.arrays import Column
from ...contract.problems import Refusal
from ...data.own_tables import SPEAKER_NAMES, SPLIT_NAMES
from ...tables.arrow import compute, in_one_piece
from ...tables.cells import is_no_label, trimmed
from ...tables.ids import ID_ALIASES
from ...tables.sheet import Sheet
from ...tables.sources import OWN_FILES, files_in, open_sheet
from ...tables.text import as_utf8

MOST_COLUMNS = 200  # a wider table holds features
_SAMPLE_ROWS = 4_000
_USUAL_NAMES = (*ID_ALIASES, *SPLIT_NAMES, *SPEAKER_NAMES, "label", "text", "timestamp", "value")
_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+([eE][-+]?\d{1,2})?")
_TITLE = re.compile(rb"[^,;\t|]*[,;\t|]+|")  # above the header; also Excel's "sep=;"
_MOST_TITLES = 10
_FILE_SUFFIX = re.compile(r"\.[a-z][a-z0-9]{1,3}$")


def as_number(cell: str) -> float | None:
    """None for a cell that holds none."""
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


def bare(name: str) -> str:
    """An id or a file's name, without what may differ between the two."""
    last = name.strip("[]'\" ").casefold().rpartition("/")[2]
    return _FILE_SUFFIX.sub("", last).lstrip("0")


@dataclass(eq=False)
class Cells:
    """One column."""

    name: str
    all: Column

    @cached_property
    def words(self) -> list[str]:
        """Those of its name: SpkrID has spkr and id."""
        return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self.name).casefold())

    def is_called(self, words: str) -> bool:
        """Whether its name has one of these words."""
        return bool(set(self.words) & set(words.split()))

    @cached_property
    def sample(self) -> list[str | None]:
        """The same rows in every column of a table; None where there is no value."""
        cells = self.all[:: len(self.all) // _SAMPLE_ROWS + 1].to_pylist()
        return [None if cell is None or is_no_label(cell) else cell for cell in cells]

    @cached_property
    def values(self) -> Counter[str]:
        """How often the sample has each."""
        return Counter(filter(None, self.sample))

    @cached_property
    def distinct(self) -> int:
        """In all rows."""
        return int(compute.count_distinct(self.all).as_py())

    @cached_property
    def names(self) -> set[str]:
        """All cells, as they would name files."""
        return set(map(bare, filter(None, compute.unique(self.all).to_pylist())))

    @property
    def has_fractions(self) -> bool:
        """Whether it holds numbers that are not whole."""
        return any((as_number(value) or 0) % 1 for value in self.values)

    @property
    def is_prose(self) -> bool:
        """Whether its cells are phrases, in a script with or without spaces."""
        phrases = sum(" " in one or (len(one) > 8 and not one.isascii()) for one in self.values)
        names_files = all(map(_FILE_SUFFIX.search, self.values))
        return phrases > len(self.values) / 2 and not names_files

    def settles(self, other: "Cells") -> bool:
        """Whether rows that agree in this column agree in the other too."""
        pairs = {pair for pair in zip(self.sample, other.sample, strict=True) if all(pair)}
        return len(pairs) == len({own for own, _ in pairs})


@dataclass(eq=False)
class Sample:
    """One file, or several alike."""

    columns: list[Cells]
    headerless: bool = False
    class_names: list[str] = field(default_factory=list)  # above one column of their numbers

    @property
    def header(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def rows(self) -> int:
        return len(self.columns[0].all)


def read_sample(path: Path) -> Sample | None:
    """None for a file that is no table of labels or items."""
    try:
        return sample_or_refusal(path)
    except Refusal:
        return None


def sample_or_refusal(path: Path) -> Sample | None:
    """Like `read_sample`, but it raises `Refusal` for a file that cannot be read."""
    file = files_in(path, OWN_FILES)[0]
    data = as_utf8(file.data) if file.form == "text" else b""
    lines = re.split(rb"\r\n?|\n", data[:100_000], maxsplit=_MOST_TITLES)[:_MOST_TITLES]
    line = next((one for one in lines if not _TITLE.fullmatch(one)), lines[0])
    first_cells = re.split(r"[,;\t|]", line.decode(errors="replace"))
    sheet = open_sheet([replace(file)], [*_USUAL_NAMES, *first_cells], 2)
    if len(sheet.first_row) == 1 < len(sheet.header):
        headed = replace(file, data=b"label" + data[len(lines[0]) :])
        sample = _sample_of(open_sheet([headed], ["label"], 1))
        return sample and replace(sample, class_names=[one.strip() for one in sheet.header])
    return _sample_of(sheet)


def _sample_of(sheet: Sheet) -> Sample | None:
    if not sheet.first_row or len(sheet.header) > MOST_COLUMNS:
        return None
    table = sheet.read(range(len(sheet.header)), [])
    header = [name.strip() for name in sheet.header]
    headerless = any(as_number(name) is not None or _FILE_SUFFIX.search(name) for name in header)
    headerless = headerless and not set(header) & set(_USUAL_NAMES)
    below = [in_one_piece(trimmed(table.columns[position])) for position in range(len(header))]
    headerless = headerless or _is_like_a_row(header, below)
    columns = []
    for position, (name, cells) in enumerate(zip(header, below, strict=True)):
        if headerless:
            cells = pa.concat_arrays([pa.array([name], cells.type), cells])
            columns.append(Cells(f"column_{position + 1}", cells))
        elif name and not name.startswith("Unnamed:"):
            columns.append(Cells(name, cells))
    return Sample(columns, headerless) if columns and len(columns[0].all) else None


def _is_like_a_row(header: list[str], columns: list[Column]) -> bool:
    """Whether several of the supposed names recur in their columns, as classes and speakers do."""
    recurring = [
        name
        for name, cells in zip(header, columns, strict=True)
        if name in cells[:_SAMPLE_ROWS].to_pylist()
    ]
    return len(recurring) > 1 and not set(header) & set(_USUAL_NAMES)


def stacked(samples: list[Sample]) -> Sample:
    """With the first one's columns, which are empty where another lacks them."""
    columns = []
    for first in samples[0].columns:
        parts = []
        for sample in samples:
            same = (one.all for one in sample.columns if one.name == first.name)
            parts.append(next(same, pa.nulls(sample.rows, first.all.type)))
        columns.append(Cells(first.name, pa.concat_arrays(parts)))
    return replace(samples[0], columns=columns)


def folder_of(path: str) -> str:
    """Empty for the challenge's own."""
    return path.rpartition("/")[0]


def stem_of(path: str) -> str:
    """A file's name without its suffixes."""
    return PurePosixPath(path.removesuffix(".gz")).stem

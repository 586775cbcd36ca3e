"""Turn parsed columns into numbers or names, noting each faulty cell."""

from collections.abc import Sequence
from itertools import chain, islice, zip_longest

import numpy as np
import pyarrow as pa
from msgspec import Struct

from ..contract.arrays import Column, Floats, Ints, Mask
from ..contract.problems import EXAMPLES, Problem, counted, listed, quoted
from .arrow import compute, from_texts, in_one_piece, to_numpy
from .dialect import THOUSANDS
from .names import QUOTES, match_names
from .sheet import Table

_NUMBER = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity|nan)$"
_LIKE_A_NUMBER = r"(?i)^[^\pL\pN]*\pN[\pN.,]*(e[-+]?\d+)?[^\pL\pN]*$"  # also 50% or [0.5]
_FLOAT_NOISE = 1e-6  # of a range's width
_NO_LABEL = ["na", "n/a", "#n/a", "nan", "?"]
_MOST_DISTINCT_NAMES = 50_000


class Fault(Struct, frozen=True):
    """A way in which a cell can be wrong, worded for one and for many."""

    code: str
    one: str
    many: str
    fix: str


EMPTY = Fault(
    "empty_value",
    "value is empty",
    "values are empty",
    "Fill in every cell; nothing is filled in for you.",
)
NOT_NUMBER = Fault(
    "not_a_number",
    "value is not a number",
    "values are not numbers",
    "Write plain numbers, as 0.25.",
)
UNREADABLE = Fault(
    "unreadable_value",
    "value cannot be read",
    "values cannot be read",
    "Write it like the labels that you were given.",
)
NOT_FINITE = Fault(
    "not_finite",
    "value is not finite",
    "values are not finite",
    "Look for a division by zero or a diverged model.",
)
ABSURD = Fault(
    "absurd_value",
    "value is absurdly large",
    "values are absurdly large",
    "Look for a diverged model.",
)
UNCLEAR_COMMA = Fault(
    "unclear_comma",
    "value has a comma that could mark decimals or thousands",
    "values have a comma that could mark decimals or thousands",
    "Use one decimal mark throughout, and no thousands separator.",
)


def trimmed(column: Column) -> Column:
    """Text without the spaces around it; null where nothing else is there."""
    text = compute.utf8_trim_whitespace(column)
    blank = compute.equal(text, "")
    return compute.if_else(blank, None, text) if compute.any(blank).as_py() else text


def holds_numbers(column: Column) -> bool:
    """Whether any cell is a number, or an attempt at one."""
    if column.type == pa.float64():
        return bool(to_numpy(compute.invert(compute.is_nan(column))).any())
    return bool(to_numpy(compute.match_substring_regex(column, _LIKE_A_NUMBER)).any())


class Cells:
    """Reads one table's columns. With `allow_empty`, as for labels, an empty or NA cell is NaN."""

    def __init__(self, table: Table, allow_empty: bool = False) -> None:
        self.table = table
        self.allow_empty = allow_empty
        self._faults: dict[Fault, list[tuple[str, int, int, Ints]]] = {}

    def note(self, fault: Fault, name: str, position: int, faulty: Mask) -> None:
        """Remember that the `faulty` cells of this column have this fault."""
        if len(rows := np.flatnonzero(faulty)):
            found = (name, position, len(rows), rows[:EXAMPLES].copy())
            self._faults.setdefault(fault, []).append(found)

    def numbers(self, name: str, position: int, largest: float, required: bool = False) -> Floats:
        """The column as floats, NaN where faulty."""
        column = self.table.columns[position]
        unreadable: Mask | bool = False
        if column.type != pa.float64():
            column, unreadable = self._parse_numbers(name, position, required)
        values: Floats = to_numpy(column)
        if len(values) and not (-largest <= values.min() and values.max() <= largest):
            empty, finite = to_numpy(compute.is_null(column)), np.isfinite(values)
            if self.allow_empty and not required:
                self.note(NOT_FINITE, name, position, np.isinf(values))
            else:
                self.note(EMPTY, name, position, empty & np.logical_not(unreadable))
                self.note(NOT_FINITE, name, position, ~finite & ~empty)
            self.note(ABSURD, name, position, finite & (np.abs(values) > largest))
            values = np.where(np.abs(values) <= largest, values, np.nan)
        return values

    def require_scorable(self, name: str, position: int, values: Floats, largest: float) -> None:
        """No metric may get a prediction that is NaN or absurd, even if its kind saw no fault."""
        if self._faults or (-largest <= values.min() and values.max() <= largest):
            return
        column = self.table.columns[position]
        if column.type != pa.float64():
            column = trimmed(column)
        empty = to_numpy(compute.is_null(column))
        self.note(EMPTY, name, position, np.isnan(values) & empty)
        self.note(UNREADABLE, name, position, np.isnan(values) & ~empty)
        self.note(ABSURD, name, position, np.abs(values) > largest)

    def require_range(
        self, name: str, position: int, values: Floats, ends: tuple[float, float] | None
    ) -> None:
        """A label outside its track's range is a code, such as -5 for "not rated", or a slip."""
        if ends is None:
            return
        low, high = ends
        noise = _FLOAT_NOISE * high - _FLOAT_NOISE * low
        outside = f"outside the track's range of {low:g} to {high:g}"
        fix = (
            "Correct the labels or the `range`. Where a value stands for no rating, "
            "list it in the track's `not_rated`."
        )
        fault = Fault("outside_range", f"label is {outside}", f"labels are {outside}", fix)
        self.note(fault, name, position, (values < low - noise) | (values > high + noise))

    def _parse_numbers(self, name: str, position: int, required: bool) -> tuple[Column, Mask]:
        text = trimmed(
            compute.utf8_trim(compute.utf8_trim_whitespace(self.table.columns[position]), QUOTES)
        )
        if not compute.all(compute.string_is_ascii(text), min_count=0).as_py():
            text = compute.replace_substring(compute.utf8_normalize(text, "NFKC"), "\u2212", "-")
        if self.allow_empty and not required:
            text = compute.if_else(
                compute.is_in(compute.ascii_lower(text), from_texts(_NO_LABEL)), None, text
            )
        dotted = compute.replace_substring(text, ",", ".")
        unreadable = to_numpy(compute.invert(compute.match_substring_regex(dotted, _NUMBER)))
        self.note(NOT_NUMBER, name, position, unreadable)
        commas = to_numpy(compute.match_substring(text, ",")) & ~unreadable
        if commas.any():
            mixed = (to_numpy(compute.match_substring(text, ".")) & ~unreadable).any()
            like_thousands = to_numpy(compute.match_substring_regex(text, THOUSANDS))[commas].all()
            if mixed or (like_thousands and self.table.separator != ";"):
                self.note(UNCLEAR_COMMA, name, position, commas)
        return compute.cast(compute.if_else(unreadable, None, dotted), pa.float64()), unreadable

    def codes(self, name: str, position: int, known: Sequence[str], unknown: Fault) -> Floats:
        """Each cell's place among the known names, NaN where faulty."""
        encoded = compute.dictionary_encode(in_one_piece(trimmed(self.table.columns[position])))
        spellings = encoded.dictionary[:_MOST_DISTINCT_NAMES].to_pylist()
        places = np.full(len(encoded.dictionary) + 1, np.nan)
        places[: len(spellings)] = np.array(match_names(spellings, known), dtype=float)
        absent = np.zeros(len(places), dtype=bool)
        absent[: len(spellings)] = [
            self.allow_empty and is_no_label(spelling) for spelling in spellings
        ]
        absent[-1] = True
        cells = to_numpy(encoded.indices, null=len(places) - 1)
        self.note(unknown, name, position, (np.isnan(places) & ~absent)[cells])
        if not self.allow_empty:
            self.note(EMPTY, name, position, absent[cells])
        codes: Floats = places[cells]
        return codes

    def problems(self) -> list[Problem]:
        """One problem for each fault noted so far, with examples."""
        return [self._problem(fault, found) for fault, found in self._faults.items()]

    def _problem(self, fault: Fault, found: list[tuple[str, int, int, Ints]]) -> Problem:
        by_column = [
            [(name, position, int(row)) for row in rows] for name, position, _, rows in found
        ]
        shown = list(islice(filter(None, chain(*zip_longest(*by_column))), EXAMPLES))
        examples = []
        locations = self.table.locations([row for *_, row in shown])
        for location, (name, position, row) in zip(locations, shown, strict=True):
            cell = self.table.columns[position][row].as_py()
            example = f"{location}, column {name}"
            examples.append(example if cell is None else f"{example}, {quoted(cell)}")
        count = sum(count for _, _, count, _ in found)
        cause = counted(count, fault.one, fault.many)
        if len(found) > EXAMPLES:
            cause += f", in columns {listed(name for name, *_ in found)}"
        return Problem(fault.code, cause, fault.fix, examples, count)


def is_no_label(text: str) -> bool:
    """Whether a cell says that there is no label, as NA does."""
    return text.casefold() in _NO_LABEL

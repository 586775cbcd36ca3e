"""Pass columns of text through.

Values are floats everywhere, so a text stands there as a number that is made from it, and the
kind's `texts` leads back. Equal texts have equal numbers in every file, which is all that
fingerprints, digests and votes need.
"""

import hashlib
import unicodedata
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta

from ...contract.arrays import Floats
from ...contract.problems import Problem, counted
from ...tables.arrow import compute, in_one_piece, to_numpy
from ...tables.cells import EMPTY, Cells, Fault, trimmed
from .. import fusion
from ..kind import Kind, Options, Ranges


class FreeOptions(Options, kw_only=True):
    """The keys of a track of texts."""

    longest: Annotated[int, Meta(ge=1, le=20_000)] = 1_000  # characters in a predicted cell


class Free(Kind[FreeOptions]):
    """Any text for each target and row."""

    name = "free"
    Options = FreeOptions
    offers = ()
    default_metric = ""
    numeric = False
    fusion = fusion.VOTE

    def read_column(self, cells: Cells, name: str, position: int, largest: float) -> Floats:
        column = in_one_piece(trimmed(cells.table.columns[position]))
        if not cells.allow_empty:
            if column.null_count == len(column):  # a template that nobody has filled in
                cells.note(EMPTY, name, position, np.ones(len(column), dtype=bool))
            column = compute.fill_null(column, "")
            too_long = to_numpy(compute.utf8_length(column)) > self.options.longest
            cells.note(self._too_long, name, position, too_long)
        encoded = compute.dictionary_encode(column)
        codes = np.array([*map(self._code, encoded.dictionary.to_pylist()), np.nan])
        return codes[to_numpy(encoded.indices, null=len(codes) - 1)]

    @property
    def _too_long(self) -> Fault:
        length = f"longer than {self.options.longest:,} characters"
        fix = "Shorten it, and look for a quotation mark that is never closed."
        return Fault("long_text", f"text is {length}", f"texts are {length}", fix)

    def _code(self, text: str) -> float:
        text = unicodedata.normalize("NFC", text)  # systems differ in how they store an accent
        code = _number_of(text)
        while self.texts.setdefault(code, text) != text:
            code += 1  # another text has it by chance
        return code

    def write_column(self, values: Floats) -> Sequence[object]:
        return [self.texts.get(code) for code in values.tolist()]

    def holds_text(self, target: str) -> bool:
        return True

    @property
    def free_metrics_take(self) -> None:
        return None

    def warnings(self, values: Floats, ranges: Ranges) -> list[Problem]:
        if not (empty := int((values == _number_of("")).sum())):
            return []
        cause = counted(empty, "cell is empty", "cells are empty")
        return [Problem("empty_text", cause, "Each is scored as an empty answer.", count=empty)]

    def fuse(self, entries: Sequence[Floats]) -> Floats:
        return fusion.vote(entries)


def _number_of(text: str) -> float:
    """It has 48 bits, which a float holds exactly."""
    return float(int.from_bytes(hashlib.blake2b(text.encode(), digest_size=6).digest(), "big"))

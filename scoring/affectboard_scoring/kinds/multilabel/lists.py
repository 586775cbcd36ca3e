"""Read and write a column that lists each row's labels, as "joy,anger" does."""

import re

import numpy as np

from ...contract.arrays import Floats
from ...contract.problems import listed
from ...tables.arrow import compute, in_one_piece, to_numpy
from ...tables.cells import Cells, Fault, is_no_label
from ...tables.names import fold, match_names

_BETWEEN_LABELS = re.compile(r"[,;|]")


def read_lists(
    cells: Cells, name: str, position: int, classes: list[str], not_rated: list[str]
) -> Floats:
    """Classes by rows. An empty cell has none of them; among labels, NA or a code is not rated."""
    column = in_one_piece(compute.fill_null(cells.table.columns[position], ""))
    encoded = compute.dictionary_encode(column)
    lists, codes = encoded.dictionary.to_pylist(), set(map(fold, not_rated))
    marks, faulty = np.zeros((len(classes), len(lists))), np.zeros(len(lists), dtype=bool)
    for number, text in enumerate(lists):
        places = match_names(names_in(text), classes)
        unrated = fold(text) in codes or (None in places and is_no_label(text.strip()))
        if unrated and cells.allow_empty:
            marks[:, number] = np.nan
        else:
            faulty[number] = None in places
            marks[[place for place in places if place is not None], number] = 1
    fix = f"Put commas between them. The classes are: {listed(classes)}."
    fault = Fault("unknown_class", "cell lists an unknown class", "cells list unknown classes", fix)
    rows = to_numpy(encoded.indices)
    cells.note(fault, name, position, faulty[rows])
    return marks[:, rows]


def names_in(text: str) -> list[str]:
    """A cell's labels; also those of a list as Python prints it."""
    return list(filter(None, map(str.strip, _BETWEEN_LABELS.split(text.strip("[] ")))))


def write_lists(values: Floats, classes: list[str]) -> list[str]:
    """The cells that read back as these values."""
    return [
        "?" if np.isnan(row[0]) else ",".join(classes[place] for place in np.flatnonzero(row))
        for row in values.T
    ]

"""Write tables in the clean form."""

import csv
import io
from collections.abc import Iterable, Sequence

import numpy as np

from ..contract.arrays import Floats


def csv_text(header: Sequence[str], columns: Iterable[Iterable[object]]) -> str:
    """None is written as an empty cell, and a float so that it reads back exactly."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(zip(*columns, strict=True))
    return text.getvalue()


def number_cells(values: Floats) -> list[float | None]:
    """The values as cells for `csv_text`, empty where NaN."""
    cells = values.astype(object)
    cells[np.isnan(values)] = None
    return list(cells)

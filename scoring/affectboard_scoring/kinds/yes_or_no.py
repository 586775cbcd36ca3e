"""Read a column of yes or no."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ..contract.arrays import Floats
from ..tables.cells import Cells, Fault

_NO, _YES = ("0", "false", "no"), ("1", "true", "yes")


def read_yes_or_no(
    cells: Cells, name: str, position: int, no: Sequence[str] = _NO, yes: Sequence[str] = _YES
) -> Floats:
    """1 for a yes, and 0 for a no."""
    fault = Fault(
        "not_yes_or_no",
        "value is neither a yes nor a no",
        "values are neither a yes nor a no",
        f"Write {yes[0]} or {no[0]}; turn a score into one with a threshold.",
    )
    if cells.table.columns[position].type == pa.float64():
        values = cells.numbers(name, position, np.inf)
        cells.note(fault, name, position, (values != 0) & (values != 1) & ~np.isnan(values))
        return values
    places = cells.codes(name, position, [*no, *yes], fault)
    return np.where(np.isnan(places), np.nan, places >= len(no))


def write_yes_or_no(values: Floats) -> list[int | None]:
    """None for NaN."""
    cells = [0, 1, None]
    return [cells[code] for code in np.nan_to_num(values, nan=2).astype(int).tolist()]

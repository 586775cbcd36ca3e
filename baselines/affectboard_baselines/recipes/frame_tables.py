"""Write the predictions for new recordings, frame by frame."""

from collections.abc import Sequence

import numpy as np

from affectboard_scoring.contract.arrays import Floats, Ints
from affectboard_scoring.layouts.clock import SECONDS, Clock
from affectboard_scoring.layouts.layout import TableCells
from affectboard_scoring.tables.writing import csv_text

from ..decisions import cells_of, decide
from ..model import Model
from ..outputs import Soft


def table_of_frames(
    model: Model,
    names: Sequence[str],
    counts: Ints | Sequence[int],
    times: Floats,
    soft: Soft,
    faults: Sequence[str | None] = (),
) -> str:
    """A CSV with times in the track's own unit. `counts` and `faults` are by recording."""
    owners = np.repeat(range(len(names)), counts)
    clock = Clock(model.details["columns"]["options"].get("time") or SECONDS, 0)
    columns: TableCells = {"name": [names[owner] for owner in owners]}
    columns[clock.column_names[0]] = clock.written(times.round(6))
    columns |= cells_of(model, decide(model, soft))
    if any(faults):
        columns["Fault"] = [faults[owner] for owner in owners]
    return csv_text(list(columns), columns.values())

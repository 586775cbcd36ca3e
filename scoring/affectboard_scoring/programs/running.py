"""How a team's program is started, and how its output becomes a prediction file."""

import io
import zipfile
from pathlib import Path

from ..contract.problems import Problem, Refusal, listed
from ..scorer.predictions import Predictions, check_file
from ..tables.members import could_be_table
from .inputs import manifest_of

PREDICTIONS = "predictions.csv"


def prediction_file(output: Path) -> bytes:
    """What a program wrote, as one ordinary upload. Raises `Refusal` if it wrote no table."""
    files = sorted(file for file in output.rglob("*") if file.is_file())
    named = {file.relative_to(output).as_posix(): file for file in files}
    if PREDICTIONS in named:
        return named[PREDICTIONS].read_bytes()
    tables = [name for name in named if could_be_table(name)]
    candidates = tables or [name for name in named if name.endswith(".zip")]
    if not candidates:
        found = f"only {listed(named, 5)}" if named else "nothing"
        fix = f"Write the predictions to /output/{PREDICTIONS}."
        raise Refusal(Problem("no_output", f"The program left {found} in /output", fix))
    if len(candidates) == 1:
        return named[candidates[0]].read_bytes()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name in candidates:
            entry = zipfile.ZipInfo(name.encode(errors="replace").decode())
            archive.writestr(entry, named[name].read_bytes(), zipfile.ZIP_DEFLATED, 1)
    return packed.getvalue()


def check_output(output: Path, inputs: Path) -> Predictions:
    """Raises `Refusal` unless `output` holds valid predictions for just the items in `inputs`."""
    return check_file(manifest_of(inputs), prediction_file(output))

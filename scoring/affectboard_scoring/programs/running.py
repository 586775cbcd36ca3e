"""How a team's program is started, and how its output becomes a prediction file."""

import io
import re
import zipfile
from pathlib import Path

from ..contract.problems import Problem, Refusal, listed
from ..sandbox import Limits, Program
from ..scorer.predictions import Predictions, check_file
from ..tables.members import could_be_table
from .inputs import manifest_of
from .package import start_among

PREDICTIONS = "predictions.csv"
CODE, INPUT = "/code", "/input"
_LONGEST_SCRIPT = 100_000
_SHELL = re.compile(rb"\b(ba|z)?sh\s*$")
_IMPORT = re.compile(rb"(?m)^(from [\w.]+ )?import \w")


def program_for(code: Path, inputs: Path, track: str, image: str, limits: Limits) -> Program:
    """For the folders that `unpack_zip` and `lay_out` made."""
    # A library then says at once that a model is missing, and does not wait for the network.
    environment = {"AFFECTBOARD_TRACK": track, "HF_HUB_OFFLINE": "1"}
    return Program(image, _command(code), {CODE: code, INPUT: inputs}, limits, environment, CODE)


def _command(code: Path) -> list[str]:
    """A first line may name a Python that only its author has, or be missing."""
    start = start_among([file.name for file in code.iterdir() if file.is_file()])
    with (code / start).open("rb") as file:
        head = file.read(_LONGEST_SCRIPT)
    interpreter = head.partition(b"\n")[0] if head.startswith(b"#!") else b""
    if start == "run.py" or b"python" in interpreter:
        return ["python3", f"{CODE}/{start}"]
    if start == "run" and (b"\0" in head or (interpreter and not _SHELL.search(interpreter))):
        return [f"{CODE}/{start}"]
    in_python = start == "run" and not interpreter and _IMPORT.search(head) and b"<<" not in head
    return ["python3" if in_python else "bash", f"{CODE}/{start}"]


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

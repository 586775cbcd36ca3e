"""Run an organizer's scorer with no container. A site never does."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from .answers import Answer

PROGRAM = Path(__file__).with_name("program.py")
ENVIRONMENT = {"PYTHONHASHSEED": "0"}  # or else the order of a set could move a score


def run_trusted(files: Mapping[str, Path], script: str, request: bytes, seconds: float) -> Answer:
    """It finds the same files as on a site, but has no limits. What it prints goes to stderr."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for path, file in files.items():
            (scratch / "scorer" / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, scratch / "scorer" / path)
        (scratch / "request.json").write_bytes(request)
        # With -P, the modules beside the program cannot stand in for those that the scorer imports.
        python = [sys.executable, "-P", str(PROGRAM)]
        command = [*python, f"scorer/{script}", "request.json", "answer.json"]
        given = os.environ | ENVIRONMENT
        ended = subprocess.run(command, cwd=scratch, env=given, stdin=subprocess.DEVNULL, stdout=2)
        if not (scratch / "answer.json").exists():
            return Answer(error=f"It ended without a score, with the status {ended.returncode}.")
        return Answer.read((scratch / "answer.json").read_bytes())

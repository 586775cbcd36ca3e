"""A folder or a zip of code, as a command gets it."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated

import typer

from affectboard_scoring import Refusal
from affectboard_scoring.programs.package import STARTS, check_zip
from affectboard_scoring.programs.packing import pack_folder

from .output import warn

Code = Annotated[
    Path, typer.Argument(metavar="CODE", exists=True, help="A folder or zip with your run program.")
]


@contextmanager
def zip_of(code: Path) -> Iterator[Path]:
    """It has passed the site's check, so that nothing is uploaded only to be refused."""
    with ExitStack() as stack:
        warnings = []
        if code.is_dir():
            scratch = stack.enter_context(tempfile.TemporaryDirectory())
            folder, code = code, Path(scratch, f"{code.resolve().name or 'code'}.zip")
            warnings = pack_folder(folder, code)
        for warning in warnings + check_zip(code).warnings:
            warn(f"Warning: {warning}")
        yield code


def has_program(path: Path) -> bool:
    """Whether this folder or file could be code."""
    if path.is_dir():
        return any((path / name).is_file() for name in STARTS)
    try:
        return bool(check_zip(path))
    except Refusal:
        return False

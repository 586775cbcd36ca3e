"""List what a folder holds."""

from pathlib import Path

from affectboard_scoring import Problem, Refusal
from affectboard_scoring.tables.unpack import is_litter


def files_in(folder: Path) -> list[Path]:
    """At any depth, in order, without what operating systems add."""
    if not folder.is_dir():
        raise Refusal(Problem("missing_file", f"{folder} is not a folder", "Check the path."))
    files = (file for file in folder.rglob("*") if file.is_file())
    return sorted(file for file in files if not is_litter(file.relative_to(folder).as_posix()))

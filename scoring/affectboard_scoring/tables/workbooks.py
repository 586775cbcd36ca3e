"""Excel workbooks. Their sheets become text, and are then read as any other table is."""

import marshal
import subprocess
import sys
from pathlib import Path

from ..contract.problems import Problem, Refusal
from .members import MEGABYTE, Member

_PROGRAM = Path(__file__).with_name("workbook_program.py")
_LEAST_SECONDS = 20
_BYTES_PER_SECOND = MEGABYTE


def sheets_as_text(workbooks: list[Member], limit: int) -> list[Member]:
    """Every visible sheet that holds anything, within `limit` bytes in all."""
    try:
        done = subprocess.run(
            [sys.executable, "-P", _PROGRAM],
            input=marshal.dumps((limit, [workbook.data for workbook in workbooks])),
            capture_output=True,
            check=True,
            timeout=_LEAST_SECONDS + limit / _BYTES_PER_SECOND,
        )
    except subprocess.SubprocessError as error:
        if getattr(error, "returncode", None) == 1:  # neither a limit nor the timeout
            fix = "Save it again, or send it as CSV."
            raise Refusal(Problem("damaged", "The workbook cannot be read", fix)) from error
        cause = f"The workbook cannot be read within the limit of {limit / MEGABYTE:,.0f} MB"
        fix = "Delete stray cells far from the table, or save the sheet as CSV."
        raise Refusal(Problem("too_large", cause, fix)) from None
    members = []
    for workbook, sheets in zip(workbooks, marshal.loads(done.stdout), strict=True):
        if sheets is None:
            cause = f"The workbook {workbook.name}".rstrip() + " is damaged or incomplete"
            raise Refusal(Problem("damaged", cause, "Save it again, or send it as CSV."))
        # A workbook's only sheet is the file, and needs no name of its own.
        for title, text in sheets or [("", b"")]:
            members.append(Member(workbook.name, text, "sheet", title if len(sheets) > 1 else ""))
    return members

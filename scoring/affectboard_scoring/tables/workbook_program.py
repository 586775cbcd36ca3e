"""A program that turns Excel workbooks into tab-separated text. `workbooks.py` runs it.

It is a process apart because calamine holds a sheet as a full grid, so that a small file with one
far cell can ask for gigabytes, and because calamine ends the whole process when memory runs out.
"""

import csv
import io
import marshal
import sys
from collections.abc import Iterator

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

_TOO_LARGE = 3  # the exit code; 1 is Python's own, for any other error
_LEAST_MEMORY = 200_000_000  # bytes
_MEMORY_PER_BYTE = 8  # of the limit on the text
_EXACT_WHOLE_NUMBERS = 1e15  # Excel keeps 15 digits


def _cell(value: object) -> object:
    """Excel has only floats, but shows the id or class 42 without a decimal point."""
    if isinstance(value, float) and value.is_integer() and abs(value) < _EXACT_WHOLE_NUMBERS:
        return int(value)
    return getattr(value, "value", value)  # an error, such as #DIV/0!, has its text there


def _sheets(data: bytes, limit: int) -> Iterator[tuple[str, bytes]]:
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    for sheet in workbook.sheets_metadata:
        if sheet.typ != SheetTypeEnum.WorkSheet or sheet.visible != SheetVisibleEnum.Visible:
            continue
        cells = workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
        text = io.StringIO()
        writer = csv.writer(text, delimiter="\t")
        for row in cells.to_python(skip_empty_area=False, preserve_errors=True):
            writer.writerow(map(_cell, row))
            if text.tell() > limit:
                raise MemoryError
        if text.getvalue().strip():
            yield sheet.name, text.getvalue().encode()


def main() -> None:
    """Read a limit and workbooks, and write the sheets of each, or None for a damaged one."""
    limit, workbooks = marshal.loads(sys.stdin.buffer.read())
    if sys.platform == "linux":
        import resource

        most = _LEAST_MEMORY + _MEMORY_PER_BYTE * limit
        resource.setrlimit(resource.RLIMIT_DATA, (most, most))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    converted: list[list[tuple[str, bytes]] | None] = []
    for data in workbooks:
        sheets = []
        try:
            for name, text in _sheets(data, limit):
                sheets.append((name, text))
                limit -= len(text)
            converted.append(sheets)
        except CalamineError as error:
            if "limit exceeded" in str(error):
                raise MemoryError from error
            converted.append(None)
    sys.stdout.buffer.write(marshal.dumps(converted))


if __name__ == "__main__":
    try:
        main()
    except MemoryError:
        sys.exit(_TOO_LARGE)

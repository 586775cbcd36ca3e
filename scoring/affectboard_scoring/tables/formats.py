"""Name the formats that people send in place of a table."""

import re

from ..contract.problems import Problem, Refusal
from .text import Content

_ARFF = re.compile(rb"(?i)(?:\s++|%[^\r\n]*+)*+@relation\s")
_JSON_START = re.compile(rb'\s*+(?:(\{)\s*["}]|\[\s*(?:[\[\]{"]|-?[\d.]+\s*,))')


def not_a_table(what: str) -> Refusal:
    """The refusal of a file that is `what`, such as "a PDF"."""
    fix = "Save the table as CSV, xlsx or Parquet; it may be packed with zip or gzip."
    return Refusal(Problem("not_a_table", f"The file is {what}, not a CSV file", fix))


def refuse_other_text(data: Content) -> None:
    """Refuse ARFF and JSON, which would otherwise be blamed for missing columns."""
    if _ARFF.match(data):
        raise not_a_table("in Weka's ARFF format")
    # The end counts too, since a table may have a line of settings above its header.
    start = _JSON_START.match(data)
    if start and data[-100:].rstrip().endswith(b"}" if start[1] else b"]"):
        raise not_a_table("JSON (as End2You's predictions.json is)")

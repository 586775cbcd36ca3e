"""The types of the values in challenge.toml."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from datetime import date, datetime
from pathlib import PurePosixPath
from typing import Annotated, Any

from msgspec import Meta

from .problems import listed

LONGEST_TEXT = 200


def _text(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError("give a text in quotes")
    text = str(value).strip()
    if not 0 < len(text) <= LONGEST_TEXT or "\0" in text:
        raise ValueError(f"give a text of 1 to {LONGEST_TEXT} characters")
    return text


def _slug(value: Any) -> str:
    text = _text(value)
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,49}", text):
        raise ValueError("use up to 50 lower-case letters, digits, hyphens and underscores")
    return text


def _inside_folder(value: Any) -> str:
    text = _text(value)
    path = PurePosixPath(text.replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts or ":" in text:
        raise ValueError("give a path inside the challenge folder")
    return str(path)


def _instant(value: Any) -> datetime:
    if isinstance(value, str):
        text = re.sub(r"(?i)\s*AoE$", "-12:00", value.strip())
        value = datetime.fromisoformat(re.sub(r"(?i)\s*UTC$", "Z", text))
    if not isinstance(value, datetime) or value.tzinfo is None:
        what = "a time and a zone" if type(value) is date else "a zone"
        examples = '2027-03-01T23:59:59+01:00 or "2027-03-01 23:59:59 AoE"'
        raise ValueError(f"a date needs {what}, as {examples}")
    return value


def _number(value: Any) -> float:
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise ValueError("give a number")
    return number


def _distinct_names(value: Any) -> Any:
    if value == []:
        raise ValueError("give at least one name")
    if isinstance(value, list):
        require_distinct(map(_text, value))
    return value


def _range(value: Any) -> Any:
    if (
        isinstance(value, list | tuple)
        and len(value) == 2
        and _number(value[0]) >= _number(value[1])
    ):
        raise ValueError("range is [lowest, highest]")
    return value


def _formula(value: Any) -> Any:
    if isinstance(value, str):
        from .formula import Formula  # it loads NumPy, which a track's spec does not need

        Formula(value)
    return value


def lowered(value: Any) -> Any:
    """For a key whose value is one of a few words, in any case."""
    return value.strip().casefold() if isinstance(value, str) else value


def require_distinct(names: Iterable[str]) -> None:
    """Raises ValueError for a name that stands more than once."""
    if repeated := [name for name, uses in Counter(names).items() if uses > 1]:
        raise ValueError(f"{listed(repeated)} stands more than once")


Text = Annotated[str, _text]
Word = Annotated[str, lowered]
Slug = Annotated[str, _slug]
FolderPath = Annotated[str, _inside_folder]
Names = Annotated[list[Text], _distinct_names]
Instant = Annotated[datetime, _instant]
Number = Annotated[float, _number]
Range = Annotated[tuple[Number, Number], _range]
Count = Annotated[int, Meta(ge=1, le=1_000_000), _number]
Share = Annotated[float, Meta(gt=0, lt=1), _number]
Seconds = Annotated[float, Meta(ge=1e-4, le=3600), _number]
SomeNames = Annotated[Names, lambda value: value if isinstance(value, list) else [value]]
FormulaText = Annotated[str, _formula]

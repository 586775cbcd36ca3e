"""People's text: cleaned on the way in, and kept harmless on the way out."""

import csv
import io
import unicodedata
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, timezone

from django.core.exceptions import ValidationError
from django.core.validators import URLValidator, validate_email

from .errors import Invalid

ANYWHERE_ON_EARTH = timezone(timedelta(hours=-12), "AoE")
_DIRECTION_MARKS = set("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\u200b")


def clean_line(text: str, what: str, longest: int = 200, required: bool = True) -> str:
    """One line, without control characters or marks that would reorder the text around it."""
    spaced = " ".join(unicodedata.normalize("NFC", text).split())
    line = "".join(
        c
        for c in spaced
        if unicodedata.category(c) not in ("Cc", "Cs") and c not in _DIRECTION_MARKS
    )
    if required and not line.strip():
        raise Invalid(f"The {what} is missing.")
    if len(line) > longest:
        raise Invalid(f"The {what} is longer than the limit of {longest:,} characters.")
    return line.strip()


def clean_email(text: str) -> str:
    email = clean_line(text, "e-mail address", 254).lower()
    try:
        validate_email(email)
    except ValidationError:
        raise Invalid(f"“{email}” is not an e-mail address.") from None
    return email


def clean_link(text: str, what: str) -> str:
    link = clean_line(text, what, 300, required=False)
    if link:
        link = link if "://" in link else f"https://{link}"
        try:
            URLValidator(schemes=["http", "https"])(link)
        except ValidationError:
            raise Invalid(f"The {what} is not a web address.") from None
    return link


def utc_text(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%d %H:%M:%S UTC")


def spreadsheet_csv(rows: Iterable[Iterable[object]]) -> str:
    """CSV in which no text runs as a formula when a spreadsheet opens it."""
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat(timespec="seconds")
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value

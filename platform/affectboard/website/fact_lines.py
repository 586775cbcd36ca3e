"""Organizers and dates as the console shows them: one a line, its parts divided by a bar.

What is typed passes the same checks as challenge.toml.
"""

from datetime import datetime
from typing import Any

import msgspec

from affectboard_scoring.challenge.website_definition import DateDefinition, OrganizerDefinition
from affectboard_scoring.contract.problems import Refusal
from affectboard_scoring.contract.sections import Section, read_section

from ..runtime.errors import Invalid

Table = dict[str, Any]
_DATE_EXAMPLES = "“Workshop | 2027-10-17” or “Registration ends | 2027-07-01 23:59 AoE”"


def checked(section: type[Section], table: Table) -> Table:
    """As it is stored."""
    try:
        return msgspec.to_builtins(read_section(section, table))
    except Refusal as refusal:
        raise Invalid(" ".join(f"{problem.cause}." for problem in refusal.problems)) from None


def organizers_text(organizers: list[Table]) -> str:
    rows = ([one["name"], one["affiliation"], one["url"]] for one in organizers)
    return "\n".join(" | ".join(filter(None, row)) for row in rows)


def read_organizers(text: str) -> list[Table]:
    organizers = []
    for line, (name, *rest) in _lines(text):
        table = {"name": name}
        if rest and "://" in rest[-1]:
            table["url"] = rest.pop()
        if len(rest) > 1:
            raise Invalid(f"Write “{line}” as: name | affiliation | https://example.org")
        if rest:
            table["affiliation"] = rest[0]
        organizers.append(checked(OrganizerDefinition, table))
    return organizers


def dates_text(dates: list[Table]) -> str:
    return "\n".join(f"{one['title']} | {one['day'] or _moment_text(one['at'])}" for one in dates)


def _moment_text(stored: str) -> str:
    """In the zone in which it was given."""
    text = datetime.fromisoformat(stored).isoformat(sep=" ")
    return text.replace("-12:00", " AoE").replace("+00:00", " UTC")


def read_dates(text: str) -> list[Table]:
    dates = []
    for line, parts in _lines(text):
        try:
            title, when = parts
            key = "at" if ":" in when else "day"
            dates.append(checked(DateDefinition, {"title": title, key: when}))
        except (ValueError, Invalid):
            raise Invalid(
                f"“{line}” is no title with a date between 2000 and 2200. "
                f"A time needs its zone. Write it as {_DATE_EXAMPLES}."
            ) from None
    return dates


def _lines(text: str) -> list[tuple[str, list[str]]]:
    """Each with its parts."""
    lines = [line.strip() for line in text.splitlines() if line.replace("|", "").strip()]
    return [(line, [part.strip() for part in line.split("|") if part.strip()]) for line in lines]

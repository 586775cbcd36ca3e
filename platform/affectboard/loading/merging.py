"""Bring a folder's values into stored rows, keeping what was edited in the console.

A row's `loaded` holds the values as last read from the folder, so a difference is an edit.
"""

from datetime import UTC, datetime
from typing import Any, Protocol, cast

from django.db.models import Field, Model

REPLACES_EDIT = "That undoes an edit made in the console."
_TOO_LONG_TO_QUOTE = {
    "description": "description",
    "published": "published figures",
    "text": "text",
    "summary": "summary",
    "organizers": "organizers",
    "dates": "dates",
    "citation": "citation",
    "order": "list of pages",
}


class Row(Protocol):
    @property
    def loaded(self) -> Any: ...


class Merger:
    def __init__(self, overwrite: bool) -> None:
        self.overwrite = overwrite
        self.changes: list[str] = []
        self.kept: list[str] = []

    def merge(self, row: Row, label: str, values: dict[str, Any], new: bool) -> None:
        for name, value in values.items():
            now = _plain(getattr(row, name))
            incoming = _plain(value)
            edited = now != (row.loaded[name] if name in row.loaded else _default(row, name))
            if now != incoming and edited and not (new or self.overwrite):
                if name not in row.loaded or incoming != row.loaded[name]:
                    self.kept.append(
                        f"{label}: {name} stays as edited in the console, not as in the folder."
                    )
            elif now != incoming:
                setattr(row, name, value)
                if not new:
                    lost = f" {REPLACES_EDIT}" if edited else ""
                    self.changes.append(f"{label}: {_change(name, now, incoming)}.{lost}")
            row.loaded[name] = incoming


def _plain(value: Any) -> Any:
    return value.astimezone(UTC).isoformat() if isinstance(value, datetime) else value


def _default(row: Row, name: str) -> Any:
    """What a key that the folder has never named stands at, unless it was edited."""
    return cast("Field[Any, Any]", cast(Model, row)._meta.get_field(name)).get_default()


def _change(name: str, old: Any, new: Any) -> str:
    if name in _TOO_LONG_TO_QUOTE:
        return f"the {_TOO_LONG_TO_QUOTE[name]} changed"
    before, after = ("none" if value in (None, "") else value for value in (old, new))
    return f"{name} goes from {before} to {after}"

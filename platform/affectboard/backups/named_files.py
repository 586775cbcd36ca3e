"""Which stored files the database names, and whether a storage holds them whole."""

import errno
import hashlib
import json
import re
from collections.abc import Iterator
from typing import Any

from django.core.files.storage import Storage
from django.db.models import Model

from ..runtime import joined

# Put a file's name in a column or under a JSON key called `stored`, with its length in `size`, and
# backups will check it. The other three are as old as the first release.
_KEYS_OF_NAMES = ("stored", "document", "key", "manifest")
_NAME = re.compile(r"[a-z]+/(.+/)?([0-9a-f]{32}|[0-9a-f]{64})(\.\w+)?")
_TYPED_BY_PEOPLE = "answers"  # a column in which both keys and values may be anything
_MOST_LISTED = 50
_ALTERED = "is cut short or altered"

Sizes = dict[str, int | None]  # by stored name; None where the row gives none


def named_by(row: Model) -> Sizes:
    return dict(_search({key: one for key, one in vars(row).items() if key != _TYPED_BY_PEOPLE}))


def _search(value: Any) -> Iterator[tuple[str, int | None]]:
    if isinstance(value, list):
        for inner in value:
            yield from _search(inner)
    elif isinstance(value, dict):
        for key, inner in value.items():
            if key in _KEYS_OF_NAMES and isinstance(inner, str) and _NAME.fullmatch(inner):
                yield inner, value.get(f"{key}_size", value.get("size"))
            else:
                yield from _search(inner)


def with_parts(named: Sizes, *stores: Storage) -> Sizes:
    """Adds the parts of each joined file, as the first storage that can read its list has them."""
    found = dict(named)
    for name in filter(joined.is_joined, named):
        found[name] = None  # the row gives the size of all its parts
        for store in stores:
            if not _fault(store, name, None):
                found |= joined.parts_of(store, name)
                break
    return found


def faults(store: Storage, named: Sizes) -> dict[str, str]:
    """What is wrong, by the name of each file that is not whole."""
    return {name: fault for name, size in named.items() if (fault := _fault(store, name, size))}


def _fault(store: Any, name: str, size: int | None) -> str | None:
    stem = name.rpartition("/")[2]
    try:
        found = store.size(name)
        if size is not None:
            return None if found == size else f"has {found:,} bytes instead of {size:,}"
        if joined.is_joined(name):
            joined.parts_of(store, name)
        elif len(stem) == 64:  # it is named after its content
            with store.stream(name) as file:
                if hashlib.file_digest(file, "sha256").hexdigest() != stem:
                    return _ALTERED
    except FileNotFoundError:
        return "is missing"
    except (json.JSONDecodeError, UnicodeDecodeError):
        return _ALTERED
    except OSError as error:
        return _unreadable(error)
    return None


def why_unreadable(store: Any, name: str) -> str | None:
    try:
        with store.stream(name) as file:
            while file.read(1 << 20):
                pass
    except OSError as error:
        return _unreadable(error)
    return None


def _unreadable(error: OSError) -> str:
    """A bad sector or a wrong owner concerns one file. An outage is raised again."""
    if error.errno not in (errno.EIO, errno.EACCES, errno.EISDIR):
        raise error
    return f"cannot be read: {error.strerror}"


def listed(headline: str, found: dict[str, str]) -> str:
    lines = [f"- {name} {found[name]}" for name in sorted(found)[:_MOST_LISTED]]
    if len(found) > _MOST_LISTED:
        lines.append(f"- and {len(found) - _MOST_LISTED:,} more")
    return "\n".join([headline, *lines])

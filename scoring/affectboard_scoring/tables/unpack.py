"""Open an upload: a plain file, or an archive within a limit on what it unpacks to."""

from .members import (
    MEGABYTE,
    Member,
    could_be_table,
    is_litter,
    packing,
    too_large,
    unpacked_member,
)
from .text import Content

__all__ = ["MEGABYTE", "Member", "could_be_table", "is_litter", "too_large", "unpack"]


def unpack(data: Content, limit: int) -> list[Member]:
    """The files in `data` that could be tables."""
    if len(data) > limit:
        raise too_large(limit)
    if not packing(data):
        return [unpacked_member("", data)]
    from .archives import open_archive  # its libraries take a while to load

    return open_archive(data[:], limit)

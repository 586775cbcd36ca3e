"""Writes that need not outlast a power cut."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction


@contextmanager
def without_waiting_for_the_disk() -> Iterator[None]:
    """For counters and leases. Others see the write at once, and it outlasts its process.

    The next ordinary write takes it to the disk too.
    """
    if connection.in_atomic_block:  # its own commit decides
        yield
    elif connection.vendor == "postgresql":
        with transaction.atomic():
            _run("SET LOCAL synchronous_commit = off")
            yield
    else:
        with connection.cursor() as cursor:
            [before] = cursor.execute("PRAGMA synchronous").fetchone()
        _run(f"PRAGMA synchronous = {min(before, 1)}")  # 1 is NORMAL, which cannot corrupt
        try:
            yield
        finally:
            _run(f"PRAGMA synchronous = {before}")


def _run(statement: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(statement)

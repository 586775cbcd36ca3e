"""Go through many rows in little memory."""

from collections.abc import Iterator
from itertools import chain
from typing import TypeVar

from django.db.models import Model, QuerySet

Row = TypeVar("Row", bound=Model)
BATCH = 1_000


def in_batches(rows: QuerySet[Row]) -> Iterator[list[Row]]:
    """In the order of their ids.

    `QuerySet.iterator` would keep a cursor open, and beside that SQLite may refuse any write.
    """
    left = rows = rows.order_by("pk")
    while batch := list(left[:BATCH]):
        yield batch
        left = rows.filter(pk__gt=batch[-1].pk)


def one_by_one(rows: QuerySet[Row]) -> Iterator[Row]:
    return chain.from_iterable(in_batches(rows))

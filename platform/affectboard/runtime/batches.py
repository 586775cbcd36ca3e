"""Go through many rows in little memory."""

from array import array
from collections.abc import Iterator
from itertools import chain
from typing import Any, TypeVar

from django.db.models import QuerySet

Row = TypeVar("Row")
BATCH = 1_000


def in_batches(rows: QuerySet[Any], shaped: QuerySet[Any, Row]) -> Iterator[list[Row]]:
    """Those of `shaped` that are among `rows`, by their ids, of which it holds eight bytes each.

    `shaped` has the joins and columns, and no filter: with one, SQLite may try every id for every
    team. `QuerySet.iterator` would keep a cursor open, beside which SQLite may refuse any write.
    """
    ids = array("q", rows.order_by("pk").values_list("pk", flat=True).iterator())
    for first in range(0, len(ids), BATCH):
        yield list(shaped.filter(pk__in=ids[first : first + BATCH]).order_by("pk"))


def one_by_one(rows: QuerySet[Any], shaped: QuerySet[Any, Row]) -> Iterator[Row]:
    return chain.from_iterable(in_batches(rows, shaped))

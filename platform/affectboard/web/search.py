"""Search a table. The comparing is done in Python, since the databases disagree about accents."""

from typing import TypeVar

from django.db.models import Model, QuerySet
from django.db.models.expressions import RawSQL

from ..runtime.searching import matcher

Row = TypeVar("Row", bound=Model)


def matching(queryset: QuerySet[Row], query: str, *fields: str) -> QuerySet[Row]:
    """The rows whose text `fields` together hold every word of the query, as it was typed.

    It reads those fields of every row, so narrow the queryset first, and annotate it afterwards.
    """
    matches = matcher(query)
    if matches is None:
        return queryset
    rows = queryset.order_by().values_list("pk", *fields)
    found = ",".join(f"{pk:d}" for pk, *texts in rows if matches(*texts))
    # The numbers stand in the SQL itself, because SQLite limits how many parameters a query has.
    return queryset.filter(pk__in=RawSQL(found or "NULL", []))

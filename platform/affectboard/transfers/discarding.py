"""Clear away the uploads that nothing uses."""

import logging
from datetime import timedelta
from functools import partial
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import Exists, ForeignObjectRel, OuterRef, QuerySet
from django.dispatch import receiver
from django.utils import timezone

from ..runtime import storage
from ..runtime.sweeps import tidying
from .models import Part, Transfer

logger = logging.getLogger(__name__)
KEPT_FOR = timedelta(days=2)


def unused(transfers: QuerySet[Transfer]) -> QuerySet[Transfer]:
    for link in Transfer._meta.get_fields(include_hidden=True):
        if isinstance(link, ForeignObjectRel) and link.related_model is not Part:
            users = link.field.model._base_manager.filter(**{link.field.name: OuterRef("pk")})
            transfers = transfers.filter(~Exists(users))
    return transfers


def discard(transfers: QuerySet[Transfer]) -> int:
    """Returns how many are gone. Those in use stay."""
    gone = 0
    for transfer in unused(transfers):
        try:
            with transaction.atomic():
                deleted, _ = transfers.filter(pk=transfer.pk).delete()
        except IntegrityError:  # it has just come into use
            continue
        if deleted:
            gone += 1
            transaction.on_commit(partial(storage.discard, transfer.stored))
    return gone


@receiver(tidying)
def _discard_expired(**_: Any) -> None:
    expired = Transfer.objects.filter(touched_at__lt=timezone.now() - KEPT_FOR)
    try:
        if first := unused(expired).first():
            storage.exists(first.stored)  # in an outage the rows would go, and the files stay
    except OSError as error:
        logger.warning("Expired uploads stay until the storage answers: %r", error)
        return
    discard(expired)

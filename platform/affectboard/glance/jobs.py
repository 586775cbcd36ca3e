"""Which versions of the labels get a glance, and how its job is seen through."""

import logging
from functools import partial
from typing import Any

from django.db.models import Q, QuerySet
from django.dispatch import receiver
from django.utils import timezone

from ..celery import SIDE
from ..challenges.models import Challenge, LabelVersion, Phase
from ..runtime.errors import Conflict
from ..runtime.jobs import carry_out
from ..runtime.sweeps import Chore, sweeping
from .models import Glance

logger = logging.getLogger(__name__)


def _in_use() -> QuerySet[LabelVersion]:
    """Those in force, and those of published phases, whose paper packs describe them."""
    in_force = Q(pk__in=Challenge.objects.values("labels"))
    return LabelVersion.objects.filter(in_force | Q(pk__in=Phase.objects.values("final_labels")))


@receiver(sweeping)
def _missing(queues: list[str], **_: Any) -> list[Chore]:
    """So a new challenge, new labels and a challenge from an older release are all one case."""
    if SIDE not in queues:
        return []
    lacking = _in_use().filter(glance=None).values_list("pk", flat=True)
    return [Chore(partial(_request, pk)) for pk in lacking]


def _request(labels_id: int) -> None:
    Glance.objects.get_or_create(labels_id=labels_id, defaults={"message_at": None})
    Glance.objects.exclude(labels__in=_in_use()).delete()


def make(glance_id: int) -> None:
    if glance := Glance.claim(glance_id):
        carry_out(glance, partial(_work, glance), partial(_give_up, glance))


def _work(glance: Glance) -> None:
    from .making import describe_tracks  # only the side process may hold scikit-learn

    try:
        describe_tracks(glance)
    finally:
        glance.held().update(stage="")
    glance.held().update(due_at=None)


def _give_up(glance: Glance, fault: Exception) -> None:
    logger.error("%r failed", glance, exc_info=fault)
    glance.held().update(due_at=None, stage="", error=str(fault) or repr(fault))


def try_again(challenge: Challenge) -> None:
    failed = Glance.objects.filter(labels__challenge=challenge).exclude(error="")
    if not failed.update(error="", tries=0, due_at=timezone.now()):
        raise Conflict("Nothing has failed, so nothing was started again.")

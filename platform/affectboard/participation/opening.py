"""Tell those who were admitted or invited to a draft when it opens."""

from typing import Any

from django.db.models.signals import pre_save
from django.dispatch import receiver

from ..challenges.changes import notify_addresses
from ..challenges.models import Challenge
from .licences import signers
from .models import Invitation


@receiver(pre_save, sender=Challenge)
def _tell_of_opening(instance: Challenge, update_fields: frozenset[str] | None, **_: Any) -> None:
    if instance.draft or (update_fields is not None and "draft" not in update_fields):
        return
    if not Challenge.objects.filter(pk=instance.pk, draft=True).exists():
        return
    invited = Invitation.objects.filter(team__challenge=instance).values_list("email", flat=True)
    signed = signers(instance).exclude(organized=instance).values_list("email", flat=True)
    text = "The organizers have opened the challenge."
    notify_addresses(instance, [*signed, *invited], "The challenge is open", text)

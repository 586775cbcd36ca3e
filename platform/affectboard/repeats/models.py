from typing import Any

from django.db import models
from django.dispatch import receiver
from django.utils import timezone

from ..runtime.sweeps import tidying


class SentForm(models.Model):
    """A form that is being worked on, or whose reply is kept for a repeat."""

    digest = models.CharField(max_length=64, primary_key=True)
    browser = models.CharField(max_length=64, db_index=True)
    awaited = models.BooleanField(default=False)  # a repeat came while it was being worked on
    reply = models.BinaryField(null=True)  # encrypted; None until the work is done
    expires_at = models.DateTimeField(db_index=True)


@receiver(tidying)
def _forget_expired(**_: Any) -> None:
    SentForm.objects.filter(expires_at__lt=timezone.now()).delete()

from functools import cached_property

import msgspec
from django.db import models
from django.urls import reverse
from django.utils import timezone

from ..accounts.models import User
from .outcome import Outcome


class Start(models.Model):
    """Label tables that are not a challenge yet. Only their sender sees them."""

    user = models.ForeignKey(User, models.CASCADE, related_name="starts")
    stored = models.CharField(max_length=300)  # a zip of the files
    size = models.PositiveBigIntegerField()
    name = models.CharField(max_length=200)  # its title, or until then the files' names
    terms = models.TextField()
    state = models.TextField()  # read it through `outcome`; JSON as text keeps its order
    revision = models.PositiveIntegerField(default=0)  # so that an old tab changes nothing
    changed_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]

    def get_absolute_url(self) -> str:
        return reverse("start_confirm", args=[self.pk])

    @cached_property
    def outcome(self) -> Outcome:
        return msgspec.json.decode(self.state, type=Outcome)

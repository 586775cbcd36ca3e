from datetime import timedelta

from django.db import models
from django.urls import reverse
from django.utils import timezone

from ..accounts.models import User
from ..celery import ERRANDS
from ..challenges.models import Challenge
from ..runtime.models import Job


class Errand(Job):
    """An `Order` that waits, is being carried out, or has ended."""

    queue = ERRANDS
    task = "affectboard.run_errand"
    lease = timedelta(seconds=30)
    most_deaths = 2
    most_postponements = 3  # somebody is waiting
    backed_up = False

    user = models.ForeignKey(User, models.CASCADE, related_name="errands")
    challenge = models.ForeignKey(Challenge, models.CASCADE, null=True, related_name="errands")
    title = models.TextField()
    back = models.TextField()
    function = models.CharField(max_length=200)
    arguments = models.JSONField()
    sent = models.CharField(max_length=300, blank=True)  # the stored file that it was given
    created_at = models.DateTimeField(default=timezone.now)

    stage = models.TextField(blank=True)
    done = models.PositiveBigIntegerField(default=0)
    total = models.PositiveBigIntegerField(default=0)

    # One of these three says how it ended.
    page = models.JSONField(null=True)  # the fields of a `Page`
    download = models.JSONField(null=True)  # stored, size, name and content_type
    refusal = models.JSONField(null=True)  # message, problems, and `ours` if the site is at fault

    def time_limit(self) -> timedelta:
        """Long enough for a folder with a whole corpus of audio, on slow storage."""
        return timedelta(hours=6)

    def get_absolute_url(self) -> str:
        return reverse("errand", args=[self.pk])

    @property
    def ended(self) -> bool:
        return self.due_at is None

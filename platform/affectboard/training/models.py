from datetime import timedelta

from django.db import models
from django.urls import reverse
from django.utils import timezone

from ..celery import TRAINING
from ..challenges.models import LabelVersion, Track
from ..runtime.models import Job


class TrainingJob(Job):
    queue = TRAINING
    lease = timedelta(seconds=20)
    # Over hours of training, restarts and short outages add up.
    most_deaths = 10
    most_postponements = 60

    class Meta:
        abstract = True


class BaselineRun(TrainingJob):
    task = "affectboard.train"

    class Status(models.TextChoices):
        QUEUED = "queued"
        EXTRACTING = "extracting"
        TRAINING = "training"
        DONE = "done"
        UNCHANGED = "unchanged"  # an earlier run had the same data and settings
        STOPPED = "stopped"
        FAILED = "failed"

    track = models.ForeignKey(Track, models.CASCADE, related_name="runs")
    labels = models.ForeignKey(LabelVersion, models.PROTECT, related_name="+")
    system = models.CharField(max_length=50)
    # As the system described itself, so that boards and pages outlive its package.
    system_title = models.CharField(max_length=200, default="")
    recipe = models.TextField(default="")
    from_paper = models.BooleanField(default=False)
    options = models.JSONField()
    departures = models.JSONField(default=list)  # from the system's full recipe, in words
    status = models.CharField(max_length=20, choices=Status, default=Status.QUEUED)
    # The run of its system that stands on the track's boards.
    current = models.BooleanField(default=False)
    chosen = models.BooleanField(default=False)  # an organizer made it the current one
    fingerprint = models.CharField(max_length=128, blank=True)
    progress = models.JSONField(default=dict)
    error = models.TextField(blank=True)
    record = models.JSONField(default=dict)
    files = models.JSONField(default=dict)  # by name: where it is stored, its size and its SHA-256
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["track", "system"], condition=models.Q(current=True), name="one_current_run"
            )
        ]

    def get_absolute_url(self) -> str:
        return reverse("baseline", args=[self.track.challenge.slug, self.pk])

    @property
    def title(self) -> str:
        departures = ", ".join(self.departures)
        return f"{self.system_title} ({departures})" if departures else self.system_title


class Shard(TrainingJob):
    """A slice of features that runs wait for. The row goes when the work is done."""

    task = "affectboard.extract"

    name = models.CharField(max_length=300, unique=True)
    runs = models.ManyToManyField(BaselineRun, related_name="shards")

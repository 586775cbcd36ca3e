from datetime import timedelta

from django.db import models
from django.urls import reverse
from django.utils import timezone

from affectboard_baselines.catalogue import SYSTEMS
from affectboard_scoring.problems import counted

from ..celery import TRAINING
from ..challenges.models import LabelVersion, Track
from ..core.models import Job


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
    options = models.JSONField()
    status = models.CharField(max_length=20, choices=Status, default=Status.QUEUED)
    current = models.BooleanField(
        default=False
    )  # the run of its system that stands on the track's boards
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
        title = SYSTEMS[self.system].title
        return f"{title} ({', '.join(self.departures)})" if self.departures else title

    @property
    def departures(self) -> list[str]:
        """How the run differs from its system's full recipe, in words."""
        # Once the run is done, its record says which options apply to its system.
        applying = self.record.get("settings") or self.options
        found = ["short recipe"] if self.options.get("short") else []
        for name in ("epochs", "seeds"):
            if (count := self.options.get(name)) and name in applying:
                found.append(counted(count, name.removesuffix("s"), name))
        if self.options.get("encoder") and "encoder" in applying:
            found.append("another encoder")
        return found

    @property
    def downloads(self) -> dict[str, dict[str, object]]:
        """What signed participants may fetch."""
        return {
            name: file
            for name, file in sorted(self.files.items())
            if name != "test.csv" and not name.startswith("explanation")
        }


class Shard(TrainingJob):
    """A slice of features that runs wait for. The row goes when the work is done."""

    task = "affectboard.extract"

    name = models.CharField(max_length=300, unique=True)
    runs = models.ManyToManyField(BaselineRun, related_name="shards")

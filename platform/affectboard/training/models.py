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

    @property
    def asked_for(self) -> str:
        """Its options, in words."""
        given = {name: value for name, value in self.options.items() if value is not False}
        return ", ".join(
            name if value is True else f"{name} {value}" for name, value in given.items()
        )

    @property
    def held_out_score(self) -> float | None:
        """A record of release 0.1.0 has it only by seed, and may have kept one for each target."""
        kept = [seed["validation"] for seed in self.record.get("seeds", []) if seed["chosen"]]
        return self.record.get("held_out", kept[0] if len(kept) == 1 else None)

    @property
    def held_out_on(self) -> str:
        """The items that its choices were judged on, in words."""
        within_training = self.record.get("chosen_by") == "cross-validation"
        return "on held-out training items" if within_training else "on validation"


class Shard(TrainingJob):
    """A slice of features that runs wait for. The row goes when the work is done."""

    task = "affectboard.extract"

    name = models.CharField(max_length=300, unique=True)
    runs = models.ManyToManyField(BaselineRun, related_name="shards")

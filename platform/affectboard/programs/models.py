from collections.abc import Collection

from django.db import models
from django.utils import timezone

from ..accounts.models import User
from ..celery import CODE, CODE_GPU
from ..challenges.models import Phase, Track
from ..participation.models import Team
from ..runtime.models import Job
from ..submissions.models import Submission
from ..transfers.models import Transfer


class Code(models.Model):
    """A team's zip. It is uploaded once, and serves for trials and for any track."""

    team = models.ForeignKey(Team, models.PROTECT, related_name="zips")
    user = models.ForeignKey(User, models.PROTECT, related_name="zips")
    transfer = models.ForeignKey(Transfer, models.PROTECT, related_name="zips")
    stored = models.CharField(max_length=300)
    size = models.PositiveBigIntegerField()
    digest = models.CharField(max_length=64)
    file_name = models.CharField(max_length=200)
    warnings = models.JSONField(default=list)
    damage = models.TextField(blank=True)  # found on unpacking it, before it saw any input
    received_at = models.DateTimeField()

    class Meta:
        ordering = ["-received_at", "-pk"]


class Run(Job):
    """A zip on one track's inputs: for a submission, or else as a trial.

    Only `reading` says what a viewer may know of a submission's run.
    """

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        PASSED = "passed"  # it wrote valid predictions
        # The rest are a submission's too.
        CRASHED = "crashed"
        OUT_OF_TIME = "out of time"
        OUT_OF_MEMORY = "out of memory"
        INVALID_OUTPUT = "invalid output"
        FAILED = "failed"

    queue = CODE
    task = "affectboard.run_code"

    code = models.ForeignKey(Code, models.CASCADE, related_name="runs")
    track = models.ForeignKey(Track, models.CASCADE, related_name="+")
    phase = models.ForeignKey(Phase, models.CASCADE, related_name="code_runs")
    submission = models.OneToOneField(
        Submission, models.CASCADE, null=True, related_name="code_run"
    )
    on_queue = models.CharField(max_length=20, default=CODE)
    bulk = models.BooleanField(default=False)  # it yields to every run that a team waits for
    turn_at = models.DateTimeField(default=timezone.now)  # when it joined the back of the line
    status = models.CharField(max_length=20, choices=Status, default=Status.QUEUED)
    split = models.CharField(max_length=50, blank=True)
    items = models.PositiveIntegerField(null=True)
    seconds = models.FloatField(null=True)
    log = models.TextField(blank=True)
    problems = models.JSONField(default=list)
    warnings = models.JSONField(default=list)
    error = models.TextField(blank=True)  # a fault of ours, for organizers only
    created_at = models.DateTimeField(default=timezone.now)

    def own_queue(self) -> str:
        return self.on_queue

    @classmethod
    def on_queues(cls, queues: Collection[str]) -> "models.QuerySet[Run]":
        """Without those that must wait for their team's other run, or a worker would spin."""
        if CODE not in queues and CODE_GPU not in queues:
            return cls._default_manager.none()
        busy = cls.under_way().values("code__team")
        return cls._default_manager.filter(on_queue__in=queues).exclude(code__team__in=busy)

    @classmethod
    def under_way(cls) -> "models.QuerySet[Run]":
        """One whose worker has died is not."""
        return cls._default_manager.filter(status=cls.Status.RUNNING, due_at__gt=timezone.now())

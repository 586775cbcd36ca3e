from collections.abc import Collection
from datetime import timedelta
from typing import ClassVar, Self

from django.db import InterfaceError, OperationalError, models
from django.utils import timezone

from ..celery import MAIL, SCORING
from .durability import without_waiting_for_the_disk
from .errors import Unavailable

# The machine that made a job may be a little ahead of the worker.
CLOCK_SLACK = timedelta(seconds=5)


class Job(models.Model):
    """Work that is done once. A lease keeps others off it, and lapses if its holder dies."""

    queue: ClassVar[str] = SCORING
    task: ClassVar[str]
    lease: ClassVar[timedelta] = timedelta(seconds=15)
    most_deaths: ClassVar[int] = 4
    # A fault that may pass postpones the job, each time for twice as long.
    passing_faults: ClassVar[tuple[type[Exception], ...]] = (
        OSError,
        Unavailable,
        OperationalError,
        InterfaceError,
    )
    most_postponements: ClassVar[int] = 20
    longest_pause: ClassVar[timedelta] = timedelta(minutes=1)

    # None when nothing is left to do.
    due_at = models.DateTimeField(null=True, default=timezone.now, db_index=True)
    # None for bulk work, which gets no message and waits for an idle worker.
    message_at = models.DateTimeField(null=True, default=timezone.now)
    tries = models.PositiveIntegerField(default=0)  # without those that were postponed

    class Meta:
        abstract = True

    def own_queue(self) -> str:
        """A model whose rows go on several queues overrides this and `on_queues`."""
        return self.queue

    @classmethod
    def on_queues(cls, queues: Collection[str]) -> "models.QuerySet[Self]":
        jobs = cls._default_manager
        return jobs.all() if cls.queue in queues else jobs.none()

    @classmethod
    def claim(cls, pk: int) -> Self | None:
        now = timezone.now()
        job = cls._default_manager.filter(pk=pk)
        taken = job.filter(due_at__lte=now + CLOCK_SLACK, tries=0) | job.filter(due_at__lte=now)
        with without_waiting_for_the_disk():
            claimed = taken.update(due_at=now + cls.lease, tries=models.F("tries") + 1)
        return job.first() if claimed else None

    def time_limit(self) -> timedelta | None:
        """After this the job counts as hung: it is given up, and its worker restarts."""
        return None

    def held(self) -> "models.QuerySet[Self]":
        """This job, unless it was finished or claimed by another meanwhile."""
        return type(self)._default_manager.filter(
            pk=self.pk, tries=self.tries, due_at__isnull=False
        )


class OutgoingMail(Job):
    queue = MAIL
    task = "affectboard.send_mail"
    lease = timedelta(minutes=2)
    passing_faults = (Exception,)
    most_postponements = 32
    longest_pause = timedelta(hours=1)

    to = models.EmailField()
    subject = models.TextField()
    body = models.TextField()
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)


class Heartbeat(models.Model):
    """When a worker last said that it serves a queue."""

    FRESH = timedelta(seconds=30)
    backed_up = False

    queue = models.CharField(max_length=20, primary_key=True)
    seen_at = models.DateTimeField()

    @classmethod
    def served_queues(cls) -> set[str]:
        return set(
            cls.objects.filter(seen_at__gte=timezone.now() - cls.FRESH).values_list(
                "queue", flat=True
            )
        )


class Worker(models.Model):
    """A worker process, as it last reported itself."""

    backed_up = False

    name = models.CharField(max_length=300, primary_key=True)
    machine = models.CharField(max_length=255)
    queues = models.JSONField()
    disk_free = models.PositiveBigIntegerField()
    seen_at = models.DateTimeField()

    @classmethod
    def alive(cls) -> "models.QuerySet[Worker]":
        return cls._default_manager.filter(seen_at__gte=timezone.now() - Heartbeat.FRESH)


class Tally(models.Model):
    """How many jobs of a kind have ended in one way, and in about the same time."""

    backed_up = False

    job = models.CharField(max_length=100)
    outcome = models.CharField(max_length=10)
    within_ms = models.PositiveIntegerField()
    jobs = models.PositiveBigIntegerField(default=0)
    seconds = models.FloatField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["job", "outcome", "within_ms"], name="one_tally")
        ]


class RateWindow(models.Model):
    """How often something has happened lately."""

    backed_up = False

    key = models.CharField(max_length=200, primary_key=True)
    count = models.PositiveIntegerField(default=0)
    ends_at = models.DateTimeField(db_index=True)

from collections.abc import Collection
from datetime import timedelta
from typing import Self

from django.db import models
from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from ..accounts.models import User
from ..celery import SCORERS, SCORING
from ..challenges.models import LabelVersion, Phase, Track, new_secret
from ..participation.models import Team
from ..runtime.models import Job


class Status(models.TextChoices):
    QUEUED = "queued"
    SCORED = "scored"
    FAILED = "failed"  # by a fault of ours, so its attempt is given back
    # How a team's code can end without a score. The attempt stays spent.
    CRASHED = "crashed"
    OUT_OF_TIME = "out of time"
    OUT_OF_MEMORY = "out of memory"
    INVALID_OUTPUT = "invalid output"


STANDING = (Status.QUEUED, Status.SCORED)  # of an entry that counts, or still may


class Submission(models.Model):
    """A prediction file from a team, from a team's code or from a baseline run.

    Its status is that of its evaluation by the labels in force.
    """

    track = models.ForeignKey(Track, models.PROTECT, related_name="submissions")
    phase = models.ForeignKey(Phase, models.PROTECT, related_name="submissions")
    team = models.ForeignKey(Team, models.PROTECT, null=True, related_name="submissions")
    run = models.ForeignKey(
        "training.BaselineRun", models.CASCADE, null=True, related_name="submissions"
    )
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="submissions")
    by_organizer = models.BooleanField(default=False)
    checked_against = models.ForeignKey(LabelVersion, models.PROTECT, related_name="+")
    stored = models.CharField(max_length=300)  # empty until a team's code has written the file
    file_name = models.CharField(max_length=200)
    size = models.PositiveBigIntegerField()
    fingerprint = models.CharField(max_length=64)  # of the parsed values
    description = models.CharField(max_length=500, blank=True)
    answers = models.JSONField(default=dict)  # to the challenge's `submission_fields`, by label
    warnings = models.JSONField(default=list)
    status = models.CharField(max_length=20, choices=Status, default=Status.QUEUED)
    run_seconds = models.PositiveIntegerField(null=True)  # of a team's code, rounded up coarsely
    run_again = models.BooleanField(default=False)  # by an organizer, which costs no attempt
    chosen = models.BooleanField(default=False)
    counted = models.BooleanField(default=False)  # it stands in the published ranking
    # In the link that verifies the score.
    proof = models.CharField(max_length=40, unique=True, default=new_secret)
    received_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(team=None, run__isnull=False) | Q(run=None, team__isnull=False),
                name="team_or_baseline",
            ),
            models.UniqueConstraint(
                fields=["team", "phase", "track"], condition=Q(chosen=True), name="one_choice"
            ),
            models.UniqueConstraint(fields=["run", "phase"], name="one_entry_per_run"),
        ]

    def get_absolute_url(self) -> str:
        return reverse("submission", args=[self.pk])

    @property
    def is_code(self) -> bool:
        """If so, its file is made from inputs that its team must not learn about."""
        return self.team_id is not None and self.phase.takes_code

    @property
    def saved_as(self) -> str:
        """The name of the prediction file. For code, `file_name` is that of the zip."""
        return f"output-{self.pk}.{self.stored[-3:]}" if self.is_code else self.file_name

    @property
    def owner(self) -> str:
        return self.run.title if self.run else str(self.team)


class Evaluation(Job):
    """One submission against one version of the labels."""

    task = "affectboard.evaluate"

    submission = models.ForeignKey(Submission, models.CASCADE, related_name="evaluations")
    labels = models.ForeignKey(LabelVersion, models.PROTECT, related_name="evaluations")
    status = models.CharField(max_length=10, choices=Status.choices[:3], default=Status.QUEUED)
    error = models.TextField(blank=True)  # for organizers only
    # It failed since the file no longer fits the track, which is no fault of the site's.
    outdated = models.BooleanField(default=False)
    # Its team could see the score when these labels were replaced.
    seen = models.BooleanField(default=False)
    finished_at = models.DateTimeField(null=True)
    own_scorer = models.BooleanField(default=False)  # the organizers', which needs a container

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["submission", "labels"], name="one_evaluation_per_version"
            )
        ]

    def time_limit(self) -> timedelta:
        # A container has its own limit: at most an hour for each part, and one for the resamples.
        return timedelta(hours=3 if self.own_scorer else 0, minutes=15)

    def own_queue(self) -> str:
        return SCORERS if self.own_scorer else SCORING

    @classmethod
    def on_queues(cls, queues: Collection[str]) -> QuerySet[Self]:
        served = [own for own, queue in ((False, SCORING), (True, SCORERS)) if queue in queues]
        return cls.objects.filter(own_scorer__in=served)


class ScorerCall(Job):
    """A question to an organizer's scorer that is about no submission, such as its trial."""

    queue = SCORERS
    task = "affectboard.call_scorer"
    passing_faults = ()  # someone is waiting
    backed_up = False

    digest = models.CharField(max_length=64, db_index=True)  # of all that is asked
    stored = models.CharField(max_length=300)  # the scorer and the request, until it is answered
    scorer = models.JSONField()
    seconds = models.FloatField()
    answer = models.TextField(blank=True)
    fault = models.TextField(blank=True)  # of ours
    created_at = models.DateTimeField(default=timezone.now)


class Score(models.Model):
    """An evaluation's result on one part of the split, unrounded. Read it only through `scores`."""

    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="scores")
    part = models.CharField(max_length=10)
    value = models.FloatField(null=True)
    # The report's JSON, in three pieces, so that ranking reads only what it ranks.
    report = models.TextField(default="")
    figures = models.TextField(default="[]")
    resamples = models.BinaryField()  # float32

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["evaluation", "part"], name="one_score_per_part")
        ]


class CheckedFile(models.Model):
    """An upload that passed the free check and waits for its sender to spend an attempt on it."""

    user = models.ForeignKey(User, models.CASCADE, related_name="checked_files")
    # None for an archive, whose sender chooses the tracks on confirming.
    track = models.ForeignKey(Track, models.CASCADE, null=True, related_name="+")
    phase = models.ForeignKey(Phase, models.CASCADE, related_name="+")
    stored = models.CharField(max_length=300)
    file_name = models.CharField(max_length=200)
    description = models.CharField(max_length=500, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

from django.db import models
from django.utils import timezone


class Backup(models.Model):
    """One run of `backup`. A restored site has none of these, and so deletes no earlier backup."""

    backed_up = False

    folder = models.TextField()
    scheduled = models.BooleanField(default=False)
    started_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)  # None unless it was written and verified
    error = models.TextField(blank=True)
    lost_files = models.PositiveIntegerField(default=0)  # by the site
    missing_files = models.PositiveIntegerField(default=0)  # in the backup too
    told = models.BooleanField(default=False)  # staff got a mail about it

    @classmethod
    def finished(cls) -> "models.QuerySet[Backup]":
        """The newest first."""
        return cls.objects.exclude(finished_at=None).order_by("-finished_at")

    @classmethod
    def last_failure(cls) -> "Backup | None":
        """Of a scheduled backup, unless a later one has worked."""
        ended = cls.objects.filter(scheduled=True).exclude(finished_at=None, error="")
        latest = ended.order_by("pk").last()
        return latest if latest and latest.error else None


class DeletedChallenge(models.Model):
    """Says that the site has not lost this challenge, so a backup that holds it may be replaced."""

    created_at = models.DateTimeField()  # the challenge's, since its id and slug may be used again

from django.db import models
from django.utils import timezone

from ..accounts.models import User
from ..challenges.models import Challenge, LabelVersion


class FolderUpload(models.Model):
    """A zipped challenge folder whose preview waits for its sender's yes."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    # None for a new one.
    challenge = models.ForeignKey(Challenge, models.CASCADE, null=True, related_name="+")
    stored = models.CharField(max_length=300)
    overwrite = models.BooleanField()
    changes = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)


class KeptFolder(models.Model):
    """What a version of the labels was made from, except the media that its downloads hold.

    A version has one for each folder that gave the same data. Its tables are never served.
    """

    labels = models.ForeignKey(LabelVersion, models.CASCADE, related_name="folders")
    stored = models.CharField(max_length=300)  # a zip
    size = models.PositiveBigIntegerField()
    sha256 = models.CharField(max_length=64)
    tables = models.JSONField()  # their paths

    class Meta:
        ordering = ["-pk"]

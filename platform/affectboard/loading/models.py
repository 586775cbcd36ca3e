from django.db import models
from django.utils import timezone

from ..accounts.models import User
from ..challenges.models import Challenge


class FolderUpload(models.Model):
    """A zipped challenge folder whose preview waits for its sender's yes."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    # None for a new one.
    challenge = models.ForeignKey(Challenge, models.CASCADE, null=True, related_name="+")
    stored = models.CharField(max_length=300)
    overwrite = models.BooleanField()
    changes = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)

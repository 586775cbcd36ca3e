from datetime import datetime, timedelta
from typing import IO

from django.db import models
from django.utils import timezone

from ..accounts.models import User
from ..challenges.models import Challenge
from ..runtime import joined, storage
from ..runtime.sizes import PART

_TIME_TO_HAND_IN = timedelta(minutes=2)


class Transfer(models.Model):
    """One person's upload of one file. It lasts for as long as any other row points to it."""

    user = models.ForeignKey(User, models.CASCADE, related_name="transfers")
    challenge = models.ForeignKey(Challenge, models.CASCADE, null=True, related_name="+")
    purpose = models.CharField(max_length=30)
    name = models.CharField(max_length=200)
    size = models.PositiveBigIntegerField()
    fingerprint = models.CharField(max_length=100)  # by which its sender knows it again
    folder = models.CharField(max_length=200)
    # The SHA-256 of its parts' SHA-256s, which takes no reading. Empty until it is finished.
    digest = models.CharField(max_length=64)
    last_byte_at = models.DateTimeField(default=timezone.now)
    touched_at = models.DateTimeField(default=timezone.now)

    @property
    def stored(self) -> str:
        return self.folder + joined.SUFFIX

    @property
    def part_count(self) -> int:
        return -(-self.size // PART)

    def part_size(self, number: int) -> int:
        return min(PART, self.size - number * PART)

    def part_name(self, number: int, sha256: str) -> str:
        return f"{self.folder}/{number}-{sha256}"

    def open(self) -> IO[bytes]:
        return storage.open_seekable(self.stored)

    def arrived_at(self, handed_in_at: datetime) -> datetime:
        """The time to hold against a deadline. A file that was held back counts from its use."""
        held_back = handed_in_at - self.last_byte_at > _TIME_TO_HAND_IN
        return handed_in_at if held_back else self.last_byte_at


class Part(models.Model):
    transfer = models.ForeignKey(Transfer, models.CASCADE, related_name="parts")
    number = models.PositiveIntegerField()
    sha256 = models.CharField(max_length=64)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["transfer", "number"], name="one_part")]

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils.text import slugify

from ..accounts.models import User
from ..participation.models import Team


class Paper(models.Model):
    """One PDF that a team has handed in. Those that it replaced stay, as a record."""

    team = models.ForeignKey(Team, models.PROTECT, related_name="papers")
    user = models.ForeignKey(User, models.PROTECT, related_name="papers")
    current = models.BooleanField(default=True)
    title = models.CharField(max_length=300)
    answers = models.JSONField(default=dict)  # to the challenge's `team_fields`, by label
    stored = models.CharField(max_length=300)
    size = models.PositiveBigIntegerField()
    sha256 = models.CharField(max_length=64)
    received_at = models.DateTimeField()  # the end of the upload

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["team"], condition=Q(current=True), name="one_current_paper"
            )
        ]

    def get_absolute_url(self) -> str:
        return reverse("paper_file", args=[self.pk])

    @property
    def file_name(self) -> str:
        """Teams call theirs paper.pdf, which is of no use in an organizer's folder."""
        return f"{self.pk}-{slugify(self.team.name, allow_unicode=True) or 'paper'}.pdf"

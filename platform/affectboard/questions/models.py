from django.db import models
from django.urls import reverse
from django.utils import timezone

from ..accounts.models import User
from ..challenges.models import Challenge


class Question(models.Model):
    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="questions")
    author = models.ForeignKey(User, models.PROTECT, related_name="questions")
    by_organizer = models.BooleanField(default=False)
    title = models.CharField(max_length=200)
    text = models.TextField()
    private = models.BooleanField(default=False)  # for its author and the organizers alone
    pinned = models.BooleanField(default=False)
    hidden = models.BooleanField(default=False)
    answered = models.BooleanField(default=False)  # an organizer has written since its author did
    created_at = models.DateTimeField(default=timezone.now)
    active_at = models.DateTimeField(default=timezone.now)  # of the newest reply

    class Meta:
        ordering = ["-pinned", "-active_at", "-pk"]

    def get_absolute_url(self) -> str:
        return reverse("question", args=[self.challenge.slug, self.pk])


class Reply(models.Model):
    question = models.ForeignKey(Question, models.CASCADE, related_name="replies")
    author = models.ForeignKey(User, models.PROTECT, related_name="replies")
    by_organizer = models.BooleanField(default=False)
    text = models.TextField()
    hidden = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]


class MailChoice(models.Model):
    """Which of a challenge's mail a person wants. Without a row, they get it all."""

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="mail_choices")
    user = models.ForeignKey(User, models.CASCADE, related_name="mail_choices")
    questions = models.BooleanField(default=True)
    announcements = models.BooleanField(default=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["challenge", "user"], name="one_mail_choice_per_person")
        ]

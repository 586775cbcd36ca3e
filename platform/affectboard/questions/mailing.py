"""Mail about questions and announcements, which each person can turn off."""

from django.db.models import QuerySet
from django.urls import reverse

from ..accounts.models import User
from ..challenges.changes import notify
from ..challenges.models import Challenge
from ..runtime.mail import absolute_url
from .models import MailChoice

QUESTIONS, ANNOUNCEMENTS = TOPICS = ("questions", "announcements")


def choices_of(user: User, challenge: Challenge) -> dict[str, bool]:
    stored = challenge.mail_choices.filter(user=user).first() or MailChoice()
    return {topic: getattr(stored, topic) for topic in TOPICS}


def choose(user: User, challenge: Challenge, **wanted: bool) -> None:
    challenge.mail_choices.update_or_create(user=user, defaults=wanted)


def mail(
    challenge: Challenge,
    topic: str,
    people: QuerySet[User],
    subject: str,
    text: str,
    path: str = "",
) -> int:
    """Write to those of them who want mail on the topic, and return how many they are."""
    declined = challenge.mail_choices.filter(**{topic: False}).values("user")
    recipients = list(people.filter(is_active=True).exclude(pk__in=declined))
    link = absolute_url(reverse("mail_choices", args=[challenge.slug]))
    footer = f"To get no more mail about {topic}: {link}"
    notify(challenge, recipients, subject, text, path, footer)
    return len(recipients)

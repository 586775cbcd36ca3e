"""Announcements. Everyone can read each one; its mail can go to one track's teams alone."""

from django.db.models import QuerySet
from django.utils import timezone

from ..accounts.models import User
from ..challenges.access import find_track
from ..challenges.changes import locked, log
from ..challenges.models import Announcement, Challenge
from ..participation.licences import signers
from ..participation.models import Membership
from ..participation.organizers import MAILINGS
from ..runtime.errors import Conflict
from ..runtime.text import clean_line
from . import mailing


def announce(
    organizer: User, challenge: Challenge, title: str, text: str, mail: bool, track: str = ""
) -> int:
    """Returns how many people are mailed."""
    MAILINGS.spend(organizer.pk)
    with locked(challenge):
        announcement = challenge.announcements.create(
            title=clean_line(title, "title"),
            text=text,
            track=find_track(challenge, track) if track else None,
        )
        log(challenge, organizer, "announced", announcement.title)
        return _mail(announcement, announcement.title) if mail else 0


def find_announcement(challenge: Challenge, pk: int) -> Announcement:
    announcement = challenge.announcements.filter(pk=pk).first()
    if announcement is None:
        raise Conflict("That announcement has been withdrawn.")
    return announcement


def edit_announcement(
    organizer: User,
    challenge: Challenge,
    pk: int,
    mail: bool,
    title: str | None = None,
    text: str | None = None,
    track: str | None = None,
) -> int:
    """Change what is given. Returns how many people are mailed."""
    MAILINGS.spend(organizer.pk)
    with locked(challenge):
        announcement = find_announcement(challenge, pk)
        changed = (title, text, track) != (None, None, None)
        if title is not None:
            announcement.title = clean_line(title, "title")
        if text is not None:
            announcement.text = text
        if track is not None:
            announcement.track = find_track(challenge, track) if track else None
        if changed:
            announcement.edited_at = timezone.now()
            announcement.save()
            log(challenge, organizer, "edited an announcement", announcement.title)
        subject = f"Updated: {announcement.title}" if announcement.edited_at else announcement.title
        return _mail(announcement, subject) if mail else 0


def withdraw_announcement(organizer: User, challenge: Challenge, pk: int) -> None:
    with locked(challenge):
        announcement = find_announcement(challenge, pk)
        log(challenge, organizer, "withdrew an announcement", announcement.title)
        announcement.delete()


def _audience(announcement: Announcement) -> QuerySet[User]:
    """A track's teams are those that have sent it a file, in any phase."""
    people = signers(announcement.challenge)
    if announcement.track is None:
        return people
    teams = announcement.track.submissions.values("team")
    members = Membership.objects.filter(team__in=teams, left_at=None)
    return people.filter(pk__in=members.values("user"))


def _mail(announcement: Announcement, subject: str) -> int:
    return mailing.mail(
        announcement.challenge,
        mailing.ANNOUNCEMENTS,
        _audience(announcement),
        subject,
        announcement.text,
    )

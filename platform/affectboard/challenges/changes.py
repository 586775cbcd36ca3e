"""Change a challenge safely: under its lock, in its log, and leaving no cached page behind."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from django.db import connection, transaction
from django.db.models import F
from django.dispatch import Signal

from ..accounts.models import User
from ..runtime.mail import absolute_url, queue_mail
from .models import Challenge, LogEntry

# Sent with `challenge`, and with `phase_id` and `track_id` if only one board is touched.
boards_changed = Signal()


@contextmanager
def locked(challenge: Challenge, shared: bool = False) -> Iterator[None]:
    """A transaction in which the challenge's rules, labels and teams hold still.

    Uploads and scoring share the lock; what changes rules or teams holds it alone. SQLite needs
    none, since it runs one writing transaction at a time.
    """
    with transaction.atomic():
        if connection.vendor == "postgresql":
            function = "pg_advisory_xact_lock_shared" if shared else "pg_advisory_xact_lock"
            with connection.cursor() as cursor:
                cursor.execute(f"SELECT {function}(%s)", [challenge.pk])
        challenge.refresh_from_db()
        yield
        if not shared:
            expire_pages(challenge.pk)


def expire_pages(challenge_id: int) -> None:
    Challenge.objects.filter(pk=challenge_id).update(revision=F("revision") + 1)


def log(
    challenge: Challenge,
    actor: User | None,
    action: str,
    detail: str = "",
    subject: User | None = None,
) -> None:
    LogEntry.objects.create(
        challenge=challenge, actor=actor, action=action, detail=detail, subject=subject
    )


def notify(
    challenge: Challenge, people: Iterable[User], subject: str, text: str, path: str = ""
) -> None:
    body = f"{text}\n\n{absolute_url(path or challenge.get_absolute_url())}\n"
    queue_mail((person.mailbox for person in people), f"[{challenge.title}] {subject}", body)

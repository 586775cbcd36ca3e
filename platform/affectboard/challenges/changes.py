"""Change a challenge safely: under its lock, in its log, and leaving no cached page behind."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from functools import cache

from django.db import connection, transaction
from django.db.models import F
from django.dispatch import Signal

from ..accounts.models import User
from ..runtime.mail import absolute_url, queue_each
from ..runtime.text import utc_text
from .models import Challenge, LogEntry

# Sent with `challenge`, and with `phase_id` and `track_id` if only one board is touched.
boards_changed = Signal()
_LONGEST_IN_LOG = 320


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


def address_hint(email: str) -> str:
    """For the log, which keeps a line for good and so must not hold a whole address."""
    name, _, domain = email.rpartition("@")
    return f"{name[: min(2, len(name) // 2)]}…@{domain}"


def what_changed(before: Mapping[str, object], after: Mapping[str, object]) -> str:
    """For the log: each value of `after` that differs, with what it was."""
    return "; ".join(
        f"{name.replace('_', ' ')} from {_in_words(before[name])} to {_in_words(value)}"
        for name, value in after.items()
        if value != before[name]
    )


def _in_words(value: object) -> str:
    if value in (None, "", []):
        return "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, datetime):
        return utc_text(value)
    if isinstance(value, list):
        return ", ".join(map(_in_words, value))
    if isinstance(value, str):
        short = len(value) <= _LONGEST_IN_LOG
        return f"“{value}”" if short else f"a text of {len(value):,} characters"
    return str(value)


def notify(
    challenge: Challenge,
    people: Iterable[User],
    subject: str,
    text: str,
    path: str = "",
    footer: str = "",
) -> None:
    notify_addresses(challenge, (person.mailbox for person in people), subject, text, path, footer)


def notify_addresses(
    challenge: Challenge,
    addresses: Iterable[str],
    subject: str,
    text: str,
    path: str = "",
    footer: str = "",
) -> None:
    notify_each(challenge, subject, dict.fromkeys(addresses, text), path, footer)


def notify_each(
    challenge: Challenge,
    subject: str,
    text_by_address: Mapping[str, str],
    path: str = "",
    footer: str = "",
) -> None:
    """The mail ends with a link, for those who can open it."""
    link = absolute_url(path or challenge.get_absolute_url())
    organizers = set(
        challenge.organizers.values_list("email", flat=True) if challenge.draft else ()
    )

    @cache  # a long text to thousands of people is held once
    def body(text: str, outsider: bool) -> str:
        ending = ["The challenge is not open yet."] if outsider else [link, footer]
        return "\n\n".join(filter(None, [text, *ending])) + "\n"

    bodies = {
        address: body(text, challenge.draft and address not in organizers)
        for address, text in text_by_address.items()
    }
    queue_each(f"[{challenge.title}] {subject}", bodies)

"""Delete a challenge that nobody has used, so that a new one with its slug inherits nothing."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

from django.core.files.storage import default_storage
from django.db import DEFAULT_DB_ALIAS
from django.db.models import Model, ProtectedError
from django.db.models.deletion import Collector
from django.template.defaultfilters import pluralize
from django.utils import timezone
from django.utils.text import get_text_list

from ..accounts.models import ApiToken, User
from ..backups.models import DeletedChallenge
from ..challenges.changes import locked
from ..challenges.models import Challenge
from ..papers.models import Paper
from ..participation.models import Mailbox, Signature
from ..runtime import staging, storage
from ..runtime.errors import Conflict, Invalid, Missing, Unavailable
from ..submissions.models import Submission
from ..training.models import BaselineRun

logger = logging.getLogger(__name__)
# It can be no slug. An empty `vouched_for` would say that the address was proved by mail.
_A_DELETED_CHALLENGE = "(a deleted challenge)"


def obstacles(challenge: Challenge) -> list[str]:
    """Why it cannot be deleted, in sentences. Even a draft may have been open."""
    signatures = Signature.objects.filter(licence__challenge=challenge)
    if challenge.draft:  # its roster is the organizers' own preparation
        signatures = signatures.exclude(method=Signature.Method.PAPER)
    uses = {
        "signed the licence": signatures,
        "downloaded its files": challenge.downloads.all(),
        "submitted": Submission.objects.filter(phase__challenge=challenge).exclude(user=None),
        "handed in a paper": Paper.objects.filter(team__challenge=challenge),
    }
    counted: list[str] = []
    for what, rows in uses.items():
        others = rows.exclude(user__in=challenge.organizers.all())
        if count := others.order_by().values("user").distinct().count():
            people = pluralize(count, "person has,people have")
            counted.append(f"{count:,} {people} {what}")
    found = [f"Apart from its organizers, {get_text_list(counted, 'and')}."] if counted else []
    at_work = BaselineRun.objects.filter(
        track__challenge=challenge, status=BaselineRun.Status.TRAINING, due_at__gt=timezone.now()
    )
    if at_work.exists():  # it may be storing its files
        found.append("A baseline is being trained. Stop it in the console, or let it finish.")
    return found


def require_unused(challenge: Challenge) -> None:
    if found := obstacles(challenge):
        raise Conflict(" ".join(["It cannot be deleted.", *found]))


def require_slug(challenge: Challenge, typed_slug: str) -> None:
    if typed_slug.strip() != challenge.slug:
        raise Invalid(f"That is not its slug, so nothing was deleted. Type {challenge.slug}.")


def delete_challenge(actor: User | None, challenge: Challenge, typed_slug: str) -> str:
    """Returns in words what happened."""
    slug = challenge.slug
    require_slug(challenge, typed_slug)
    try:
        with locked(challenge):
            require_unused(challenge)
            rows = _Rows(using=DEFAULT_DB_ALIAS)
            rows.gather([challenge])
            names = {*_files_under(slug), *_waiting_files(rows)}
            DeletedChallenge.objects.create(created_at=challenge.created_at)
            rows.delete()
            _forget_slug(slug)
    except Challenge.DoesNotExist:
        raise Missing(f"The challenge {slug} is deleted already.") from None
    # Its own log is gone with it.
    logger.warning(
        "%s deleted the challenge %s", f"User {actor.pk}" if actor else "A command", slug
    )
    staging.forget(slug)
    said = f"“{challenge.title}” is deleted, and the slug {slug} is free."
    if left := [name for name in names if not storage.discard(name)]:
        return f"{said} The storage kept {len(left):,} of its files. The site's log names them."
    return said


class _Rows(Collector):
    """All that leads to a row by foreign keys, even by those that protect it."""

    def can_fast_delete(self, *_: Any, **__: Any) -> bool:
        return False  # Django would put these off, and forget them at a protected row

    def gather(self, rows: list[Model]) -> None:
        try:
            self.collect(rows)
        except ProtectedError as error:  # raised once all the rest is collected
            by_model = defaultdict(list)
            for row in error.protected_objects:
                by_model[type(row)].append(row)
            for protecting in by_model.values():
                self.gather(protecting)


def _files_under(slug: str) -> list[str]:
    """Each lasting file lies in KIND/SLUG/, so none is shared with another challenge.

    Listing also finds those that no row names any more, such as a replaced picture.
    """
    names: list[str] = []
    try:
        for kind in default_storage.listdir("")[0]:
            if f"{kind}/" not in storage.PASSING:
                with suppress(FileNotFoundError):
                    names += storage.lasting_names(default_storage, f"{kind}/{slug}/")
    except OSError as error:
        raise Unavailable("The storage does not answer, so nothing was deleted.") from error
    return names


def _waiting_files(rows: Collector) -> Iterator[str]:
    for row in chain(*rows.data.values()):
        name = getattr(row, "stored", "")
        if name.startswith(storage.WAITING):
            yield name


def _forget_slug(slug: str) -> None:
    """The columns that name a challenge without a foreign key."""
    ApiToken.objects.filter(scope=slug).delete()
    Mailbox.objects.filter(only_in=slug).delete()
    User.objects.filter(came_for=slug).update(came_for="")
    User.objects.filter(vouched_for=slug).update(vouched_for=_A_DELETED_CHALLENGE)

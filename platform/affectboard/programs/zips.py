"""Take a team's zip, for free, and keep it within the team's quota."""

from datetime import datetime, timedelta
from typing import Any, NamedTuple, cast

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet, Sum
from django.dispatch import receiver
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.template.defaultfilters import filesizeformat
from django.utils import timezone

from affectboard_scoring.programs.package import check_zip

from ..accounts.models import User
from ..challenges.access import is_organizer
from ..challenges.changes import locked
from ..challenges.models import Challenge
from ..participation.ledger import Ledger
from ..participation.models import Team
from ..participation.teams import require_team, team_of
from ..runtime.errors import Conflict, Denied, TooLarge, Unavailable
from ..runtime.sweeps import tidying
from ..submissions.intake import entitled_team, locked_team, turn_of
from ..transfers.models import Transfer
from ..transfers.purposes import About, Purpose
from .models import Code, Run

MOST_SPARE = 10
SPARE_KEPT_FOR = timedelta(days=30)


class Usage(NamedTuple):
    used: int
    quota: int
    largest: int


class Received(NamedTuple):
    code: Code
    new: bool


def usage(team: Team) -> Usage:
    used = team.zips.aggregate(total=Sum("size", default=0))["total"]
    return Usage(used, int(settings.TEAM_CODE_GB * (1 << 30)), CODE_ZIP.most_mb * 1_000_000)


def _giving_way(team: Team) -> QuerySet[Code]:
    """The zips that are deleted when one more comes."""
    oldest = spare(team.zips.all()).values_list("pk", flat=True)[MOST_SPARE - 1 :]
    return team.zips.filter(pk__in=list(oldest))


def _require_room(team: Team, size: int) -> None:
    used, quota, _ = usage(team)
    if used - sum(code.size for code in _giving_way(team)) + size > quota:
        raise TooLarge(
            f"Your team's zips take {filesizeformat(used)} of {filesizeformat(quota)}, so this "
            "one does not fit. Delete those that no submission uses, or ask the organizers to "
            "have the site's operator raise AFFECTBOARD_TEAM_CODE_GB."
        )


def require_use(team: Team, at: datetime) -> None:
    """A team may get ready before a phase opens."""
    phases = [phase for phase in team.challenge.phases.all() if phase.takes_code]
    if not phases:
        raise Conflict("No phase of this challenge takes code. Send a prediction file.")
    extensions = Ledger(team).extensions
    if all(one.state(at, extensions.get(one.pk)) in ("closed", "published") for one in phases):
        raise Denied("Every phase that takes code is closed.")


def _may_upload(user: User, challenge: Challenge | None, about: About, size: int) -> None:
    """What would be refused after an hour's upload is refused before it."""
    if challenge is None:
        raise Conflict("Code is sent to a challenge.")
    team = entitled_team(user, challenge)
    # A file that was posted whole may have waited a moment since its last byte; see `receive`.
    require_use(team, timezone.now() - timedelta(minutes=1))
    if not team.zips.filter(size=size).exists():  # the same zip again takes no room
        _require_room(team, size)


CODE_ZIP = Purpose("code", _may_upload)


def receive(user: User, transfer: Transfer, handed_in_at: datetime) -> Received:
    """Raises `Refusal` for a zip that could not run. Only its directory is read."""
    challenge = cast(Challenge, transfer.challenge)
    at = transfer.arrived_at(handed_in_at)
    require_use(entitled_team(user, challenge), at)
    try:
        with turn_of(user), transfer.open() as file:
            contents = check_zip(file)
    except OSError as error:
        raise Unavailable("The site cannot read the zip just now. Try again.") from error
    with locked(challenge, shared=True):
        team = locked_team(entitled_team(user, challenge))
        if earlier := team.zips.filter(digest=transfer.digest, damage="").first():
            earlier.received_at = max(earlier.received_at, at)
            earlier.save(update_fields=["received_at"])
            return Received(earlier, False)
        _require_room(team, transfer.size)
        _giving_way(team).delete()
        code = team.zips.create(
            user=user,
            transfer=transfer,
            stored=transfer.stored,
            size=transfer.size,
            digest=transfer.digest,
            file_name=transfer.name,
            warnings=[str(warning) for warning in contents.warnings],
            received_at=at,
        )
    return Received(code, True)


def own_code(user: User, challenge: Challenge, pk: int) -> Code:
    return get_object_or_404(require_team(user, challenge).zips, pk=pk)


def readable_code(user: User, challenge: Challenge, pk: int) -> Code:
    """For its team and the organizers."""
    code = get_object_or_404(Code, pk=pk, team__challenge=challenge)
    if code.team != team_of(user, challenge) and not is_organizer(user, challenge):
        raise Http404
    return code


def spare(zips: QuerySet[Code]) -> QuerySet[Code]:
    """Those that no submission uses, and that are not being tried."""
    needing = Run.objects.filter(Q(submission__isnull=False) | Q(due_at__isnull=False))
    return zips.exclude(Exists(needing.filter(code=OuterRef("pk"))))


@transaction.atomic
def delete(code: Code) -> None:
    """Its file goes with its transfer, which is tidied away."""
    locked_team(code.team)
    same = Code.objects.filter(pk=code.pk)
    if same.exists() and not spare(same).exists():
        raise Conflict("A submission or a trial uses this zip, so it stays.")
    same.delete()


@receiver(tidying)
def _delete_forgotten(**_: Any) -> None:
    long_ago = timezone.now() - SPARE_KEPT_FOR
    old = Code.objects.filter(received_at__lt=long_ago).exclude(runs__created_at__gte=long_ago)
    for code in spare(old).select_related("team"):
        delete(code)

"""A team's attempts: those spent, those left, and those that follow a person to a new team."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from django.db.models import prefetch_related_objects
from django.utils import timezone

from ..accounts.models import User
from ..challenges.models import Challenge, Phase, Track
from ..runtime.errors import CapReached, Denied
from ..runtime.text import utc_text
from .identity import same_person
from .models import Attempt, Membership, Ruling, Team


@dataclass(frozen=True)
class Balance:
    used: int
    cap: int | None
    used_today: int
    daily_cap: int | None

    @property
    def left(self) -> int | None:
        return None if self.cap is None else max(self.cap - self.used, 0)

    @property
    def left_today(self) -> int | None:
        return None if self.daily_cap is None else max(self.daily_cap - self.used_today, 0)

    @property
    def in_words(self) -> str:
        text = "Unlimited attempts"
        if self.cap is not None:
            text = f"{self.left} of {self.cap} {'attempt' if self.cap == 1 else 'attempts'} left"
        if self.daily_cap:
            text += f", {self.left_today} of {self.daily_cap} today"
        return text


@dataclass(frozen=True)
class Line:
    at: datetime
    what: str
    change: int  # in attempts left
    phase: str | None = None
    track: str | None = None
    submission: int | None = None
    reason: str = ""


class Ledger:
    """A team's attempts and rulings, read once."""

    def __init__(self, team: Team) -> None:
        self.team = team
        self.attempts = list(team.attempts.order_by("pk"))
        self.rulings = list(team.rulings.order_by("pk"))
        prefetch_related_objects(self.rulings, "phase", "track")  # most teams have none
        withdrawn = {ruling.withdraws_id for ruling in self.rulings}
        self.grants = [
            ruling
            for ruling in self.rulings
            if ruling.kind in Ruling.GRANTS and ruling.pk not in withdrawn
        ]

    def balance(self, phase: Phase, track: Track, at: datetime | None = None) -> Balance:
        together = phase.cap_scope == Phase.CapScope.CHALLENGE
        spent = [
            attempt.spent_at.astimezone(UTC).date()
            for attempt in self.attempts
            if attempt.phase_id == phase.pk
            and not attempt.returned_at
            and (together or attempt.track_id == track.pk)
        ]
        extra = sum(
            ruling.attempts
            for ruling in self.grants
            if ruling.phase_id == phase.pk and (together or ruling.track_id in (None, track.pk))
        )
        today = spent.count((at or timezone.now()).astimezone(UTC).date())
        return Balance(
            len(spent), None if phase.cap is None else phase.cap + extra, today, phase.daily_cap
        )

    @property
    def extensions(self) -> dict[int, datetime]:
        """Deadlines that are later than their phase's own, by its id. The newest grant holds."""
        newest = {grant.phase: grant.closes for grant in self.grants if grant.closes}
        return {
            phase.pk: closes
            for phase, closes in newest.items()
            if phase and phase.closes and closes > phase.closes
        }

    def deadline(self, phase: Phase) -> datetime | None:
        return phase.closes and max(phase.closes, self.extensions.get(phase.pk, phase.closes))

    @property
    def paper_deadline(self) -> datetime | None:
        """The challenge's, or the newest one granted if that is later."""
        common = self.team.challenge.paper_deadline
        own = [one.closes for one in self.grants if one.kind == Ruling.Kind.PAPER_DEADLINE]
        return common and max(filter(None, [common, *own[-1:]]))

    def require_open(self, phase: Phase, at: datetime) -> None:
        state = phase.state(at, self.extensions.get(phase.pk))
        deadline = self.deadline(phase)
        if phase.awaits_results:
            raise Denied(
                f"The phase “{phase.title}” opens once the challenge's results are published."
            )
        if state == "upcoming" and phase.opens:
            raise Denied(f"The phase “{phase.title}” opens at {utc_text(phase.opens)}.")
        if state == "closed" and deadline:
            raise Denied(f"The phase “{phase.title}” closed at {utc_text(deadline)}.")
        if state == "published":
            raise Denied(f"The phase “{phase.title}” is closed, and its results are published.")

    def require_attempt(self, phase: Phase, track: Track, at: datetime) -> None:
        balance = self.balance(phase, track, at)
        where = (
            "across the tracks" if phase.cap_scope == Phase.CapScope.CHALLENGE else "on this track"
        )
        if balance.left == 0:
            raise CapReached(f"Your team has used all {balance.cap} of its attempts {where}.")
        if balance.left_today == 0:
            raise CapReached(
                f"Your team has reached today's cap of {balance.daily_cap} {where}. "
                "It resets at 00:00 UTC."
            )

    def spend(self, phase: Phase, track: Track, submission_id: int, at: datetime) -> None:
        self.require_attempt(phase, track, at)
        self._charge(Attempt(phase=phase, track=track, submission_id=submission_id, spent_at=at))

    def _charge(self, attempt: Attempt) -> None:
        attempt.team = self.team
        attempt.number = 1 + max(
            (a.number for a in self.attempts if a.phase_id == attempt.phase_id), default=0
        )
        attempt.save()
        self.attempts.append(attempt)

    def take_on(self, attempts: Iterable[Attempt]) -> list[Attempt]:
        """Charge other teams' attempts to this one, each submission once.

        Returns those that are new here.
        """
        charged = {attempt.submission_id for attempt in self.attempts if not attempt.returned_at}
        before = len(self.attempts)
        for old in attempts:
            if old.submission_id not in charged and not old.returned_at:
                charged.add(old.submission_id)
                place = {
                    "phase_id": old.phase_id,
                    "track_id": old.track_id,
                    "submission_id": old.submission_id,
                }
                self._charge(Attempt(**place, spent_at=old.spent_at, carried_from_id=old.team_id))
        return self.attempts[before:]

    def require_within_caps(self, added: list[Attempt], action: str) -> None:
        one_per_board = {(attempt.phase_id, attempt.track_id): attempt for attempt in added}
        for attempt in one_per_board.values():
            balance = self.balance(attempt.phase, attempt.track)
            if (
                not attempt.phase.published_at
                and balance.cap is not None
                and balance.used > balance.cap
            ):
                raise CapReached(
                    f"{action} would put the team at {balance.used} attempts of {balance.cap} on "
                    f"“{attempt.track.title}” in the phase “{attempt.phase.title}”."
                )

    def lines(self) -> list[Line]:
        """The history that the team and the organizers both read, newest first."""
        challenge = self.team.challenge
        phases: dict[int | None, str] = dict(challenge.phases.values_list("pk", "slug"))
        tracks: dict[int | None, str] = dict(challenge.tracks.values_list("pk", "slug"))
        own = set(self.team.submissions.values_list("pk", flat=True))
        lines = []
        for attempt in self.attempts:
            submission = attempt.submission_id if attempt.submission_id in own else None
            where = (phases[attempt.phase_id], tracks[attempt.track_id], submission)
            lines.append(
                Line(
                    attempt.spent_at,
                    "Carried from an earlier team" if attempt.carried_from_id else "Spent",
                    -1,
                    *where,
                )
            )
            if attempt.returned_at:
                lines.append(
                    Line(
                        attempt.returned_at,
                        "Given back",
                        1,
                        *where,
                        "The site could not score the file.",
                    )
                )
        for ruling in self.rulings:
            place = (phases.get(ruling.phase_id), tracks.get(ruling.track_id))
            change = -ruling.attempts if ruling.withdraws_id else ruling.attempts
            lines.append(Line(ruling.at, describe(ruling), change, *place, reason=ruling.reason))
        return sorted(lines, key=lambda line: line.at, reverse=True)


def describe(ruling: Ruling) -> str:
    if ruling.closes and not ruling.phase_id:
        what = "Withdrew the paper's extension" if ruling.withdraws_id else "Paper deadline moved"
        return f"{what} to {utc_text(ruling.closes)}"
    if ruling.closes:
        what = "Withdrew the extension" if ruling.withdraws_id else "Deadline moved"
        return f"{what} to {utc_text(ruling.closes)}"
    if ruling.attempts:
        plural = "s" if ruling.attempts > 1 else ""
        what = "Withdrew" if ruling.withdraws_id else "Granted"
        return f"{what} {ruling.attempts} extra attempt{plural}"
    return ruling.kind.capitalize()


def carried_by(user: User, challenge: Challenge) -> list[Attempt]:
    """What the person's earlier teams had spent by the time the person left them."""
    earlier = Membership.objects.filter(
        same_person(challenge, user), challenge=challenge, last_attempt_id__isnull=False
    )
    carried: list[Attempt] = []
    for membership in earlier.order_by("pk"):
        spent = Attempt.objects.filter(team_id=membership.team_id)
        carried += spent.filter(pk__lte=membership.last_attempt_id).order_by("pk")
    return carried


def give_back(submission_id: int) -> None:
    Attempt.objects.filter(submission_id=submission_id, returned_at=None).update(
        returned_at=timezone.now()
    )

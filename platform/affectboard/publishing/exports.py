"""An organizer's tables, as CSV."""

from collections.abc import Callable, Iterator
from typing import Any

from ..challenges.models import Challenge
from ..challenges.visibility import visibility_of
from ..leaderboards.reading import board_for
from ..participation.models import Attempt, Membership, Ruling, Signature
from ..submissions.models import Submission
from ..submissions.scores import scores_for

Rows = Iterator[list[Any]]


def _signatures(challenge: Challenge) -> Rows:
    yield [
        "email",
        "name",
        "affiliation",
        "licence_version",
        "method",
        "status",
        "reason",
        "signed_at",
        "newest",
    ]
    for s in (
        Signature.objects.filter(licence__challenge=challenge)
        .select_related("user", "licence")
        .order_by("pk")
    ):
        yield [
            s.user.mailbox,
            s.name,
            s.affiliation,
            s.licence.number,
            s.method,
            s.status,
            s.reason,
            s.signed_at,
            s.newest,
        ]


def _teams(challenge: Challenge) -> Rows:
    yield [
        "team",
        "email",
        "name",
        "captain",
        "joined_at",
        "left_at",
        "disqualified_at",
        "method",
        "paper",
        "code",
    ]
    for m in (
        Membership.objects.filter(challenge=challenge)
        .select_related("user", "team")
        .order_by("team", "pk")
    ):
        team, captain = m.team, m.team.captain_id == m.user_id and not m.left_at
        about = [team.disqualified_at, team.method, team.paper_url, team.code_url]
        yield [team.name, m.user.mailbox, m.user.name, captain, m.joined_at, m.left_at, *about]


def _submissions(challenge: Challenge) -> Rows:
    yield [
        "id",
        "phase",
        "track",
        "team",
        "system",
        "email",
        "received_at",
        "status",
        "score",
        "low",
        "high",
        "private_score",
        "description",
    ]
    found = Submission.objects.filter(phase__challenge=challenge).select_related(
        "track", "team", "user", "run"
    )
    submissions = list(
        found.defer("run__record", "run__files").prefetch_related("phase__challenge").order_by("pk")
    )
    for first in range(0, len(submissions), 5_000):
        scores = scores_for(submissions[first : first + 5_000], organizer=True)
        for s in submissions[first : first + 5_000]:
            parts = {score.part: score.report for score in scores[s.pk]}
            public, private = parts.get("public"), parts.get("private")
            values = [
                public and public.score,
                *((public and public.interval) or (None, None)),
                private and private.score,
            ]
            owner = [s.team and s.team.name, s.run and s.run.system, s.user and s.user.mailbox]
            yield [
                s.pk,
                s.phase.slug,
                s.track.slug,
                *owner,
                s.received_at,
                s.status,
                *values,
                s.description,
            ]


def _leaderboards(challenge: Challenge) -> Rows:
    yield [
        "phase",
        "track",
        "board",
        "rank",
        "name",
        "system",
        "score",
        "low",
        "high",
        "beats_baseline",
        "submission",
    ]
    for phase in challenge.phases.all():
        for track in challenge.tracks.all():
            for board in filter(
                None,
                (board_for(phase, track, True, name) for name in visibility_of(phase, True).boards),
            ):
                for e in board.entries:
                    score = [e.score, *(e.interval or [None, None]), e.beats_baseline]
                    yield [
                        phase.slug,
                        track.slug,
                        board.name,
                        e.rank,
                        e.name,
                        e.system,
                        *score,
                        e.submission,
                    ]


def _attempts(challenge: Challenge) -> Rows:
    yield ["team", "phase", "track", "submission", "spent_at", "returned_at", "carried_from"]
    fields = (
        "team__name",
        "phase__slug",
        "track__slug",
        "submission",
        "spent_at",
        "returned_at",
        "carried_from__name",
    )
    yield from map(
        list, Attempt.objects.filter(team__challenge=challenge).order_by("pk").values_list(*fields)
    )


def _rulings(challenge: Challenge) -> Rows:
    yield ["team", "kind", "phase", "track", "attempts", "deadline", "reason", "at"]
    fields = (
        "team__name",
        "kind",
        "phase__slug",
        "track__slug",
        "attempts",
        "closes",
        "reason",
        "at",
    )
    yield from map(
        list, Ruling.objects.filter(team__challenge=challenge).order_by("pk").values_list(*fields)
    )


def _downloads(challenge: Challenge) -> Rows:
    yield ["email", "file", "sha256", "range", "at"]
    for download in challenge.downloads.select_related("user").order_by("pk"):
        yield [
            download.user.mailbox,
            download.name,
            download.sha256,
            download.byte_range,
            download.at,
        ]


def _log(challenge: Challenge) -> Rows:
    yield ["at", "actor", "action", "subject", "detail"]
    for e in challenge.log.select_related("actor", "subject").order_by("pk"):
        yield [
            e.at,
            e.actor and (e.actor.mailbox or e.actor.name),
            e.action,
            e.subject and (e.subject.mailbox or e.subject.name),
            e.detail,
        ]


EXPORTS: dict[str, Callable[[Challenge], Rows]] = {
    "signatures": _signatures,
    "teams": _teams,
    "submissions": _submissions,
    "leaderboards": _leaderboards,
    "attempts": _attempts,
    "rulings": _rulings,
    "downloads": _downloads,
    "log": _log,
}

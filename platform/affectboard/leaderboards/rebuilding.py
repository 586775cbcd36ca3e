"""Keep the stored boards up to date. A burst of changes is ranked once."""

import logging
import time
from typing import Any

import msgspec
from django.db.models import F, QuerySet
from django.dispatch import receiver

from ..celery import SCORING
from ..challenges.changes import boards_changed, expire_pages, locked
from ..challenges.combinations import Combination, combinations_in
from ..challenges.models import Challenge, LabelVersion, Phase
from ..challenges.visibility import boards_of
from ..papers.call import apply_due_rules
from ..runtime.jobs import send_task
from ..runtime.sweeps import Chore, sweeping
from .combiner import Combiner
from .entries import Rankings
from .models import Board
from .ranker import Ranker, describe, descriptions
from .reading import combined_boards

logger = logging.getLogger(__name__)
TASK = "affectboard.rank"
_SWEEP_SECONDS = 5.0
_swept_at = 0.0


@receiver(boards_changed)
def _mark_stale(
    challenge: Challenge, phase_id: int | None = None, track_id: int | None = None, **_: Any
) -> None:
    boards = Board.objects.filter(phase__challenge=challenge)
    if phase_id:
        boards = Board.objects.filter(phase=phase_id, track=track_id)
    boards.update(wanted=F("wanted") + 1)
    _wake_workers(boards)


def _wake_workers(boards: QuerySet[Board]) -> None:
    for pk, wanted in boards.values_list("pk", "wanted"):
        send_task(TASK, SCORING, pk, wanted)


@receiver(sweeping)
def _stale_boards(queues: list[str], **_: Any) -> list[Chore]:
    """Only now and then, since another worker may be ranking them."""
    global _swept_at
    if SCORING not in queues or time.monotonic() - _swept_at < _SWEEP_SECONDS:
        return []
    _swept_at = time.monotonic()
    return [Chore(_rank_all_stale)]


def _rank_all_stale() -> None:
    global _swept_at
    apply_due_rules()
    for pk, wanted in Board.objects.filter(built__lt=F("wanted")).values_list("pk", "wanted"):
        try:
            rank(pk, wanted)
        except Exception:
            logger.exception("Board %s could not be ranked", pk)
    _swept_at = time.monotonic()


def rank(board_id: int, wanted: int) -> None:
    """Rebuild a board, unless a build since change number `wanted` has covered it."""
    _wake_workers(Board.objects.filter(pk__in=_build(board_id, wanted)))


def _build(board_id: int, wanted: int) -> list[int]:
    """Returns the combined boards that this has put out of date."""
    found = Board.objects.filter(pk=board_id, built__lt=wanted).select_related(
        "phase__challenge", "track"
    )
    if (board := found.defer("rankings").first()) is None:
        return []
    phase = board.phase
    text = msgspec.json.encode(_rankings(board)).decode()
    with locked(phase.challenge, shared=True):
        # A build that began later knows more, so this one must not replace it.
        older = Board.objects.filter(pk=board.pk, built__lt=board.wanted)
        if not older.update(built=board.wanted, rankings=text):
            return []
        outdated = [
            pk
            for pk, combination in combined_boards(phase).items()
            if board.track and board.track.slug in combination.tracks
        ]
        for pk in outdated:  # always in this order, so that two workers cannot block each other
            Board.objects.filter(pk=pk).update(wanted=F("wanted") + 1)
        expire_pages(phase.challenge_id)
    return outdated


def _rankings(board: Board) -> Rankings:
    phase = board.phase
    if phase.published_at:
        return _with_current_descriptions(board)
    if board.track is None:
        return Combiner(phase, msgspec.convert(board.combination, Combination)).rankings()
    ranker = Ranker(phase, board.track, LabelVersion.objects.get(pk=phase.labels_id))
    return {name: ranker.ranking(name) for name in boards_of(phase)}


def rank_now(challenge: Challenge, only: Phase | None = None) -> None:
    """For new rules or labels, under the challenge's lock: nobody sees them with an old board."""
    wanted = [
        Board(phase=phase, track=track)
        for phase in challenge.phases.all()
        for track in phase.own_tracks()
    ]
    for phase in challenge.phases.exclude(tracks=[]):
        of_tracks = Board.objects.filter(phase=phase, track__isnull=False)
        of_tracks.exclude(track__slug__in=phase.tracks).delete()
    Board.objects.bulk_create(wanted, ignore_conflicts=True)
    for phase in challenge.phases.filter(published_at=None):
        _define_combined_boards(phase)
    rank_again(challenge, only)


def _define_combined_boards(phase: Phase) -> None:
    defined = combinations_in(phase)
    if defined != list(combined_boards(phase).values()):
        Board.objects.filter(phase=phase, track=None).delete()
        for combination in defined:
            Board.objects.create(phase=phase, combination=msgspec.to_builtins(combination))


def _boards(challenge: Challenge, only: Phase | None) -> QuerySet[Board]:
    return only.boards.all() if only else Board.objects.filter(phase__challenge=challenge)


def rank_again(challenge: Challenge, only: Phase | None = None) -> None:
    """It needs no lock, since a change that comes meanwhile leaves its boards stale."""
    _boards(challenge, only).update(wanted=F("wanted") + 1)
    rank_stale(challenge, only)


def rank_stale(challenge: Challenge, only: Phase | None = None) -> None:
    for combined in (False, True):  # those rest on the tracks' boards
        boards = _boards(challenge, only).filter(track__isnull=combined)
        for pk, wanted in boards.values_list("pk", "wanted"):
            _build(pk, wanted)


def _with_current_descriptions(board: Board) -> Rankings:
    """Published ranks, names and scores stay. A team may still add its method, paper and code."""
    rankings = msgspec.json.decode(board.rankings, type=Rankings)
    teams = descriptions(board.phase.challenge.teams.exclude(name_key=None))
    for ranking in rankings.values():
        for entry in ranking.entries:
            if entry.team in teams:
                describe(entry, teams[entry.team])
    return rankings

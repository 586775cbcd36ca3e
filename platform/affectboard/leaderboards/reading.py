"""Read stored boards, as far as the viewer may."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import msgspec
from cachetools import LRUCache
from django.db.models import QuerySet
from django.http import Http404

from affectboard_scoring.contract.report import Detail, Value
from affectboard_scoring.contract.spec import MetricSpec

from ..challenges.access import find_track, named_phase, phases_of
from ..challenges.combinations import Combination, shows_combined_intervals
from ..challenges.models import Challenge, Phase, Track
from ..challenges.stored import PRIVATE, PUBLIC
from ..challenges.visibility import FINAL, visibility_of
from ..runtime.errors import Invalid, Missing
from ..runtime.searching import matcher
from .entries import Entry, Ranking, Rankings
from .models import Board

Subject = Track | Combination  # what a board ranks


class _Parsed(NamedTuple):
    built: int
    rankings: Rankings


# An overview reads every board of its phase, and some challenges have dozens of tracks.
_parsed: LRUCache[tuple[str, int, bool, bool], _Parsed] = LRUCache(maxsize=256)
_lock = threading.Lock()
_BY_TARGET = "target:"
_BY_TRACK = "track:"


@dataclass(frozen=True)
class Column:
    """Something that a board can show of each entry, and be sorted by."""

    name: str  # as `sort` asks for it
    title: str
    sign: int
    value: Callable[[Entry], Value]
    track: str = ""  # on a combined board, the slug of the one whose score it shows


def _metric_column(metric: MetricSpec) -> Column:
    return Column(metric.name, metric.title, metric.sign, lambda entry: entry.metrics[metric.name])


def _target_column(target: str, sign: int) -> Column:
    return Column(_BY_TARGET + target, target, sign, lambda entry: entry.targets[target])


def _track_column(track: MetricSpec) -> Column:
    slug = track.name
    return Column(
        _BY_TRACK + slug, track.title, track.sign, lambda entry: entry.tracks.get(slug), slug
    )


@dataclass(frozen=True)
class VisibleBoard:
    """Its ranking is shared between requests: treat it as read-only."""

    phase: Phase
    subject: Subject
    name: str
    ranking: Ranking

    @property
    def combination(self) -> Combination | None:
        return self.subject if isinstance(self.subject, Combination) else None

    @property
    def entries(self) -> list[Entry]:
        return self.ranking.entries

    @property
    def metric(self) -> MetricSpec:
        return self.ranking.metrics[0]

    @property
    def part(self) -> str:
        """Of its split, that its scores are from. Empty if the split has no parts."""
        if not self.phase.private_share:
            return ""
        return PRIVATE if self.name == FINAL else PUBLIC

    @property
    def official(self) -> Entry | None:
        return next((entry for entry in self.entries if entry.official), None)

    def of_team(self, team: int) -> Entry | None:
        return next((entry for entry in self.entries if entry.team == team), None)

    def of_run(self, run: int) -> Entry | None:
        return next((entry for entry in self.entries if entry.run == run), None)

    def of_submission(self, submission: int) -> Entry | None:
        return next((entry for entry in self.entries if entry.submission == submission), None)

    @property
    def metric_columns(self) -> list[Column]:
        return [_metric_column(metric) for metric in self.ranking.metrics]

    @property
    def target_columns(self) -> list[Column]:
        return [_target_column(target, self.metric.sign) for target in self.ranking.targets]

    @property
    def track_columns(self) -> list[Column]:
        return [_track_column(track) for track in self.ranking.tracks]

    def column(self, sort: str) -> Column:
        """The one that `sort` asks for; by default the ranking metric's."""
        for column in [*self.metric_columns, *self.target_columns, *self.track_columns]:
            if sort in ("", column.name):
                return column
        names = ", ".join(metric.name for metric in self.ranking.metrics)
        by_target = f", or by {_BY_TARGET}NAME" if self.ranking.targets else ""
        by_track = f", or by {_BY_TRACK}SLUG" if self.ranking.tracks else ""
        raise Invalid(f"Sort by {names}{by_target}{by_track}.")

    def listing(self, sort: str = "", search: str = "") -> list[Entry]:
        entries = self.entries
        column = self.column(sort)
        if matches := matcher(search):
            entries = [entry for entry in entries if matches(entry.name, entry.method)]
        if column.name == self.metric.name:
            return entries

        def order(entry: Entry) -> tuple[bool, float]:
            value = column.value(entry)
            return value is None, -column.sign * (value or 0)

        return sorted(entries, key=order)


def combined_boards(phase: Phase) -> dict[int, Combination]:
    """By the stored board's id, in the folder's order."""
    boards = Board.objects.filter(phase=phase, track=None).order_by("pk")
    return {
        pk: msgspec.convert(stored, Combination)
        for pk, stored in boards.values_list("pk", "combination")
    }


def subjects_of(phase: Phase) -> list[Subject]:
    """All that the phase ranks: its combinations of tracks, then its tracks."""
    return [*combined_boards(phase).values(), *phase.own_tracks()]


def find_subject(challenge: Challenge, slug: str, phase_slug: str) -> dict[Phase, Subject]:
    """The track or combination of this slug, in each phase that ranks it.

    Raises `Missing` if none does, or if a phase is named that does not.
    """
    found = _by_phase(challenge, slug.lower())
    if phase_slug and phase_slug.lower() not in [phase.slug for phase in found]:
        phase = named_phase(list(challenge.phases.all()), phase_slug)
        raise Missing(f"The phase “{phase.title}” has no leaderboard for {slug}.")
    return found


def _by_phase(challenge: Challenge, slug: str) -> dict[Phase, Subject]:
    try:
        track = find_track(challenge, slug)
    except Missing:
        found: dict[Phase, Subject] = {
            phase: combination
            for phase in challenge.phases.all()
            for combination in combined_boards(phase).values()
            if combination.slug == slug
        }
        if not found:
            raise
        return found
    return dict.fromkeys(phases_of(track), track)


def board_for(
    phase: Phase, subject: Subject, organizer: bool, name: str = ""
) -> VisibleBoard | None:
    """None if the phase shows this viewer no board."""
    seen = visibility_of(phase, organizer)
    if not seen.boards:
        return None
    if name and name not in seen.boards:
        raise Http404
    name = name or seen.boards[0]
    if isinstance(subject, Track):
        boards = Board.objects.filter(phase=phase, track=subject)
    else:
        boards = Board.objects.filter(phase=phase, track=None, combination__slug=subject.slug)
    detailed = seen.counting_detail > Detail.ONE_NUMBER
    intervals = isinstance(subject, Track) or shows_combined_intervals(phase, organizer)
    ranking = _rankings(phase.challenge, boards, detailed, intervals).get(name)
    return None if ranking is None else VisibleBoard(phase, subject, name, ranking)


def _rankings(
    challenge: Challenge, boards: QuerySet[Board], detailed: bool, intervals: bool
) -> Rankings:
    if (found := boards.values_list("pk", "built").first()) is None:
        return {}
    key = (challenge.secret, found[0], detailed, intervals)
    with _lock:
        parsed = _parsed.get(key)
        if parsed is None or parsed.built != found[1]:
            built, text = boards.values_list("built", "rankings").get()
            rankings = msgspec.json.decode(text, type=Rankings)
            if not detailed:
                rankings = {name: one.with_one_number() for name, one in rankings.items()}
            if not intervals:
                rankings = {name: one.without_intervals() for name, one in rankings.items()}
            _parsed[key] = parsed = _Parsed(built, rankings)
        return parsed.rankings

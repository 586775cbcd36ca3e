"""Read stored boards, as far as the viewer may."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

import msgspec
from cachetools import LRUCache
from django.http import Http404

from affectboard_scoring.contract.report import Detail, Value
from affectboard_scoring.contract.spec import MetricSpec

from ..challenges.models import Phase, Track
from ..challenges.visibility import visibility_of
from ..participation.teams import name_key
from ..runtime.errors import Invalid
from .entries import Entry, Ranking, Rankings
from .models import Board

_parsed: LRUCache[tuple[str, int, bool], tuple[int, Rankings]] = LRUCache(maxsize=32)
_lock = threading.Lock()
_BY_TARGET = "target:"


@dataclass(frozen=True)
class Column:
    """Something that a board can show of each entry, and be sorted by."""

    name: str  # as `sort` asks for it
    title: str
    sign: int
    value: Callable[[Entry], Value]


def _metric_column(metric: MetricSpec) -> Column:
    return Column(metric.name, metric.title, metric.sign, lambda entry: entry.metrics[metric.name])


def _target_column(target: str, sign: int) -> Column:
    return Column(_BY_TARGET + target, target, sign, lambda entry: entry.targets[target])


@dataclass(frozen=True)
class VisibleBoard:
    """Its ranking is shared between requests: treat it as read-only."""

    phase: Phase
    track: Track
    name: str
    ranking: Ranking

    @property
    def entries(self) -> list[Entry]:
        return self.ranking.entries

    @property
    def metric(self) -> MetricSpec:
        return self.ranking.metrics[0]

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

    def column(self, sort: str) -> Column:
        """The one that `sort` asks for; by default the ranking metric's."""
        for column in [*self.metric_columns, *self.target_columns]:
            if sort in ("", column.name):
                return column
        names = ", ".join(metric.name for metric in self.ranking.metrics)
        by_target = f", or by {_BY_TARGET}NAME" if self.ranking.targets else ""
        raise Invalid(f"Sort by {names}{by_target}.")

    def listing(self, sort: str = "", search: str = "") -> list[Entry]:
        entries = self.entries
        column = self.column(sort)
        if wanted := name_key(search):
            entries = [e for e in entries if wanted in name_key(f"{e.name}\0{e.method[:200]}")]
        if column.name == self.metric.name:
            return entries

        def order(entry: Entry) -> tuple[bool, float]:
            value = column.value(entry)
            return value is None, -column.sign * (value or 0)

        return sorted(entries, key=order)


def board_for(phase: Phase, track: Track, organizer: bool, name: str = "") -> VisibleBoard | None:
    """None if the phase shows this viewer no board."""
    seen = visibility_of(phase, organizer)
    if not seen.boards:
        return None
    if name and name not in seen.boards:
        raise Http404
    name = name or seen.boards[0]
    ranking = _rankings(phase, track, seen.counting_detail > Detail.ONE_NUMBER).get(name)
    return None if ranking is None else VisibleBoard(phase, track, name, ranking)


def _rankings(phase: Phase, track: Track, detailed: bool) -> Rankings:
    boards = Board.objects.filter(phase=phase, track=track)
    if (found := boards.values_list("pk", "built").first()) is None:
        return {}
    key = (phase.challenge.secret, found[0], detailed)
    with _lock:
        if key not in _parsed or _parsed[key][0] != found[1]:
            built, text = boards.values_list("built", "rankings").get()
            rankings = msgspec.json.decode(text, type=Rankings)
            if not detailed:
                rankings = {name: one.with_one_number() for name, one in rankings.items()}
            _parsed[key] = built, rankings
        return _parsed[key][1]

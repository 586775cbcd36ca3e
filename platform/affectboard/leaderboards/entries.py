"""What a stored board holds."""

from datetime import datetime
from typing import NamedTuple

from msgspec import Struct, structs

from affectboard_scoring.contract.report import Basis, Value
from affectboard_scoring.contract.rounding import coarse_interval
from affectboard_scoring.contract.spec import MetricSpec
from affectboard_scoring.resampling.draws import RESAMPLES


class Owner(NamedTuple):
    """Whose an entry is, in a way that holds across tracks."""

    team: int | None
    system: str | None


class Entry(Struct, kw_only=True, gc=False):
    """The submission that counts for a team or a baseline, with its scores as shown."""

    name: str
    submission: int  # 0 on a combined board, whose entries rest on several
    submitted_at: str
    score: Value
    interval: tuple[float, float] | None
    metrics: dict[str, Value]
    targets: dict[str, Value]
    rank: int | None = None
    rank_interval: tuple[int, int] | None = None
    beats_baseline: bool | None = None
    # Of a team:
    team: int | None = None
    attempts: int | None = None
    run_seconds: int | None = None  # of its code, if the phase shows that
    organizer: bool = False
    lacks_paper: bool = False  # in a phase that ranks only teams with one
    method: str = ""
    paper_url: str = ""
    code_url: str = ""
    # Of a baseline:
    run: int | None = None
    system: str | None = None
    official: bool = False
    # On a combined board:
    tracks: dict[str, Value] = {}  # the score on each track that it has entered
    missing: list[str] = []  # the other tracks

    @property
    def owner(self) -> Owner:
        return Owner(self.team, self.system)

    @property
    def competes(self) -> bool:
        """Whether it gets a rank."""
        barred = self.organizer or self.lacks_paper
        return self.score is not None and bool(self.team) and not barred


class Record(Struct, kw_only=True):
    """A time that a ranked team raised the best score."""

    at: datetime
    score: float
    team: int
    name: str


class Ranking(Struct, kw_only=True):
    metrics: list[MetricSpec]  # the first ranks
    targets: list[str]
    labels: int  # the number of their version
    basis: Basis | None
    entries: list[Entry]  # the best first
    timeline: list[Record]
    # Of a combined board: each track's ranking metric, under the track's slug and title.
    tracks: list[MetricSpec] = []
    # An organizer's scorer may have had time for fewer, and for some entries for none.
    resamples: int = RESAMPLES  # that all entries with an interval share
    own_scorer: bool = False
    lacking_resamples: int = 0  # entries

    def with_one_number(self) -> "Ranking":
        """Without the details, so that nothing can show them or sort by them."""
        metric = self.metrics[0]
        entries = [
            structs.replace(
                entry,
                interval=coarse_interval(entry.score, entry.interval),
                metrics={metric.name: entry.score},
                targets={},
            )
            for entry in self.entries
        ]
        return structs.replace(self, metrics=[metric], targets=[], entries=entries)

    def without_intervals(self) -> "Ranking":
        """Without all that comes from resamples."""
        entries = [
            structs.replace(entry, interval=None, rank_interval=None, beats_baseline=None)
            for entry in self.entries
        ]
        return structs.replace(self, entries=entries)


Rankings = dict[str, Ranking]  # by the names in `visibility`

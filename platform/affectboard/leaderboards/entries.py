"""What a stored board holds."""

from datetime import datetime

from msgspec import Struct, structs

from affectboard_scoring.contract.report import Basis, Value
from affectboard_scoring.contract.rounding import coarse_interval
from affectboard_scoring.contract.spec import MetricSpec


class Entry(Struct, kw_only=True, gc=False):
    """The submission that counts for a team or a baseline, with its scores as shown."""

    name: str
    submission: int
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
    organizer: bool = False
    method: str = ""
    paper_url: str = ""
    code_url: str = ""
    # Of a baseline:
    run: int | None = None
    system: str | None = None
    official: bool = False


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


Rankings = dict[str, Ranking]  # by the names in `visibility`

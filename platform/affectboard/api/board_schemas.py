"""A leaderboard, as the API returns it."""

from ninja import Schema


class Entry(Schema):
    rank: int | None
    name: str
    score: float | None
    interval: list[float] | None
    system: str | None
    rank_interval: list[int] | None
    official: bool
    organizer: bool
    lacks_paper: bool
    beats_baseline: bool | None
    attempts: int | None
    run_seconds: int | None
    metrics: dict[str, float | None]
    targets: dict[str, float | None]
    tracks: dict[str, float | None]
    missing: list[str]
    method: str
    paper_url: str
    code_url: str
    submitted_at: str


class Leaderboard(Schema):
    phase: str
    board: str | None
    final: bool
    metric: str | None
    metric_title: str | None
    resamples: int | None
    total: int
    entries: list[Entry]
    own: Entry | None

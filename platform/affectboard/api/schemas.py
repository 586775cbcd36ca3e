"""What the API takes and returns."""

from datetime import datetime
from typing import Any

from ninja import Schema

from .code_schemas import Run


class Problem(Schema):
    code: str
    message: str
    count: int
    examples: list[str]


class Error(Schema):
    code: str
    detail: str
    problems: list[Problem] = []


class Done(Schema):
    detail: str


class SignUp(Schema):
    name: str
    email: str
    password: str
    challenge: str = ""


class Credentials(Schema):
    email: str
    password: str
    code: str = ""
    name: str = "API"


class NewToken(Schema):
    token: str


class TokenInfo(Schema):
    id: int
    name: str
    created_at: datetime
    used_at: datetime | None


class Address(Schema):
    email: str


class Password(Schema):
    password: str


class Person(Address):
    name: str


class ChallengeBrief(Schema):
    slug: str
    title: str


class Track(Schema):
    slug: str
    title: str
    kind: str
    metrics: list[str]
    targets: list[str]
    classes: list[str]


class Phase(Schema):
    slug: str
    title: str
    split: str
    tracks: list[str]
    state: str
    opens: datetime | None
    closes: datetime | None
    freezes: datetime | None
    cap: int | None
    daily_cap: int | None
    cap_scope: str
    feedback: str
    counts: str
    private_share: float | None
    detailed_scores: bool
    post_challenge: bool
    takes: str
    shows_run_time: bool
    paper_rule: str

    @staticmethod
    def resolve_tracks(phase: Any) -> list[str]:
        return [track.slug for track in phase.own_tracks()]


class Announcement(Schema):
    title: str
    text: str
    track: str | None  # whose teams it is for
    created_at: datetime
    edited_at: datetime | None

    @staticmethod
    def resolve_track(announcement: Any) -> str | None:
        return announcement.track.slug if announcement.track else None


class Challenge(ChallengeBrief):
    description: str
    team_size: int
    licence_mode: str
    current_phase: str
    paper_deadline: datetime | None
    team_fields: list[str]
    submission_fields: list[str]
    tracks: list[Track]
    phases: list[Phase]
    announcements: list[Announcement]


class Licence(Schema):
    version: int
    text: str
    mode: str
    standing: str
    reason: str


class File(Schema):
    name: str
    url: str
    sha256: str
    size: int


class Files(Schema):
    files: list[File]


class WaitingFile(Schema):
    name: str
    phase: str | None
    when: str


class DataFiles(Files):
    waiting: list[WaitingFile]


class Baseline(DataFiles):
    system: str
    track: str
    command: str


class TeamName(Schema):
    name: str


class TeamChanges(Schema):
    name: str | None = None
    method: str | None = None
    paper_url: str | None = None
    code_url: str | None = None


class Invite(Address):
    accepts_spent: bool = False


class Attempts(Schema):
    phase: str
    track: str
    attempts: int


class Invitation(Address):
    id: int
    team: str


class InvitationToYou(Invitation):
    carried: list[Attempts]


class MergeOffer(Schema):
    id: int
    host: str
    guest: str
    spent_together: list[Attempts] | None = None  # shown to the guest alone


class Balance(Schema):
    phase: str
    track: str
    used: int
    cap: int | None
    left: int | None
    left_today: int | None
    deadline: datetime | None


class LedgerLine(Schema):
    at: datetime
    what: str
    change: int
    phase: str | None
    track: str | None
    submission: int | None
    reason: str


class Team(TeamName):
    method: str
    paper_url: str
    code_url: str
    captain: str
    disqualified: bool
    members: list[Person]
    invitations: list[Invitation]
    merge_offers: list[MergeOffer]
    attempts: list[Balance]
    carried: list[Attempts]  # by a member who leaves now
    ledger: list[LedgerLine]


class Check(Schema):
    phase: str
    warnings: list[str]
    repeat_of: int | None
    attempts_left: int | None
    obstacle: str | None
    other_tracks: list[str]


class TrackCheck(Schema):
    track: str
    files: list[str]
    problems: list[Problem]
    warnings: list[str]
    repeat_of: int | None
    obstacle: str | None
    cost: int
    attempts_left: int | None
    attempts_left_today: int | None


class UnusedFile(Schema):
    name: str
    reason: str


class ArchiveCheck(Schema):
    phase: str
    cap_scope: str
    tracks: list[TrackCheck]
    unused: list[UnusedFile]
    obstacle: str | None


class EarlierScore(Schema):
    metric: str
    score: float | None


class Score(Schema):
    part: str
    metric: str
    metric_title: str
    score: float | None
    interval: list[float] | None
    resamples: int
    metrics: dict[str, float | None]
    targets: dict[str, float | None]
    recall: dict[str, float | None] | None
    confusion: dict[str, dict[str, int]] | None
    earlier: list[EarlierScore]


class Submission(Schema):
    id: int
    status: str
    score: float | None
    interval: list[float] | None
    scores: list[Score]
    track: str
    phase: str
    file_name: str
    description: str
    answers: dict[str, str]
    warnings: list[str]
    chosen: bool
    received_at: datetime
    attempts_left: int | None
    verify_url: str
    run: Run | None


class SubmissionInFull(Submission):
    outdated: str | None


class Submissions(Schema):
    total: int
    submissions: list[Submission]


ERRORS: dict[Any, Any] = {frozenset({400, 401, 403, 404, 409, 413, 422, 429, 503}): Error}

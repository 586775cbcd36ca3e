"""An organizer's tables, as CSV. Each is read in batches, and so takes little memory."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import IO, Any

from django.db.models import QuerySet

from ..challenges.models import Challenge, LogEntry
from ..challenges.stored import PRIVATE, PUBLIC
from ..challenges.visibility import visibility_of
from ..errands.orders import OnProgress, unreported
from ..leaderboards.reading import board_for, subjects_of
from ..papers.handing_in import current_papers
from ..participation.models import Attempt, Download, Membership, Ruling, Signature, Team
from ..programs.models import Run
from ..runtime.batches import BATCH, in_batches, one_by_one
from ..runtime.text import spreadsheet_csv
from ..submissions.answers import answer_labels
from ..submissions.models import Submission
from ..submissions.scores import ShownScore, scores_for

Rows = Iterator[Sequence[Any]]
_OF_A_SUBMISSION = (
    *("phase", "received_at", "status", "description", "answers", "counted"),
    *("track__slug", "team__name", "run__system", "user__email", "user__is_active"),
)


def _headings(words: str) -> list[str]:
    return words.split()


def _signatures(challenge: Challenge) -> Rows:
    yield _headings("email name affiliation licence_version method status reason signed_at newest")
    signatures = Signature.objects.filter(licence__challenge=challenge)
    shaped = Signature.objects.select_related("user", "licence").defer("licence__text")
    for one in one_by_one(signatures, shaped):
        person = [one.user.mailbox, one.name, one.affiliation]
        decision = [one.status, one.reason]
        yield [*person, one.licence.number, one.method, *decision, one.signed_at, one.newest]


def _teams(challenge: Challenge) -> Rows:
    yield _headings("team email name captain joined_at left_at disqualified_at method paper code")
    for teams in in_batches(challenge.teams.all(), Team.objects.all()):
        by_id = {team.pk: team for team in teams}
        memberships = Membership.objects.filter(team__in=teams).select_related("user")
        for one in memberships.order_by("team", "pk"):
            team = by_id[one.team_id]
            captain = team.captain_id == one.user_id and not one.left_at
            member = [one.user.mailbox, one.user.name, captain, one.joined_at, one.left_at]
            about = [team.disqualified_at, team.method, team.paper_url, team.code_url]
            yield [team.name, *member, *about]


def _answer_labels(asked: list[str], rows: QuerySet[Any]) -> list[str]:
    answers = rows.model.objects.values_list("answers", flat=True)
    return answer_labels(asked, one_by_one(rows.exclude(answers={}), answers))


def _papers(challenge: Challenge) -> Rows:
    labels = _answer_labels(challenge.team_fields, current_papers(challenge))
    yield _headings("team captain disqualified_at title file received_at") + [
        f"answer: {label}" for label in labels
    ]
    for teams in in_batches(challenge.teams.all(), Team.objects.select_related("captain")):
        papers = {one.team_id: one for one in current_papers(challenge).filter(team__in=teams)}
        for team in teams:
            about = [team.name, team.captain and team.captain.mailbox, team.disqualified_at]
            if paper := papers.get(team.pk):
                answers = map(paper.answers.get, labels)
                yield [*about, paper.title, paper.file_name, paper.received_at, *answers]
            elif team.name_key:
                yield [*about, *[None] * (3 + len(labels))]


def _submissions(challenge: Challenge) -> Rows:
    submissions = Submission.objects.filter(phase__challenge=challenge)
    labels = _answer_labels(challenge.submission_fields, submissions)
    yield _headings(
        "id phase track team system email received_at status "
        "score low high private_score description"
    ) + [f"answer: {label}" for label in labels]
    phases = challenge.phases.in_bulk()
    named = Submission.objects.select_related("track", "team", "user", "run")
    for batch in in_batches(
        submissions.filter(phase__in=list(phases)), named.only(*_OF_A_SUBMISSION)
    ):
        for submission in batch:
            submission.phase = phases[submission.phase_id]
        scores = scores_for(batch, organizer=True)
        for submission in batch:
            answers = map(submission.answers.get, labels)
            yield [*_submission_row(submission, scores[submission.pk]), *answers]


def _submission_row(submission: Submission, scores: list[ShownScore]) -> list[Any]:
    reports = {score.part: score.report for score in scores}
    public, private = reports.get(PUBLIC), reports.get(PRIVATE)
    low, high = (public and public.interval) or (None, None)
    return [
        submission.pk,
        submission.phase.slug,
        submission.track.slug,
        submission.team and submission.team.name,
        submission.run and submission.run.system,
        submission.user and submission.user.mailbox,
        submission.received_at,
        submission.status,
        public and public.score,
        low,
        high,
        private and private.score,
        submission.description,
    ]


def _leaderboards(challenge: Challenge) -> Rows:
    yield _headings(
        "phase track board rank name system score low high beats_baseline submission missing "
        "lacks_paper"
    )
    for phase in challenge.phases.all():
        for subject in subjects_of(phase):
            for name in visibility_of(phase, organizer=True).boards:
                board = board_for(phase, subject, organizer=True, name=name)
                for entry in board.entries if board else []:
                    low, high = entry.interval or (None, None)
                    who = [entry.rank, entry.name, entry.system]
                    score = [entry.score, low, high, entry.beats_baseline]
                    source = [entry.submission or None, " ".join(entry.missing)]
                    yield [phase.slug, subject.slug, name, *who, *score, *source, entry.lacks_paper]


def _columns(rows: QuerySet[Any], **field_by_heading: str) -> Rows:
    yield list(field_by_heading)
    yield from one_by_one(rows, rows.model.objects.values_list(*field_by_heading.values()))


def _attempts(challenge: Challenge) -> Rows:
    return _columns(
        Attempt.objects.filter(team__challenge=challenge),
        team="team__name",
        phase="phase__slug",
        track="track__slug",
        submission="submission",
        spent_at="spent_at",
        returned_at="returned_at",
        carried_from="carried_from__name",
    )


def _rulings(challenge: Challenge) -> Rows:
    return _columns(
        Ruling.objects.filter(team__challenge=challenge),
        team="team__name",
        kind="kind",
        phase="phase__slug",
        track="track__slug",
        attempts="attempts",
        deadline="closes",
        reason="reason",
        at="at",
    )


def _runs(challenge: Challenge) -> Rows:
    """Of teams' code. A trial has no submission."""
    return _columns(
        Run.objects.filter(phase__challenge=challenge),
        submission="submission",
        team="code__team__name",
        phase="phase__slug",
        track="track__slug",
        zip="code",
        file="code__file_name",
        size="code__size",
        queued_at="created_at",
        status="status",
        seconds="seconds",
    )


def _downloads(challenge: Challenge) -> Rows:
    yield ["email", "file", "sha256", "range", "at"]
    for one in one_by_one(challenge.downloads.all(), Download.objects.select_related("user")):
        yield [one.user.mailbox, one.name, one.sha256, one.byte_range, one.at]


def _log(challenge: Challenge) -> Rows:
    yield ["at", "actor", "action", "subject", "detail"]
    shaped = LogEntry.objects.select_related("actor", "subject")
    for entry in one_by_one(challenge.log.all(), shaped):
        actor = entry.actor and (entry.actor.mailbox or entry.actor.name)
        subject = entry.subject and (entry.subject.mailbox or entry.subject.name)
        yield [entry.at, actor, entry.action, subject, entry.detail]


EXPORTS: dict[str, Callable[[Challenge], Rows]] = {
    "signatures": _signatures,
    "teams": _teams,
    "submissions": _submissions,
    "runs": _runs,
    "papers": _papers,
    "leaderboards": _leaderboards,
    "attempts": _attempts,
    "rulings": _rulings,
    "downloads": _downloads,
    "log": _log,
}


def write_table(
    challenge: Challenge, name: str, file: IO[bytes], on_progress: OnProgress = unreported
) -> None:
    file.write("\ufeff".encode())  # Excel reads a CSV as UTF-8 only if it starts with this mark
    rows = EXPORTS[name](challenge)
    done = -1  # the first holds the headings
    while some := list(islice(rows, BATCH)):
        file.write(spreadsheet_csv(some).encode())
        done += len(some)
        on_progress(f"{done:,} rows are written", 0, 0)

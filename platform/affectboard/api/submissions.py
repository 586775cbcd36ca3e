from collections.abc import Sequence
from typing import Annotated, Any

from django.http import HttpRequest, HttpResponseBase
from django.urls import reverse
from ninja import File, Form, Query, Router, Status, UploadedFile
from ninja.decorators import decorate_view

from ..challenges.access import current_phase, find_challenge, find_track, is_organizer, named_phase
from ..leaderboards.reading import board_for, find_subject
from ..participation.ledger import Ledger
from ..participation.teams import require_team, team_of
from ..programs.reading import require_file, runs_for
from ..runtime.mail import absolute_url
from ..submissions import archives, choosing, intake, retrying
from ..submissions.models import Status as SubmissionStatus
from ..submissions.models import Submission
from ..submissions.scores import ShownScore, find_submission, listing, scores_for
from ..web.caching import cached
from ..web.downloads import send_stored
from ..web.forms import received_at
from ..web.signed_in import SignedInRequest
from ..web.waiting import awaited_submission
from . import schemas
from .answers import parsed_answers
from .auth import ANYONE
from .board_schemas import Leaderboard
from .schemas import ERRORS

router = Router(tags=["Submissions and leaderboards"])
TRACK = "/challenges/{slug:slug}/tracks/{slug:track}"
ARCHIVES = "/challenges/{slug:slug}/archives"
ONE = {200: schemas.Submission, **ERRORS}
Offset = Annotated[int, Query(ge=0, le=10**9)]
Limit = Annotated[int, Query(ge=1, le=5_000)]
Wait = Annotated[float, Query(ge=0, le=30)]


@router.get(f"{TRACK}/leaderboard", auth=ANYONE, response={200: Leaderboard, **ERRORS})
@decorate_view(cached)
def get_leaderboard(
    request: HttpRequest,
    slug: str,
    track: str,
    phase: str = "",
    board: str = "",
    sort: str = "",
    q: str = "",
    offset: Offset = 0,
    limit: Limit = 250,
) -> Any:
    """Entries, best first. In place of a track's slug, a combined board's can stand.

    `sort` is a metric, `target:NAME` or, on a combined board, `track:SLUG`. `q` searches. A hidden
    board has no entries. On a combined board, an entry has its scores under `tracks`, and the
    tracks that it lacks under `missing`. `resamples` is how many its rank intervals and tests rest
    on: 1,000, unless an organizer's scorer had time for fewer.
    """
    challenge = find_challenge(request.user, slug)
    subjects = find_subject(challenge, track, phase)
    found = named_phase(list(subjects), phase) if phase else current_phase(list(subjects))
    shown = board_for(found, subjects[found], is_organizer(request.user, challenge), board)
    entries = shown.listing(sort, q) if shown else []
    team = team_of(request.user, challenge)
    return {
        "phase": found.slug,
        "board": shown and shown.name,
        "final": found.published_at is not None,
        "metric": shown and shown.metric.name,
        "metric_title": shown and shown.metric.title,
        "resamples": shown and shown.ranking.resamples,
        "total": len(entries),
        "entries": entries[offset : offset + limit],
        "own": shown.of_team(team.pk) if shown and team else None,
    }


def _scores(shown: list[ShownScore]) -> dict[str, Any]:
    parts = [one.as_dict() for one in shown]
    headline = parts[0] if parts else {}
    return {"scores": parts, "score": headline.get("score"), "interval": headline.get("interval")}


def _described(submissions: Sequence[Submission], organizer: bool) -> list[dict[str, Any]]:
    """All of one team."""
    # Programs ask again and again about one that waits.
    ended = [one for one in submissions if one.status != SubmissionStatus.QUEUED]
    scores = scores_for(ended, organizer, with_figures=True) if ended else {}
    runs = runs_for(submissions, organizer)
    team = submissions[0].team if submissions else None
    ledger = Ledger(team) if team else None
    return [
        vars(submission)
        | {
            "track": submission.track.slug,
            "phase": submission.phase.slug,
            **_scores(scores.get(submission.pk, [])),
            "run": runs.get(submission.pk),
            "attempts_left": ledger.balance(submission.phase, submission.track).left
            if ledger
            else None,
            "verify_url": absolute_url(reverse("verify", args=[submission.proof])),
        }
        for submission in submissions
    ]


def _upload(
    request: SignedInRequest,
    slug: str,
    track: str,
    file: UploadedFile,
    phase: str,
    description: str = "",
    answers: str = "",
) -> intake.Upload:
    ended_at = received_at(request)
    found = find_track(find_challenge(request.user, slug), track)
    phase = phase or request.GET.get("phase", "")
    return intake.Upload(
        request.user,
        found,
        file,
        file.name or "",
        file.size or 0,
        ended_at,
        phase,
        description,
        parsed_answers(answers),
    )


@router.post(f"{TRACK}/checks", response={200: schemas.Check, **ERRORS})
def check_file(
    request: SignedInRequest, slug: str, track: str, file: File[UploadedFile], phase: Form[str] = ""
) -> Any:
    """Check a file for free.

    `obstacle` says why it could not be submitted now, although it is valid.
    """
    upload = _upload(request, slug, track, file, phase)
    checked = intake.check(upload)
    return {
        "phase": checked.phase.slug,
        "warnings": [str(warning) for warning in checked.warnings],
        "repeat_of": checked.repeat_of and checked.repeat_of.pk,
        "attempts_left": checked.ledger.balance(checked.phase, upload.track).left,
        "obstacle": intake.obstacle(checked, upload),
        "other_tracks": [one.slug for one in archives.other_tracks(upload, checked.phase)],
    }


@router.post(f"{TRACK}/submissions", response={201: schemas.Submission, **ONE})
def create_submission(
    request: SignedInRequest,
    slug: str,
    track: str,
    file: File[UploadedFile],
    phase: Form[str] = "",
    description: Form[str] = "",
    answers: Form[str] = "",
) -> Any:
    """Spend an attempt: 201, or 200 with the earlier submission for a repeat, so a retry is safe.

    403: not allowed, or closed. 409: the cap is reached. 413: too large. 422: the file is refused.
    `answers` is a JSON object with a text for each of the challenge's `submission_fields`.
    """
    sent = intake.submit(_upload(request, slug, track, file, phase, description, answers))
    return Status(201 if sent.new else 200, described_as_sent([sent])[0])


def described_as_sent(sent: list[intake.Sent]) -> list[dict[str, Any]]:
    for submission, new in sent:
        if not new:
            submission.warnings += map(str, intake.superseded(submission))
    return _described([one.submission for one in sent], organizer=False)


def _archive(
    request: SignedInRequest,
    slug: str,
    file: UploadedFile,
    phase: str,
    description: str = "",
    answers: str = "",
) -> archives.Archive:
    ended_at = received_at(request)
    challenge = find_challenge(request.user, slug)
    phase = phase or request.GET.get("phase", "")
    return archives.Archive(
        request.user,
        challenge,
        file,
        file.name or "",
        file.size or 0,
        ended_at,
        phase,
        description,
        parsed_answers(answers),
    )


@router.post(f"{ARCHIVES}/checks", response={200: schemas.ArchiveCheck, **ERRORS})
def check_archive(
    request: SignedInRequest, slug: str, file: File[UploadedFile], phase: Form[str] = ""
) -> Any:
    """Check an archive for several tracks, for free.

    Each track that it has a file for comes with its `problems`, and its `cost` in attempts.
    """
    review = archives.review(_archive(request, slug, file, phase))
    return {
        "phase": review.phase.slug,
        "cap_scope": review.phase.cap_scope,
        "tracks": [_track_check(part) for part in review.parts],
        "obstacle": review.obstacle,
        "unused": [one._asdict() for one in review.unused],
    }


def _track_check(part: archives.Part) -> dict[str, Any]:
    return {
        "track": part.track.slug,
        "files": part.files,
        "problems": [problem.as_dict() for problem in part.problems],
        "warnings": [str(warning) for warning in part.warnings],
        "repeat_of": part.repeat_of and part.repeat_of.pk,
        "obstacle": part.obstacle,
        "cost": part.cost,
        "attempts_left": part.balance.left,
        "attempts_left_today": part.balance.left_today,
    }


@router.post(
    f"{ARCHIVES}/submissions",
    response={200: schemas.Submissions, 201: schemas.Submissions, **ERRORS},
)
def submit_archive(
    request: SignedInRequest,
    slug: str,
    file: File[UploadedFile],
    tracks: Form[str] = "",
    phase: Form[str] = "",
    description: Form[str] = "",
    answers: Form[str] = "",
) -> Any:
    """Submit to all `tracks` (slugs, with commas between) or to none, for an attempt on each.

    Without `tracks`, every table in the archive must be a track's valid file. The statuses are
    those for one file, with 200 if all are repeats.
    """
    chosen = tracks.replace(",", " ").split() or None
    sent = archives.submit(_archive(request, slug, file, phase, description, answers), chosen)
    status = 201 if any(one.new for one in sent) else 200
    return Status(status, {"total": len(sent), "submissions": described_as_sent(sent)})


@router.get("/challenges/{slug:slug}/submissions", response={200: schemas.Submissions, **ERRORS})
def list_submissions(
    request: SignedInRequest, slug: str, offset: Offset = 0, limit: Limit = 250
) -> Any:
    """Your team's submissions, newest first."""
    found = listing(
        require_team(request.user, find_challenge(request.user, slug)).submissions.all()
    )
    return {
        "total": found.count(),
        "submissions": _described(list(found[offset : offset + limit]), organizer=False),
    }


@router.get("/submissions/{int:id}", response={200: schemas.SubmissionInFull, **ERRORS})
def get_submission(request: SignedInRequest, id: int, wait: Wait = 0) -> Any:
    """`status` is queued, scored or failed; for code also crashed, out of time, out of memory or
    invalid output. `run` has the place of code in the queue, and is null for a file.

    `score` is null until then, and while the phase hides it. `outdated` says why a failed file no
    longer fits the corrected track; then only a new file helps. With `wait`, the reply comes as
    soon as it is no longer queued, or else after that many seconds.
    """
    submission, organizer = awaited_submission(request, id, wait)
    return _described([submission], organizer)[0] | {"outdated": retrying.why_outdated(submission)}


@router.get("/submissions/{int:id}/file", response={200: None, 206: None, 416: None, **ERRORS})
def get_submission_file(request: SignedInRequest, id: int) -> HttpResponseBase:
    """The file as it was sent. Only organizers get one that a team's code wrote."""
    submission, organizer = find_submission(request.user, id)
    require_file(submission, organizer)
    return send_stored(request, submission.stored, submission.saved_as, submission.size)


@router.post("/submissions/{int:id}/choose", response=ONE)
def choose_submission(request: SignedInRequest, id: int) -> Any:
    """Make this the entry that counts, in a phase that lets teams choose."""
    choosing.choose(request.user, find_submission(request.user, id)[0])
    return get_submission(request, id)


@router.post("/submissions/{int:id}/retry", response=ONE)
def retry_submission(request: SignedInRequest, id: int) -> Any:
    """Score a failed submission after all. It keeps its time and takes an attempt again."""
    retrying.retry(request.user, find_submission(request.user, id)[0])
    return get_submission(request, id)

"""A submission's scores as a given viewer gets them: only what `sight` allows, and rounded."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from affectboard_scoring import Result
from affectboard_scoring.contract.rounding import coarse_interval, score_text, shown
from affectboard_scoring.metrics import METRICS

from ..accounts.models import User
from ..challenges.access import is_organizer, require_visible
from ..challenges.changes import notify
from ..challenges.models import LabelVersion
from ..challenges.visibility import Detail, sight
from ..participation.teams import team_of
from .models import Score, Submission


@dataclass(frozen=True)
class ShownScore:
    part: str
    metric: str
    score: float | None
    interval: list[float] | None
    metrics: dict[str, float | None]  # those that the track lists
    targets: dict[str, float | None]
    recall: dict[str, float | None] | None = None
    confusion: dict[str, dict[str, int]] | None = None


def shown_score(
    part: str, result: dict[str, Any], metrics: list[str], detail: Detail
) -> ShownScore:
    def rounded(values: dict[str, float | None], names: Iterable[str]) -> dict[str, float | None]:
        return {name: shown(values[name]) for name in names}

    # PostgreSQL does not keep the order of a JSON object's keys, so that is stored beside them.
    targets, classes = result["target_order"], result["class_order"]
    score = ShownScore(
        part=part,
        metric=result["metric"],
        score=shown(result["score"]),
        interval=result["interval"] and [shown(end) for end in result["interval"]],
        metrics=rounded(result["metrics"], metrics),
        targets=rounded(result["targets"], targets),
    )
    if detail == Detail.ONE_NUMBER:
        return replace(score, **one_number(score.metric, score.score, score.interval))
    if detail == Detail.BY_CLASS and (counts := result["confusion"]):
        confusion = {label: {guess: counts[label][guess] for guess in classes} for label in classes}
        return replace(score, recall=rounded(result["recall"], classes), confusion=confusion)
    return score


def one_number(metric: str, score: float | None, interval: list[float] | None) -> dict[str, Any]:
    """What takes the place of a score's details, on its own page and on a board alike."""
    return {
        "interval": coarse_interval(score, interval),
        "metrics": {metric: score},
        "targets": {},
    }


def stored_result(result: Result) -> dict[str, Any]:
    plain = {
        name: value
        for name, value in result.as_dict().items()
        if name not in ("per_target", "warnings", "breakdown")
    }
    return plain | {"target_order": list(result.targets), "class_order": list(result.recall or [])}


def detail_for(submission: Submission, organizer: bool) -> Detail:
    allowed = sight(submission.phase, organizer)
    return allowed.counting_detail if submission.counted else allowed.detail


def scores_for(submissions: Iterable[Submission], organizer: bool) -> dict[int, list[ShownScore]]:
    """By submission id, the headline first. The viewer is an organizer, or stands for the submissions' own team."""
    by_id = {submission.pk: submission for submission in submissions}
    versions = LabelVersion.objects.in_bulk(
        {submission.phase.labels_id for submission in by_id.values()}
    )
    rows = Score.objects.filter(
        evaluation__submission__in=list(by_id), evaluation__labels__in=list(versions)
    )
    results = {
        (pk, labels, part): result
        for pk, labels, part, result in rows.values_list(
            "evaluation__submission", "evaluation__labels", "part", "result"
        )
    }
    found: dict[int, list[ShownScore]] = {}
    for pk, submission in by_id.items():
        allowed, labels = sight(submission.phase, organizer), versions[submission.phase.labels_id]
        metrics = labels.tracks[submission.track.slug]["metrics"]
        detail = detail_for(submission, organizer)
        found[pk] = [
            shown_score(part, result, metrics, detail)
            for part in allowed.own_parts
            if (result := results.get((pk, labels.pk, part)))
        ]
    return found


def listing(submissions: QuerySet[Submission]) -> QuerySet[Submission]:
    """Newest first, with all that a row shows."""
    return submissions.select_related("track", "phase__challenge", "team", "user").order_by("-pk")


def find_submission(user: User, pk: int) -> tuple[Submission, bool]:
    """For its team and its challenge's organizers; with whether the viewer is one of the latter."""
    submission = get_object_or_404(listing(Submission.objects.all()), pk=pk)
    challenge = require_visible(user, submission.phase.challenge)
    organizer = is_organizer(user, challenge)
    if not organizer and (submission.team is None or submission.team != team_of(user, challenge)):
        raise Http404
    return submission, organizer


def announce(submission: Submission, results: dict[str, Result]) -> None:
    """Mail the sender what their team may see."""
    if submission.user is None or not submission.user.mail_scores:
        return
    text = "Its score stays hidden until the results are published."
    for part in sight(submission.phase, organizer=False).own_parts[:1]:
        text = f"{METRICS[results[part].metric].title}: {score_text(results[part].score)}"
    subject = f"Submission {submission.pk} to {submission.track.title} is scored"
    notify(
        submission.phase.challenge, [submission.user], subject, text, submission.get_absolute_url()
    )

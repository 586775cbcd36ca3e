"""A submission's scores as a viewer gets them: rounded, and only what `visibility_of` allows."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import msgspec
import numpy as np
from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from msgspec import structs

from affectboard_scoring.contract.report import AnyFigure, Detail, Report, Value
from affectboard_scoring.contract.rounding import score_text

from ..accounts.models import User
from ..challenges.access import is_organizer, require_visible
from ..challenges.changes import notify
from ..challenges.models import Challenge
from ..challenges.stored import PUBLIC
from ..challenges.visibility import visibility_of
from ..participation.teams import team_of
from .models import Evaluation, Score, Status, Submission


class EarlierScore(NamedTuple):
    """The ranking score that the team saw before a correction of the labels or metrics."""

    metric: str
    title: str  # the metric's
    score: Value


@dataclass(frozen=True)
class ShownScore:
    part: str
    report: Report  # rounded, and with only what the viewer may see
    earlier: list[EarlierScore]  # the latest first; each differs from the one that followed it

    def as_dict(self) -> dict[str, Any]:
        """As the API and an account's export give it."""
        report = self.report
        return {
            "part": self.part,
            "metric": report.ranking.name,
            "metric_title": report.ranking.title,
            "score": report.score,
            "interval": report.interval,
            "resamples": report.drawn if report.interval else 0,
            "metrics": report.by_metric,
            "targets": report.by_target,
            "recall": report.recall,
            "confusion": report.confusion,
            "earlier": [{"metric": one.metric, "score": one.score} for one in self.earlier],
        }


def score_row(evaluation: Evaluation, part: str, report: Report) -> Score:
    return Score(
        evaluation=evaluation,
        part=part,
        value=report.score,
        report=structs.replace(report, resamples=[], figures=[]).to_json(),
        figures=msgspec.json.encode(report.figures).decode(),
        resamples=np.array(report.resamples, dtype="<f4").tobytes(),
    )


def stored_report(submission: Submission, part: str) -> Report:
    """Whole and unrounded, by the labels of its phase. For organizers only."""
    score = Score.objects.get(
        evaluation__submission=submission, evaluation__labels=submission.phase.labels_id, part=part
    )
    report = _report(score.report, score.figures)
    resamples = np.frombuffer(score.resamples, dtype="<f4").tolist()
    report.resamples = [None if math.isnan(one) else one for one in resamples]
    return report


def detail_for(submission: Submission, organizer: bool) -> Detail:
    allowed = visibility_of(submission.phase, organizer)
    return allowed.counting_detail if submission.counted else allowed.detail


def scores_for(
    submissions: Iterable[Submission], organizer: bool, with_figures: bool = False
) -> dict[int, list[ShownScore]]:
    """By submission id, the headline first.

    The viewer is an organizer, or stands for the submissions' own team.
    """
    by_id = {submission.pk: submission for submission in submissions}
    versions = {submission.phase.labels_id for submission in by_id.values()}
    rows = Score.objects.filter(
        evaluation__submission__in=list(by_id), evaluation__labels__in=versions
    )
    columns = ["report", "figures"] if with_figures else ["report"]
    stored = {
        (pk, labels, part): texts
        for pk, labels, part, *texts in rows.values_list(
            "evaluation__submission", "evaluation__labels", "part", *columns
        )
    }
    seen = _seen_reports(list(by_id))
    return {
        pk: [
            _shown(part, _report(*texts).shown(detail_for(submission, organizer)), seen.get(pk, []))
            for part in visibility_of(submission.phase, organizer).own_parts
            if (texts := stored.get((pk, submission.phase.labels_id, part)))
        ]
        for pk, submission in by_id.items()
    }


def mark_seen_scores(challenge: Challenge) -> None:
    """Just before the labels in force are replaced.

    Only these scores are shown later. One that was hidden would be one more number to decode.
    """
    phases = challenge.phases.filter(published_at=None)
    showing = [phase for phase in phases if visibility_of(phase, organizer=False).own_parts]
    Evaluation.objects.filter(
        labels=challenge.labels_id, status=Status.SCORED, submission__phase__in=showing
    ).update(seen=True)


def _seen_reports(submissions: list[int]) -> dict[int, list[str]]:
    """By submission id, the latest first."""
    rows = Score.objects.filter(
        evaluation__submission__in=submissions, evaluation__seen=True, part=PUBLIC
    ).order_by("-evaluation__labels")
    reports: dict[int, list[str]] = {}
    for pk, text in rows.values_list("evaluation__submission", "report"):
        reports.setdefault(pk, []).append(text)
    return reports


def _shown(part: str, report: Report, seen: list[str]) -> ShownScore:
    older = [_report(text).shown(Detail.ONE_NUMBER) for text in seen if part == PUBLIC]
    scores = [
        EarlierScore(one.ranking.name, one.ranking.title, one.score) for one in [report, *older]
    ]
    return ShownScore(part, report, [old for new, old in pairwise(scores) if old != new])


def _report(text: str, figures: str = "[]") -> Report:
    report = Report.from_json(text)
    report.figures = msgspec.json.decode(figures, type=list[AnyFigure])
    return report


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


def announce(submission: Submission, reports: dict[str, Report]) -> None:
    """Mail the sender what their team may see."""
    if submission.user is None or not submission.user.mail_scores:
        return
    text = "Its score stays hidden until the results are published."
    for part in visibility_of(submission.phase, organizer=False).own_parts[:1]:
        text = f"{reports[part].ranking.title}: {score_text(reports[part].score)}"
    subject = f"Submission {submission.pk} to {submission.track.title} is scored"
    notify(
        submission.phase.challenge, [submission.user], subject, text, submission.get_absolute_url()
    )

"""Ask an organizer's scorer, and make ordinary reports of its numbers."""

from collections.abc import Callable, Sequence

import numpy as np
from msgspec import structs

from ...contract.problems import listed
from ...contract.report import Measurement, Report
from ...contract.spec import MetricSpec, ScorerSpec, TrackSpec
from ...resampling.draws import BATCH, RESAMPLES
from ...resampling.statistics import percentile_interval
from ..predictions import Predictions
from ..scorer import Scorer
from .answers import Answer, Outcome, failure, metrics_named
from .requests import Case, request_for

# It runs `program` on a request, for at most so many seconds.
Run = Callable[[bytes, float], Answer]


def ask(scorer: ScorerSpec, cases: Sequence[Case], ranking: str | None, run: Run) -> Answer:
    """All cases go to one process."""
    seconds = sum(scorer.seconds + case.interval_seconds for case in cases)
    answer = run(request_for(cases, ranking), seconds)
    if len(answer.outcomes) != len(cases) and not answer.error:
        return Answer(error="It left an answer with the wrong number of results.")
    return answer


def own_reports(
    spec: TrackSpec, scored: Sequence[tuple[Scorer, Predictions]], run: Run
) -> list[Report]:
    """Raises `ScorerFailure`. The time for intervals is shared by the number of items."""
    scorer = spec.scorer
    assert scorer
    items = sum(one.basis.items for one, _ in scored) or 1
    cases = [
        Case(one, predictions, scorer.interval_seconds * one.basis.items / items)
        for one, predictions in scored
    ]
    # A part without any label has no score, and no scorer expects an empty table.
    labelled = [case for case in cases if case.scorer.basis.items]
    answer = ask(scorer, labelled, spec.ranking.own if scorer.tried else None, run)
    if answer.error:
        raise failure(f"The scorer {scorer.file} failed", traceback=answer.error)
    metrics = [metric for metric in spec.metrics if metric.own is not None]
    if not scorer.tried and answer.outcomes:
        metrics = own_metrics(spec, answer.outcomes[0])
    outcomes = iter(answer.outcomes)
    undefined = Outcome(dict.fromkeys(metric.own or "" for metric in metrics), 0.0)
    return [
        _report(scorer, metrics, case, next(outcomes) if case.scorer.basis.items else undefined)
        for case in cases
    ]


def own_metrics(spec: TrackSpec, outcome: Outcome) -> list[MetricSpec]:
    """As a first answer names them."""
    assert spec.scorer
    others = [metric.name for metric in spec.metrics if metric.own is None]
    metrics = metrics_named(spec.scorer.file, list(outcome.values), others)
    metrics[0].higher_is_better = spec.ranking.higher_is_better
    return metrics


def require_same_names(scorer: ScorerSpec, metrics: list[MetricSpec], outcome: Outcome) -> None:
    """Participants see the names, so none may depend on a label or on a file."""
    if set(outcome.values) != {metric.own for metric in metrics}:
        before = listed(metric.own or "a lone number" for metric in metrics)
        now = listed((key or "a lone number" for key in outcome.values), 30)
        fix = "Return the same keys for every file and split."
        raise failure(f"The scorer {scorer.file} returned {before}, and then {now}", fix)


def _report(scorer: ScorerSpec, metrics: list[MetricSpec], case: Case, outcome: Outcome) -> Report:
    require_same_names(scorer, metrics, outcome)
    measured = [
        Measurement(**structs.asdict(metric), value=outcome.values[metric.own or ""])
        for metric in metrics
    ]
    drawn = outcome.resamples[: len(outcome.resamples) // BATCH * BATCH]
    report = case.scorer.report_beside(case.predictions.values)
    return structs.replace(
        report,
        metrics=[*measured, *report.metrics],
        interval=percentile_interval(np.array(drawn, dtype=float)),
        resamples=[*drawn, *[None] * (RESAMPLES - len(drawn))],
        drawn=len(drawn),
    )

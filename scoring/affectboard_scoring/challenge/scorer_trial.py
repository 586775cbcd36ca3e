"""Try an organizer's scorer on a perfect and a shuffled submission, and settle its metrics."""

from typing import NamedTuple

import numpy as np
from msgspec import structs

from ..contract.problems import ChallengeError, listed
from ..contract.rounding import score_text
from ..contract.spec import MetricSpec, TrackSpec
from ..contract.splits import TRAIN, UNLABELLED
from ..scorer.own.answers import Outcome, failure
from ..scorer.own.reports import Run, ask, own_metrics, require_same_names
from ..scorer.own.requests import Case
from ..scorer.predictions import Predictions
from .track import Track


class Trial(NamedTuple):
    """What a site stores of the track from now on, and what its organizer is told."""

    spec: TrackSpec
    notes: list[str]


def try_scorer(track: Track, run: Run) -> Trial:
    """Raises `ScorerFailure`, with the traceback if there is one."""
    spec, scorer = track.spec, track.spec.scorer
    assert scorer
    subject = f"The scorer {scorer.file} of the track {track.slug}"
    splits = [split for split in track.splits if _is_scored(track, split)]
    cases = [case for split in splits for case in _cases(track, split, scorer.interval_seconds)]
    if not cases:
        raise failure(
            f"{subject} cannot be tried", "Give it a validation or test split with labels."
        )
    answer = ask(scorer, cases, None, run)
    if answer.error:
        done = len(answer.outcomes)
        which = f"a {('perfect', 'shuffled')[done % 2]} {splits[done // 2 % len(splits)]}"
        cause = f"{subject} failed on {which} submission" if done else f"{subject} failed"
        raise failure(cause, traceback=answer.error)
    metrics = own_metrics(spec, answer.outcomes[0])
    notes = [f"{subject} runs with {listed(track.scorer_files, 8)}."]
    for split, perfect, shuffled in zip(
        splits, answer.outcomes[::2], answer.outcomes[1::2], strict=True
    ):
        for outcome in (perfect, shuffled):
            require_same_names(scorer, metrics, outcome)
        _require_sense(f"{subject}, on the {split} split,", metrics[0], perfect, shuffled)
        notes.append(
            f"On the {split} split, a perfect submission gets {_in_words(metrics, perfect)}. "
            f"A shuffled one gets {_in_words(metrics, shuffled)}. {_speed(shuffled)}"
        )
    for metric in metrics[1:]:
        metric.higher_is_better = _gain(metric, *answer.outcomes[-2:]) >= 0
    others = [metric for metric in spec.metrics if metric.own is None]
    tried = structs.replace(scorer, tried=True)
    return Trial(structs.replace(spec, metrics=[*metrics, *others], scorer=tried), notes)


def _is_scored(track: Track, split: str) -> bool:
    if split in (TRAIN, UNLABELLED):
        return False
    try:
        track.scorer(split)
    except ChallengeError:
        return False
    return True


def _cases(track: Track, split: str, interval_seconds: float) -> list[Case]:
    scorer, manifest = track.scorer(split), track.manifest(split)
    perfect = scorer.key.values.copy()
    for column in perfect:  # no submission has gaps
        column[np.isnan(column)] = column[~np.isnan(column)][0]
    shuffled = perfect[:, np.random.RandomState(0).permutation(perfect.shape[1])]
    return [
        Case(scorer, Predictions(manifest, perfect, texts=scorer.key.texts)),
        Case(scorer, Predictions(manifest, shuffled, texts=scorer.key.texts), interval_seconds),
    ]


def _gain(metric: MetricSpec, perfect: Outcome, shuffled: Outcome) -> float:
    best, chance = (outcome.values[metric.own or ""] for outcome in (perfect, shuffled))
    return 0.0 if best is None or chance is None else best - chance


def _require_sense(subject: str, ranking: MetricSpec, perfect: Outcome, shuffled: Outcome) -> None:
    best, chance = (outcome.values[ranking.own or ""] for outcome in (perfect, shuffled))
    if best is None and chance is None:
        fix = "Look for a division by zero, or for missing labels, which are NaN."
        raise failure(f"{subject} gives no finite {ranking.title} for either submission", fix)
    if ranking.sign * _gain(ranking, perfect, shuffled) < -1e-9:
        cause = (
            f"{subject} would rank a shuffled submission ({score_text(chance)}) "
            f"above a perfect one ({score_text(best)})"
        )
        other = "false" if ranking.higher_is_better else "true"
        raise failure(cause, f"Set higher_is_better = {other} on the track, or fix the scorer.")
    if shuffled.resample_error:
        fix = "A resample may lack a rare label. Fix it, or set the scorer's interval_seconds = 0."
        cause = f"{subject} failed on the resamples that give intervals"
        raise failure(cause, fix, shuffled.resample_error)


def _in_words(metrics: list[MetricSpec], outcome: Outcome) -> str:
    return ", ".join(f"{one.title} {score_text(outcome.values[one.own or ''])}" for one in metrics)


def _speed(outcome: Outcome) -> str:
    count = len(outcome.resamples)
    interval = f"its interval has {count:,} resamples" if count else "it gets no interval"
    return f"That took {outcome.seconds:.3f} s, and {interval}."

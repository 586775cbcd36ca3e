"""Compare entries on their shared resamples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .bootstrap import percentile_interval
from .metrics import METRICS
from .result import Result


@dataclass(frozen=True)
class Comparison:
    first: Result
    second: Result
    difference: float | None  # first less second
    interval: tuple[float, float] | None
    p_value: float | None  # two-sided
    better: str | None  # "first" or "second", if p < 0.05


def _require_pairing(results: Sequence[Result]) -> None:
    if len({(result.track, result.split, result.metric, result.items, result.groups) for result in results}) > 1:
        raise ValueError("Only results of the same track and split can be compared.")


def paired_test(first: Result, second: Result) -> Comparison:
    """p is twice the share of resamples on the rarer side of zero, with one added to both counts."""
    _require_pairing([first, second])
    if first.score is None or second.score is None:
        return Comparison(first, second, None, None, None, None)
    difference = first.score - second.score
    differences = first.resamples - second.resamples
    differences = differences[~np.isnan(differences)]
    if not len(differences):
        return Comparison(first, second, difference, None, None, None)
    differences[np.abs(differences) < 1e-12] = 0  # equal scores may differ in their last bits
    rarer_side = min(np.count_nonzero(differences <= 0), np.count_nonzero(differences >= 0))
    p_value = min(1.0, 2 * (int(rarer_side) + 1) / (len(differences) + 1))
    leader = "first" if (difference > 0) == METRICS[first.metric].higher_is_better else "second"
    interval = percentile_interval(differences)
    return Comparison(first, second, difference, interval, p_value, leader if p_value < 0.05 else None)


def rank_intervals(results: Sequence[Result]) -> list[tuple[int, int]]:
    """The best and worst rank of each entry in the middle 95% of resamples. Ties share the better rank."""
    _require_pairing(results)
    if not results:
        return []
    sign = -1 if METRICS[results[0].metric].higher_is_better else 1
    losses = np.nan_to_num(sign * np.stack([result.resamples for result in results], axis=1), nan=np.inf).round(12)
    ranks = np.stack([np.searchsorted(np.sort(resample), resample) + 1 for resample in losses])
    best = np.quantile(ranks, 0.025, axis=0, method="lower")
    worst = np.quantile(ranks, 0.975, axis=0, method="higher")
    return list(zip(best.tolist(), worst.tolist(), strict=True))

"""Compare entries on their shared resamples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..contract.arrays import Floats, Mask
from ..resampling.statistics import percentile_interval
from ..metrics import METRICS
from .result import Result

_TIE = 1e-12  # equal scores may differ in their last bits
_RESAMPLES_AT_ONCE = 50


@dataclass(frozen=True)
class Comparison:
    first: Result
    second: Result
    difference: float | None  # first less second
    interval: tuple[float, float] | None
    p_value: float | None  # two-sided
    better: str | None  # "first" or "second", if p < 0.05


def _require_pairing(results: Sequence[Result]) -> None:
    if (
        len(
            {
                (result.track, result.split, result.metric, result.items, result.groups)
                for result in results
            }
        )
        > 1
    ):
        raise ValueError("Only results of the same track and split can be compared.")


def _unit(results: Sequence[Result]) -> float:
    """What a tie is measured against: errors are as tiny or huge as the labels."""
    if METRICS[results[0].metric].higher_is_better:
        return 1.0
    return min((result.score for result in results if result.score), default=1.0)


def paired_test(first: Result, second: Result) -> Comparison:
    _require_pairing([first, second])
    if first.score is None or second.score is None:
        return Comparison(first, second, None, None, None, None)
    difference, differences = first.score - second.score, first.resamples - second.resamples
    if (interval := percentile_interval(differences)) is None:
        return Comparison(first, second, difference, None, None, None)
    p_value = float(p_values(differences / _unit([first, second])))
    leader = "first" if difference * METRICS[first.metric].sign > 0 else "second"
    return Comparison(
        first, second, difference, interval, p_value, leader if p_value < 0.05 else None
    )


def p_values(differences: Floats) -> Floats:
    """Twice the share of resamples (the last axis) on the rarer side of zero, with one added to both counts."""
    rarer_side = np.minimum((differences <= _TIE).sum(axis=-1), (differences >= -_TIE).sum(axis=-1))
    return np.minimum(1.0, 2 * (rarer_side + 1) / ((~np.isnan(differences)).sum(axis=-1) + 1))


def rank_intervals(results: Sequence[Result]) -> list[tuple[int, int]]:
    """The best and worst rank of each entry in the middle 95% of resamples. Ties share the better rank."""
    _require_pairing(results)
    if not results:
        return []
    resamples = np.stack([result.resamples for result in results]) / _unit(results)
    return rank_bounds(resamples * METRICS[results[0].metric].sign)


def rank_bounds(resamples: Floats) -> list[tuple[int, int]]:
    """`rank_intervals` for an array of entries by resamples in which higher is better."""
    entries = len(resamples)
    ranks = np.empty(resamples.shape[::-1], dtype=np.int32)
    for first in range(0, len(ranks), _RESAMPLES_AT_ONCE):
        block = slice(first, first + _RESAMPLES_AT_ONCE)
        losses = np.ascontiguousarray(-resamples[:, block].T, dtype=np.float64)
        losses[np.isnan(losses)] = np.finfo(np.float64).max
        order = np.argsort(losses, axis=1)
        steps = np.diff(np.take_along_axis(losses, order, axis=1), axis=1, prepend=-np.inf) > _TIE
        np.put_along_axis(
            ranks[block],
            order,
            np.maximum.accumulate(steps * np.arange(1, entries + 1), axis=1),
            axis=1,
        )
    ordered = np.sort(np.ascontiguousarray(ranks.T), axis=1)
    tail = int(0.025 * (len(ranks) - 1))
    return list(zip(ordered[:, tail].tolist(), ordered[:, -1 - tail].tolist(), strict=True))


def significant_gains(gains: Floats, resampled_gains: Floats) -> Mask:
    """Which paired differences exceed zero, with a 5% chance of any false finding among them all.

    This is the max-T bootstrap: each difference is measured in its own standard errors, against the 95th
    percentile of the largest deviation among all differences in a resample. Bonferroni's or Holm's
    correction could find nothing beyond 25 entries, since 1,000 resamples give no p below 0.002.
    """
    deviations = np.nan_to_num(resampled_gains - gains[:, None])
    errors = np.sqrt(np.square(deviations).mean(axis=1))
    varying = errors > _TIE
    critical = np.quantile(
        (np.abs(deviations[varying]) / errors[varying, None]).max(axis=0, initial=0), 0.95
    )
    return (gains > critical * errors + _TIE) & ~np.isnan(resampled_gains).all(axis=1)

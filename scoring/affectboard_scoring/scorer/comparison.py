"""Compare results on their shared resamples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..resampling.statistics import on_shared_resamples, p_values, percentile_interval, rank_bounds
from .result import Result


@dataclass(frozen=True)
class Comparison:
    """Whether two runs really differ. A value is None where it is undefined.

    - `first` and `second` are their results.
    - `difference` is the first score less the second, and `interval` is its 95% interval.
    - `p_value` is that of a two-sided paired bootstrap test.
    - `better` is "first" or "second" if p is below 0.05, and otherwise None.
    """

    first: Result
    second: Result
    difference: float | None
    interval: tuple[float, float] | None
    p_value: float | None
    better: str | None


def paired_test(first: Result, second: Result) -> Comparison:
    """The `Comparison` of two results. Raises ValueError unless they share a track and a split."""
    _require_pairing([first, second])
    if first.score is None or second.score is None:
        return Comparison(first, second, None, None, None, None)
    difference, differences = first.score - second.score, first.resamples - second.resamples
    if (interval := percentile_interval(differences)) is None:
        return Comparison(first, second, difference, None, None, None)
    p_value = float(p_values(differences / _unit([first, second])))
    leader = "first" if difference * first.report.ranking.sign > 0 else "second"
    better = leader if p_value < 0.05 else None
    return Comparison(first, second, difference, interval, p_value, better)


def rank_intervals(results: Sequence[Result]) -> list[tuple[int, int]]:
    """The best and the worst plausible rank of each result, among results of one track and split.

    They are the ends of the middle 95% of its ranks in the resamples. Ties share the better rank.
    """
    _require_pairing(results)
    if not results:
        return []
    scores = np.array([result.score for result in results], dtype=float)
    resamples = np.stack([result.resamples for result in results])
    resamples = on_shared_resamples(scores, resamples) / _unit(results)
    return rank_bounds(resamples * results[0].report.ranking.sign)


def _require_pairing(results: Sequence[Result]) -> None:
    settings = {(one.track, one.split, one.metric, one.items, one.groups) for one in results}
    if len(settings) > 1:
        raise ValueError("Only results of the same track and split can be compared.")


def _unit(results: Sequence[Result]) -> float:
    """What a tie is measured against: errors are as tiny or huge as the labels."""
    if results[0].report.ranking.span:
        return 1.0
    return min((abs(result.score) for result in results if result.score), default=1.0)

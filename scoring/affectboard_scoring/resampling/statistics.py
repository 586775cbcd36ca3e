"""Intervals and tests on resamples. Entries are paired: they were scored on the same draws."""

import numpy as np

from ..contract.arrays import Floats, Ints, Mask
from .draws import BATCH

_TIE = 1e-12  # equal scores may differ in their last bits
_RESAMPLES_AT_ONCE = 50


def percentile_interval(resamples: Floats) -> tuple[float, float] | None:
    """The middle 95% of the resamples in which the metric is defined."""
    ordered = np.sort(resamples[~np.isnan(resamples)])
    if not len(ordered):
        return None
    places = np.array([0.025, 0.975]) * (len(ordered) - 1)
    low, high = np.interp(places, np.arange(len(ordered)), ordered)
    return float(low), float(high)


def resamples_made(resamples: Floats) -> Ints:
    """How many each entry has, along the last axis. A slow scorer leaves the last batches NaN.

    >>> resamples_made(np.array([[0.5] * 199 + [np.nan] * 801, [np.nan] * 1000])).tolist()
    [200, 0]
    """
    batches = resamples.reshape(*resamples.shape[:-1], resamples.shape[-1] // BATCH, BATCH)
    begun = ~np.isnan(batches).all(axis=-1)
    made: Ints = BATCH * (begun * np.arange(1, begun.shape[-1] + 1)).max(axis=-1, initial=0)
    return made


def shared_resamples(resamples: Floats) -> int:
    """How many of the first ones all entries have, apart from those entries that have none."""
    made = resamples_made(resamples)
    return int(made[made > 0].min()) if made.any() else 0


def on_shared_resamples(values: Floats, resamples: Floats) -> Floats:
    """Entries by those resamples alone. An entry that has none keeps its value in each."""
    shared = resamples[:, : shared_resamples(resamples) or 1]
    lacking = resamples_made(resamples) == 0
    if not lacking.any():
        return shared
    return np.where(lacking[:, None], values[:, None].astype(shared.dtype), shared)


def p_values(differences: Floats) -> Floats:
    """Twice the share of resamples (the last axis) on the rarer side of zero.

    One is added to both counts.
    """
    rarer_side = np.minimum((differences <= _TIE).sum(axis=-1), (differences >= -_TIE).sum(axis=-1))
    return np.minimum(1.0, 2 * (rarer_side + 1) / ((~np.isnan(differences)).sum(axis=-1) + 1))


def rank_bounds(resamples: Floats) -> list[tuple[int, int]]:
    """Each entry's best and worst rank in the middle 95%, from entries by resamples.

    Higher is better, and ties share the better rank.
    """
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

    This is the max-T bootstrap: each difference is measured in its own standard errors,
    against the 95th percentile of the largest deviation among all differences in a resample.
    Bonferroni's or Holm's correction could find nothing beyond 25 entries, since 1,000 resamples
    give no p below 0.002.
    """
    deviations = np.nan_to_num(resampled_gains - gains[:, None])
    errors = np.sqrt(np.square(deviations).mean(axis=1))
    varying = errors > _TIE
    critical = np.quantile(
        (np.abs(deviations[varying]) / errors[varying, None]).max(axis=0, initial=0), 0.95
    )
    return (gains > critical * errors + _TIE) & ~np.isnan(resampled_gains).all(axis=1)

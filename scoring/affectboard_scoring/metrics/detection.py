"""How well a score tells a yes from a no, at any threshold."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..contract.arrays import Floats, Ints
from .metric import SCORES, Metric
from .ranks import Evaluate, Order, Sorted, Weights, dot, exact_for, once_with

_MOST_STRETCHES = 32  # into which the rows are cut, to find roughly where the errors are equal


def auc(labels: Floats, predictions: Floats, weights: Floats) -> float:
    """The area under the ROC curve: how often a yes scores above a no. A tie counts half.

    >>> auc(np.array([0.0, 0, 1, 1]), np.array([0.1, 0.4, 0.35, 0.8]), np.ones(4))
    0.75
    """
    return once_with(_prepare_auc, labels, predictions, weights)


def average_precision(labels: Floats, predictions: Floats, weights: Floats) -> float:
    """The mean, over the items labelled yes, of the precision with their score as the threshold.

    >>> round(average_precision(np.array([0.0, 0, 1, 1]), np.array([1.0, 4, 3, 8]), np.ones(4)), 3)
    0.833
    """
    return once_with(_prepare_average_precision, labels, predictions, weights)


def eer(labels: Floats, predictions: Floats, weights: Floats) -> float:
    """The equal error rate: where misses equal false alarms on the ROC curve, joined by lines.

    >>> eer(np.array([0.0, 0, 1, 1]), np.array([0.1, 0.4, 0.35, 0.8]), np.ones(4))
    0.5
    """
    return once_with(_prepare_eer, labels, predictions, weights)


def _yes_and_no(labels: Floats, scores: Floats, groups: Ints, asked: Floats) -> list[Order]:
    return [Order(scores[rows], groups[rows], asked) for rows in (labels == 1, labels != 1)]


def _prepare_auc(labels: Floats, scores: Floats, groups: Ints) -> Evaluate:
    yes = np.flatnonzero(labels == 1)
    yes = yes[np.argsort(scores[yes])]  # so that the totals are read in their order
    noes, yes_groups = Order(scores[labels != 1], groups[labels != 1], scores[yes]), groups[yes]
    yeses_by_group = np.bincount(yes_groups, minlength=groups.max(initial=0) + 1)

    def evaluate(weights: Weights) -> Floats:
        totals = noes.totals(weights)
        ranks, all_noes = noes.doubled_ranks(totals), totals[noes.everything]
        all_yeses = yeses_by_group @ weights[: len(yeses_by_group)]
        wins = dot(weights.take(yes_groups, axis=0), ranks)
        return np.minimum(wins / (2 * all_yeses * all_noes), 1)

    return evaluate


def _prepare_average_precision(labels: Floats, scores: Floats, groups: Ints) -> Evaluate:
    yes = np.flatnonzero(labels == 1)
    yes = yes[np.argsort(-scores[yes])]
    yeses, noes = _yes_and_no(labels, -scores, groups, -scores[yes])

    def evaluate(weights: Weights) -> Floats:
        yes_totals = yeses.totals(weights)
        hits = yes_totals.take(yeses.up_to, axis=0)
        flagged = noes.totals(weights).take(noes.up_to, axis=0)
        flagged += hits
        precision = np.divide(hits, np.maximum(flagged, 1e-30, out=flagged), out=hits)
        return dot(weights.take(groups[yes], axis=0), precision) / yes_totals[yeses.everything]

    return evaluate


def _prepare_eer(labels: Floats, scores: Floats, groups: Ints) -> Evaluate:
    """All resamples cross at about the same threshold, so only the rows near it are visited."""
    order = np.argsort(scores)
    labels, scores, groups = labels[order], scores[order], groups[order]
    cuts, rows_below = _counts_below_cuts(labels, scores, groups)

    def evaluate(weights: Weights) -> Floats:
        noes, yeses = (rows_below @ weights[: rows_below.shape[-1]]).astype(np.float64)
        cuts_passed = (yeses / yeses[-1] < 1 - noes / noes[-1]).sum(axis=0)
        if not cuts_passed.any():  # there is no yes, or no no
            return np.full(weights.shape[1], np.nan)
        first = cuts_passed[cuts_passed > 0].min() - 1
        near = slice(cuts[first], cuts[cuts_passed.max()])
        thresholds = np.append(-np.inf, np.unique(scores[near]))
        near_yeses, near_noes = _yes_and_no(labels[near], scores[near], groups[near], thresholds)
        yes_totals, no_totals = near_yeses.totals(weights), near_noes.totals(weights)
        resamples = np.arange(weights.shape[1])

        def errors(threshold: Ints) -> tuple[Floats, Floats]:
            """Misses and false alarms, if only scores above the threshold count as a yes."""
            missed = yeses[first] + yes_totals[near_yeses.up_to[threshold], resamples]
            rejected = noes[first] + no_totals[near_noes.up_to[threshold], resamples]
            return missed / yeses[-1], 1 - rejected / noes[-1]

        return _crossing(errors, len(thresholds), len(resamples))

    return evaluate


def _counts_below_cuts(labels: Floats, scores: Floats, groups: Ints) -> tuple[Ints, Weights]:
    """Cuts between sorted rows that part no tie; and the rows below, by label, cut and group."""
    rows, group_count = len(scores), int(groups.max()) + 1
    stretches = min(rows // group_count + 1, _MOST_STRETCHES)  # so the counts stay as few as rows
    cuts = np.append(np.searchsorted(scores, scores[:: rows // stretches + 1]), rows)
    next_cut = np.repeat(np.arange(1, len(cuts)), np.diff(cuts))
    cells = ((labels == 1) * len(cuts) + next_cut) * group_count + groups
    counts = np.bincount(cells, minlength=2 * len(cuts) * group_count)
    return cuts, counts.reshape(2, len(cuts), group_count).cumsum(axis=1, dtype=exact_for(rows))


def _crossing(
    errors: Callable[[Ints], tuple[Floats, Floats]], thresholds: int, resamples: int
) -> Floats:
    """Misses rise and false alarms fall, so halving finds the thresholds around the crossing."""
    low, high = np.zeros(resamples, dtype=np.intp), np.full(resamples, thresholds - 1)
    for _ in range(thresholds.bit_length()):
        middle = (low + high) // 2
        too_low = np.less(*errors(middle))
        low, high = np.where(too_low, middle, low), np.where(too_low, high, middle)
    (misses, alarms), (next_misses, next_alarms) = errors(low), errors(high)
    share = (alarms - misses) / (alarms - misses + next_misses - next_alarms)
    return misses + share * (next_misses - misses)


_share = partial(Metric, takes=SCORES, span=1)

METRICS = (
    _share("auc", "AUC", auc, fast=Sorted(_prepare_auc)),
    _share("average_precision", "AP", average_precision, fast=Sorted(_prepare_average_precision)),
    _share("eer", "EER", eer, higher_is_better=False, fast=Sorted(_prepare_eer, rows_per_visit=40)),
)

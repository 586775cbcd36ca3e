"""How well a score tells a yes from a no, at any threshold. Each needs both among the labels."""

from functools import partial

import numpy as np

from ..contract.arrays import Floats, Ints
from .metric import SCORES, Metric
from .ranks import Evaluate, Order, Sorted, Weights, dot, once_with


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
        ranks, all_noes = noes.doubled_ranks(weights)
        all_yeses = yeses_by_group @ weights[: len(yeses_by_group)]
        return dot(weights.take(yes_groups, axis=0), ranks) / (2 * all_yeses * all_noes)

    return evaluate


def _prepare_average_precision(labels: Floats, scores: Floats, groups: Ints) -> Evaluate:
    yes = labels == 1
    yeses, noes = _yes_and_no(labels, -scores, groups, -scores[yes])

    def evaluate(weights: Weights) -> Floats:
        yes_totals = yeses.totals(weights)
        hits = yes_totals.take(yeses.up_to, axis=0)
        flagged = hits + noes.totals(weights).take(noes.up_to, axis=0)
        precision = hits / np.maximum(flagged, 1e-30)
        return dot(weights.take(groups[yes], axis=0), precision) / yes_totals[yeses.everything]

    return evaluate


def _prepare_eer(labels: Floats, scores: Floats, groups: Ints) -> Evaluate:
    thresholds = np.concatenate([[-np.inf], np.unique(scores)])
    yeses, noes = _yes_and_no(labels, scores, groups, thresholds)

    def evaluate(weights: Weights) -> Floats:
        yes_totals, no_totals = yeses.totals(weights), noes.totals(weights)
        resamples = np.arange(weights.shape[1])

        def errors(threshold: Ints) -> tuple[Floats, Floats]:
            """Misses and false alarms, if only scores above the threshold count as a yes."""
            missed = yes_totals[yeses.up_to[threshold], resamples].astype(np.float64)
            rejected = no_totals[noes.up_to[threshold], resamples].astype(np.float64)
            return missed / yes_totals[yeses.everything], 1 - rejected / no_totals[noes.everything]

        # Misses rise and false alarms fall, so halving finds the thresholds around the crossing.
        low, high = np.zeros_like(resamples), np.full_like(resamples, len(thresholds) - 1)
        while (high - low > 1).any():
            middle = (low + high) // 2
            too_low = np.less(*errors(middle))
            low, high = np.where(too_low, middle, low), np.where(too_low, high, middle)
        (misses, alarms), (next_misses, next_alarms) = errors(low), errors(high)
        share = (alarms - misses) / (alarms - misses + next_misses - next_alarms)
        return misses + share * (next_misses - misses)

    return evaluate


_share = partial(Metric, takes=SCORES, span=1)

METRICS = (
    _share("auc", "AUC", auc, fast=Sorted(_prepare_auc)),
    _share("average_precision", "AP", average_precision, fast=Sorted(_prepare_average_precision)),
    _share("eer", "EER", eer, higher_is_better=False, fast=Sorted(_prepare_eer)),
)

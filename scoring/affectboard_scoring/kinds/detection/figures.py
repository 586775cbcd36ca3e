"""ROC and precision-recall curves."""

import numpy as np

from ...contract.arrays import Floats
from ...contract.report import AnyFigure, Curves, Line

_MOST_LINES = 12
_MOST_POINTS = 100


def curves(labels: Floats, scores: Floats, targets: list[str]) -> list[AnyFigure]:
    """One line for each of the first targets that has both a yes and a no."""
    roc, precision_recall = [], []
    for name, truth, given in zip(targets[:_MOST_LINES], labels, scores, strict=False):
        yes, no = np.sort(given[truth == 1]), np.sort(given[truth == 0])
        if not (len(yes) and len(no)):
            continue
        thresholds = np.unique(np.concatenate([_spread(yes), _spread(no)]))[::-1]
        hits, alarms = (len(one) - np.searchsorted(one, thresholds) for one in (yes, no))
        recall = hits / len(yes)
        roc.append(Line(name, [0, *_points(alarms / len(no))], [0, *_points(recall)]))
        precision_recall.append(Line(name, _points(recall), _points(hits / (hits + alarms))))
    if not roc:
        return []
    return [
        Curves(
            name="roc", title="ROC curve", x_title="False alarm rate", y_title="Recall", lines=roc
        ),
        Curves(
            name="precision_recall",
            title="Precision and recall",
            x_title="Recall",
            y_title="Precision",
            lines=precision_recall,
        ),
    ]


def _spread(ordered: Floats) -> Floats:
    return ordered[np.linspace(0, len(ordered) - 1, _MOST_POINTS // 2).astype(np.intp)]


def _points(values: Floats) -> list[float]:
    return values.round(4).tolist()

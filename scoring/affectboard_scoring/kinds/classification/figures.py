"""Which classes are taken for which."""

import numpy as np

from ...contract.arrays import Floats
from ...contract.report import AnyFigure, Matrix, Table


def confusion_and_recall(
    labels: Floats, predictions: Floats, classes: list[str]
) -> list[AnyFigure]:
    """For one target. Their size grows with the items, not with the square of the classes."""
    labelled, size = ~np.isnan(labels), len(classes)
    truth, guess = labels[labelled].astype(np.intp), predictions[labelled].astype(np.intp)
    cells, counts = np.unique(truth * size + guess, return_counts=True)
    confusion = Matrix(
        name="confusion",
        title="Confusion matrix",
        names=classes,
        rows=(cells // size).tolist(),
        columns=(cells % size).tolist(),
        counts=counts.tolist(),
    )
    hits = np.bincount(truth[truth == guess], minlength=size).tolist()
    support = np.bincount(truth, minlength=size).tolist()
    recall = Table(
        name="recall",
        title="Recall by class",
        columns=["Class", "Recall"],
        names=classes,
        rows=[[hit / total if total else None] for hit, total in zip(hits, support, strict=True)],
    )
    return [recall, confusion]

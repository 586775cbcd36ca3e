"""Each metric as another library computes it, with awkward synthetic data for it."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import audmetric
import numpy as np
from scipy import stats
from sklearn import metrics as sklearn

from tests.support.scorers import scorer_for

CLASSES = 5


def _varies(*columns):
    return all(np.ptp(column) > 0 for column in columns)


def _where(defined, oracle, otherwise=np.nan):
    return lambda y, x: oracle(y, x) if defined(y, x) else otherwise


def _correlation(test):
    return _where(_varies, lambda y, x: test(y, x).statistic)


def _labels_vary(oracle):
    return _where(lambda y, x: _varies(y), oracle)


def _with_a_yes(oracle):
    return _where(lambda y, x: (y == 1).any(), oracle)


def _over_present(score):
    return lambda y, x: score(y, x, labels=np.unique(y), average="macro", zero_division=0)


def _eer(y, x):
    alarms, hits, _ = sklearn.roc_curve(y, x)
    return np.interp(1, alarms + hits, alarms)


def _on_cells(score):
    """A cell without a label counts as a no on both sides."""
    return lambda y, x: score(np.nan_to_num(y), np.where(np.isnan(y), 0, x))


def _on_likeliest(oracle):
    return lambda y, x: oracle(y.argmax(axis=1), x.argmax(axis=1))


_f1 = partial(sklearn.f1_score, zero_division=0)
_OF_NUMBERS = {
    "ccc": _where(_varies, audmetric.concordance_cc, 0),
    "pcc": _correlation(stats.pearsonr),
    "spearman": _correlation(stats.spearmanr),
    "kendall": _correlation(stats.kendalltau),
    "rmse": sklearn.root_mean_squared_error,
    "mae": sklearn.mean_absolute_error,
    "mse": sklearn.mean_squared_error,
    "r2": _labels_vary(sklearn.r2_score),
}
_OF_CLASSES = {
    "uar": _over_present(sklearn.recall_score),
    "accuracy": sklearn.accuracy_score,
    "macro_f1": _over_present(sklearn.f1_score),
    "weighted_f1": partial(_f1, average="weighted"),
    "micro_f1": partial(_f1, average="micro"),
}
_kappa = partial(sklearn.cohen_kappa_score, labels=range(CLASSES), weights="quadratic")
_OF_SCORES = {
    "auc": _labels_vary(sklearn.roc_auc_score),
    "average_precision": _with_a_yes(sklearn.average_precision_score),
    "eer": _labels_vary(_eer),
}
# By the form of the data, and then by name. These get one target at a time.
_BY_TARGET = {
    "numbers": _OF_NUMBERS,
    "classes": _OF_CLASSES,
    "ordered": {"kappa": _where(_varies, _kappa, 0), "spearman": _OF_NUMBERS["spearman"]},
    "positive": {"f1": lambda y, x: _f1(y == 1, x == 1)},
    "labels": {"f1": _f1, "macro_f1": _f1, "uar": _OF_CLASSES["uar"]},
    "scores": _OF_SCORES,
    "probabilities": {"log_loss": partial(sklearn.log_loss, labels=[0, 1])},
    "class probabilities": {"auc": _OF_SCORES["auc"]},
}
# These get rows by targets.
_JOINT = {
    "labels": {
        "micro_f1": _on_cells(partial(_f1, average="micro")),
        "weighted_f1": _with_a_yes(_on_cells(partial(_f1, average="weighted"))),
        "jaccard": _on_cells(partial(sklearn.jaccard_score, average="samples", zero_division=1)),
    },
    "class probabilities": {
        "log_loss": lambda y, x: sklearn.log_loss(y.argmax(axis=1), x, labels=range(CLASSES)),
        "uar": _on_likeliest(_OF_CLASSES["uar"]),
    },
}
_TRACKS = {
    "numbers": {},
    "classes": {"classes": CLASSES},
    "ordered": {"classes": CLASSES, "ordered": True},
    "positive": {"classes": CLASSES, "positive": "c1"},
    "labels": {"kind": "multilabel"},
    "scores": {"kind": "detection"},
    "probabilities": {"kind": "detection", "probabilities": True},
    "class probabilities": {"kind": "detection", "classes": CLASSES},
}


class Case(NamedTuple):
    """A metric on one form of data."""

    form: str
    metric: str
    oracle: Callable
    joint: bool

    def __str__(self):
        return f"{self.metric} of {self.form}"

    def scorer(self, labels, groups, **more):
        return scorer_for(labels, groups, metric=self.metric, **_TRACKS[self.form], **more)

    def targets(self, labels, values):
        """For each target, or once for all: which rows have a label, the labels and the values."""
        if self.joint:
            return [(~np.isnan(labels).all(axis=0), labels.T, values.T)]
        return [(~np.isnan(y), y, x) for y, x in zip(labels, values, strict=True)]

    def expected(self, labels, values, rows, score=None):
        """The mean over the targets of `score(y, x, rows)`, which is the oracle unless given."""
        score = score or (lambda y, x, rows: self.oracle(y[rows], x[rows]))
        return np.mean(
            [
                score(y, x, rows[labelled[rows]]) if labelled[rows].any() else np.nan
                for labelled, y, x in self.targets(labels, values)
            ]
        )

    def data(self, seed, rows=48, trouble=""):
        """Labels and predictions, as targets by rows. The last class is predicted, but no label."""
        random = np.random.default_rng(seed)
        one_column = self.form in ("classes", "ordered", "positive", "class probabilities")
        truth, noise = random.random((2, 1 if one_column else 2, rows))
        if trouble == "rare":
            truth[:, 3:] = 0.1
        if trouble == "constant labels":
            truth[:] = 0.1 if seed % 2 else 0.9
        guess = np.full_like(truth, 0.3) if trouble == "constant" else 0.4 * truth + 0.6 * noise
        if trouble == "ties":
            truth, guess = np.floor(truth * 4) / 4, guess.round(1)
        labels, values = self._in_form(truth, guess)
        if trouble == "missing":
            labels = np.where(random.random(truth.shape) < 0.6, np.nan, labels)
        return labels.astype(float), values.astype(float)

    def _in_form(self, truth, guess):
        classes = np.floor(truth * (CLASSES - 1))
        if self.form == "numbers":
            return truth, guess
        if self.form == "class probabilities":
            if self.metric == "auc":  # it needs every class among the labels
                classes = np.floor(truth * CLASSES)
            places = np.arange(CLASSES)[:, None]
            shares = np.exp(-np.abs(places - guess * CLASSES))
            return places == classes, shares / shares.sum(axis=0)
        if "classes" in _TRACKS[self.form]:
            return classes, np.minimum(np.floor(guess * CLASSES), CLASSES - 1)
        return truth > 0.6, guess > 0.5 if self.form == "labels" else guess


CASES = [
    Case(form, metric, oracle, table is _JOINT)
    for table in (_BY_TARGET, _JOINT)
    for form, oracles in table.items()
    for metric, oracle in oracles.items()
]


def cases(*names):
    """Those with these names, such as "auc of scores"."""
    return [next(case for case in CASES if str(case) == name) for name in names]


def scores_of(report):
    """The score and then the resamples; NaN where undefined."""
    return np.array([report.score, *report.resamples], dtype=float)

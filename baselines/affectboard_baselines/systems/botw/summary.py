"""The relevance of each of a model's outputs, and the words that lead in it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from affectboard_scoring.contract.arrays import Floats, Ints
from affectboard_scoring.tables.writing import number_cells

from ...features.bags import Sparse
from ...model import Model
from ...recipes.bags import scale_of
from ...task import Task
from .network import networks_of
from .relevance import mean_relevance, relevance

_LEADING_WORDS = 20
_LEAST_COUNT = 3  # of a word in what is explained, for it to be listed
_DIGITS = 4


class Dimension(NamedTuple):
    """One output. Numbers are in the labels' units; a yes, or the class, is 1."""

    name: str
    labels: Floats
    predictions: Floats  # of the chosen seed, like the shares
    shares: Sparse  # rows by vocabulary
    leading: dict[str, list[dict[str, Any]]]  # over all seeds


def dimensions_of(
    model: Model, task: Task, features: Sparse, labels: Floats, counts: Ints
) -> Iterator[Dimension]:
    """`labels` is targets by rows, and `counts` says how often each word occurs."""
    scale = scale_of(model)
    makers = [
        (seeds, output)
        for seeds in networks_of(model)
        for output in range(len(seeds[0].biases[-1]))
    ]
    columns = zip(_names(task), makers, scale.distances(labels).T, scale.neutral, strict=True)
    for name, (seeds, output), wanted, neutral in columns:
        explained = [relevance(network, features, output) for network in seeds]
        by_seed = np.stack([mean_relevance(*one, wanted) for one in explained])
        leading = _leading_words(by_seed, model.details["vocabulary"], counts)
        outputs, shares = explained[0]
        # Rounding takes off what the way through the scale has added to a zero.
        yield Dimension(name, (wanted + neutral).round(12), outputs + neutral, shares, leading)


def _names(task: Task) -> list[str]:
    """Two parts may have classes of the same name."""
    names, blocks = task.outputs.names, task.outputs.blocks
    if len(set(names)) == len(names):
        return names
    return [
        f"{task.targets[block.first_target]}: {name}" if block.exclusive else name
        for block in blocks
        for name in block.names
    ]


def _leading_words(
    by_seed: Floats, vocabulary: list[str], counts: Ints
) -> dict[str, list[dict[str, Any]]]:
    known = ~np.isnan(by_seed)
    mean = np.where(known, by_seed, 0).sum(0) / np.maximum(known.sum(0), 1)
    agreement = (np.sign(by_seed) == np.sign(mean)).mean(0)
    leading, shown = {}, rounded(mean)
    for direction, strength in (("up", mean), ("down", -mean)):
        order = np.argsort(-strength, kind="stable")
        columns = order[(strength[order] > 0) & (counts[order] >= min(_LEAST_COUNT, counts.max()))]
        leading[direction] = [
            {
                "word": vocabulary[column],
                "relevance": shown[column],
                "agreement": round(agreement[column], 4),
                "count": int(counts[column]),
            }
            for column in columns[:_LEADING_WORDS]
        ]
    return leading


def rounded(values: Floats) -> list[float | None]:
    """To significant digits; None for a missing label."""
    values = values.astype(np.float64)
    magnitude = np.floor(
        np.log10(np.abs(values), where=np.abs(values) > 0, out=np.zeros_like(values))
    )
    factor = 10 ** (_DIGITS - 1 - magnitude)
    return number_cells(np.rint(values * factor) / factor)

"""Write what the relevance says about the validation recordings, as JSON for pages and figures."""

import json
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from affectboard_scoring.contract.arrays import Floats, Ints
from affectboard_scoring.tables.writing import number_cells

from ...features.bags import Sparse, occurrences
from ...media.timeline import Timeline, owners, spans
from ...model import Model
from ...recipes.bags import model_features
from ...task import Task
from ...workspace import Workspace
from .network import Network
from .relevance import mean_relevance, relevance

_LEADING_WORDS = 20
_LEAST_COUNT = 3  # of a word in the validation recordings, for it to be listed
_DIGITS = 4


def write_explanation(
    model: Model,
    networks: list[list[Network]],
    timeline: Timeline,
    task: Task,
    workspace: Workspace,
    out: Path,
) -> None:
    """Write `explanation.json`, and a file for each recording in the folder `explanation`."""
    vocabulary, features = model.details["vocabulary"], model_features(model, timeline)
    said = occurrences(timeline, vocabulary, model.details["delay"])
    counts = np.bincount(said[0][said[0] >= 0], minlength=len(vocabulary))
    steps, summary, traces = len(task.targets) + len(timeline.names), {}, {}
    for done, (target, seeds, labels) in enumerate(
        zip(task.targets, networks, task.validation, strict=True)
    ):
        workspace.report("Explaining", done, steps)
        explained = [relevance(network, features) for network in seeds]
        summary[target] = _leading_words(
            np.stack([mean_relevance(*one, labels) for one in explained]), vocabulary, counts
        )
        outputs, shares = explained[0]
        traces[target] = (
            labels,
            outputs,
            shares,
            _rounded(_relevance_of_each_use(shares, features, *said)),
        )
    (out / "explanation").mkdir(parents=True, exist_ok=True)
    first_word = 0
    for place, (name, words) in enumerate(zip(timeline.names, timeline.words, strict=True)):
        workspace.report("Explaining", len(task.targets) + place, steps)
        rows = slice(timeline.firsts[place], timeline.firsts[place] + timeline.frames[place])
        uses = zip(words.written, words.folded, words.times.tolist(), words.turns, strict=True)
        recording = {
            "name": name,
            "start": float(timeline.starts[place]),
            "step": timeline.step,
            "words": [
                {"text": text, "word": word, "time": time, "turn": turn}
                | {"relevance": {target: of_use[use] for target, (*_, of_use) in traces.items()}}
                for use, (text, word, time, turn) in enumerate(uses, first_word)
            ],
            "dimensions": {
                target: {"label": _rounded(labels[rows]), "prediction": _rounded(outputs[rows])}
                | {"relevance": _runs(shares[rows], vocabulary)}
                for target, (labels, outputs, shares, _) in traces.items()
            },
        }
        first_word += len(words.folded)
        _write(out / "explanation" / f"{place}.json", recording)
    _write(
        out / "explanation.json",
        {"step": timeline.step, "dimensions": summary, "recordings": timeline.names},
    )


def _leading_words(
    by_seed: Floats, vocabulary: list[str], counts: Ints
) -> dict[str, list[dict[str, Any]]]:
    known = ~np.isnan(by_seed)
    mean = np.where(known, by_seed, 0).sum(0) / np.maximum(known.sum(0), 1)
    agreement = (np.sign(by_seed) == np.sign(mean)).mean(0)
    leading, shown = {}, _rounded(mean)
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


def _relevance_of_each_use(
    shares: Sparse, features: Sparse, columns: Ints, firsts: Ints, ends: Ints
) -> Floats:
    """Its mean over the frames that count the word, divided among the uses in such a frame."""
    lengths = np.where(columns >= 0, ends - firsts, 0)
    if not lengths.any():
        return np.zeros(len(columns))
    cells = spans(firsts, lengths), np.repeat(columns, lengths)
    per_use = shares[cells] / np.rint(10 ** features[cells] - 1)
    return np.bincount(owners(lengths.tolist()), per_use, len(columns)) / np.maximum(lengths, 1)


def _runs(shares: Sparse, vocabulary: list[str]) -> dict[str, list[dict[str, Any]]]:
    by_word = shares.tocsc()
    by_word.eliminate_zeros()
    frames = by_word.indices
    columns = owners(np.diff(by_word.indptr).tolist())
    values = _rounded(by_word.data)
    starts = np.flatnonzero(
        (np.diff(frames, prepend=-2) != 1) | (np.diff(columns, prepend=-1) != 0)
    )
    runs: dict[str, list[dict[str, Any]]] = {}
    for start, end in pairwise([*starts.tolist(), len(values)]):
        run = {"first": int(frames[start]), "values": values[start:end]}
        runs.setdefault(vocabulary[columns[start]], []).append(run)
    return runs


def _rounded(values: Floats) -> list[float | None]:
    """To significant digits; None for a missing label."""
    values = values.astype(np.float64)
    magnitude = np.floor(
        np.log10(np.abs(values), where=np.abs(values) > 0, out=np.zeros_like(values))
    )
    factor = 10 ** (_DIGITS - 1 - magnitude)
    return number_cells(np.rint(values * factor) / factor)


def _write(path: Path, plain: dict[str, Any]) -> None:
    path.write_text(json.dumps(plain, separators=(",", ":"), allow_nan=False))

"""Write what the relevance says about the held-out items, as JSON for pages and figures.

`explanation.json` has the leading words. The folder `explanation` has a file for each recording,
or on a track of texts for each output.
"""

import json
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from affectboard_scoring.contract.arrays import Floats, Ints

from ...features.bags import Sparse, bags, occurrences, text_bags
from ...media.timeline import Timeline, owners, spans
from ...media.words import tokens_of
from ...model import Model
from ...task import Task
from ...workspace import Workspace
from .summary import Dimension, dimensions_of, rounded

_TEXTS_SHOWN = 20
_WORDS_SHOWN = 300  # of one text


def explain_texts(
    model: Model, texts: Sequence[str], task: Task, workspace: Workspace, out: Path
) -> None:
    """For each output, the texts with the highest and the lowest values and the largest errors."""
    vocabulary, summary = model.details["vocabulary"], {}
    features = text_bags(texts, vocabulary)
    counts = np.rint((features * np.log(10)).expm1().sum(axis=0)).astype(np.int64)
    ids = [task.ids[place] for place in task.held_out]
    for place, one in enumerate(dimensions_of(model, task, features, task.validation, counts)):
        workspace.report("Explaining", place, task.outputs.count)
        summary[one.name] = one.leading
        orders = {
            "highest": -one.predictions,
            "lowest": one.predictions,
            "errors": -np.abs(one.predictions - one.labels),
        }
        samples = {
            name: [
                {"id": ids[row]} | _explained_text(texts[row], row, one, vocabulary)
                for row in np.argsort(keys, kind="stable")[:_TEXTS_SHOWN]
                if not np.isnan(keys[row])
            ]
            for name, keys in orders.items()
        }
        _write(out / "explanation" / f"{place}.json", samples)
    _write(out / "explanation.json", {"dimensions": summary, "texts": len(texts)})


def _explained_text(text: str, row: int, one: Dimension, vocabulary: list[str]) -> dict[str, Any]:
    """A word's share is divided among its uses. Each word ends with the space that follows it."""
    shares, tokens = one.shares[[row]], tokens_of(text)
    share_of = dict(zip([vocabulary[at] for at in shares.indices], shares.data, strict=True))
    uses = Counter(word for _, word in tokens)
    shown = tokens[:_WORDS_SHOWN]
    values = rounded(np.array([share_of.get(word, 0) / uses[word] for _, word in shown]))
    starts, end = [], 0
    for written, _ in tokens[: _WORDS_SHOWN + 1]:
        starts.append(text.index(written, end))
        end = starts[-1] + len(written)
    cuts = [0, *starts[1:], len(text)]
    words = [
        {"text": text[cuts[number] : cuts[number + 1]], "word": word, "relevance": values[number]}
        for number, (_, word) in enumerate(shown)
    ]
    label, prediction = rounded(np.array([one.labels[row], one.predictions[row]]))
    more = len(tokens) - len(shown)
    return {"label": label, "prediction": prediction, "words": words, "more": more}


def explain_recordings(
    model: Model, timeline: Timeline, task: Task, workspace: Workspace, out: Path
) -> None:
    """`timeline` holds the held-out items."""
    vocabulary, delay = model.details["vocabulary"], model.details["delay"]
    features, said = bags(timeline, vocabulary, delay), occurrences(timeline, vocabulary, delay)
    counts = np.bincount(said[0][said[0] >= 0], minlength=len(vocabulary))
    # A lone training recording is held out only in part.
    own = task.rows_of(task.held_out_items)
    known = np.where(np.isin(own, task.held_out), task.labels[:, own], np.nan)
    steps, traces = task.outputs.count + len(timeline.names), []
    for done, one in enumerate(dimensions_of(model, task, features, known, counts)):
        workspace.report("Explaining", done, steps)
        traces.append((one, rounded(_relevance_of_each_use(one.shares, features, *said))))
    first_word = 0
    for place, (name, words) in enumerate(zip(timeline.names, timeline.words, strict=True)):
        workspace.report("Explaining", len(traces) + place, steps)
        rows = slice(timeline.firsts[place], timeline.firsts[place] + timeline.frames[place])
        uses = zip(words.written, words.folded, words.times.tolist(), words.turns, strict=True)
        recording = {
            "name": name,
            "start": float(timeline.starts[place]),
            "step": timeline.step,
            "words": [
                {"text": text, "word": word, "time": time, "turn": turn}
                | {"relevance": {one.name: of_use[use] for one, of_use in traces}}
                for use, (text, word, time, turn) in enumerate(uses, first_word)
            ],
            "dimensions": {
                one.name: {
                    "label": rounded(one.labels[rows]),
                    "prediction": rounded(one.predictions[rows]),
                    "relevance": _runs(one.shares[rows], vocabulary),
                }
                for one, _ in traces
            },
        }
        first_word += len(words.folded)
        _write(out / "explanation" / f"{place}.json", recording)
    summary = {one.name: one.leading for one, _ in traces}
    _write(
        out / "explanation.json",
        {"step": timeline.step, "dimensions": summary, "recordings": timeline.names},
    )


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
    values = rounded(by_word.data)
    starts = np.flatnonzero(
        (np.diff(frames, prepend=-2) != 1) | (np.diff(columns, prepend=-1) != 0)
    )
    runs: dict[str, list[dict[str, Any]]] = {}
    for start, end in pairwise([*starts.tolist(), len(values)]):
        run = {"first": int(frames[start]), "values": values[start:end]}
        runs.setdefault(vocabulary[columns[start]], []).append(run)
    return runs


def _write(path: Path, plain: dict[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(plain, separators=(",", ":"), allow_nan=False))

"""Call an organizer's `score`, as `python3 program.py SCRIPT REQUEST ANSWER`.

On a site this file runs alone in a container. So it imports nothing of Affectboard, and suits
Python 3.8 and pandas 1.
"""

from __future__ import annotations

import base64
import contextlib
import gc
import importlib.util
import inspect
import json
import numbers
import os
import random
import sys
import time
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

if __name__ == "__main__":
    gc.disable()  # it would take a fifth of the time that importing pandas does

import numpy as np
import pandas as pd

LARGEST = 1e30  # resamples are stored as float32


class Misuse(Exception):
    """The script breaks the contract, so there is no line of it to show."""


def array(text: str) -> Any:
    """Every array of a request is one of doubles, in base 64."""
    return np.frombuffer(base64.b64decode(text), dtype="<f8")


class Names:
    """A column of text. Its further copies in a resample get #2, #3 and so on."""

    def __init__(self, column: dict[str, Any]) -> None:
        self.codes = array(column["values"]).astype(np.intp)
        self._names = column["names"]
        self._all = pd.Index(self._names, dtype=object)

    def at(self, rows: Any, copies: Any) -> tuple[Any, Any]:
        """All names, and the place of each of these rows among them."""
        count = len(self._names)
        while len(self._all) <= copies[-1] * count:
            ending = f"#{len(self._all) // count + 1}"
            more = pd.Index([name + ending for name in self._names], dtype=object)
            self._all = self._all.append(more).astype(object)
        return self._all, self.codes.take(rows) + copies * count


class Table:
    """Numbers as floats, and names and texts as strings. What is missing is NaN."""

    def __init__(self, columns: dict[str, dict[str, Any]], rows: int) -> None:
        self._titles = pd.Index(list(columns))
        self._numbers = [title for title, one in columns.items() if one["names"] is None]
        # One array, row by row, is several times as quick to resample as a DataFrame is.
        dtype = float if len(self._numbers) == len(columns) else object
        self._cells = np.empty((rows, len(columns)), dtype=dtype)
        for place, column in enumerate(columns.values()):
            values = array(column["values"])
            if column["names"] is not None:
                names = np.array([*column["names"], np.nan], dtype=object)
                values = names[np.nan_to_num(values, nan=-1).astype(np.intp)]
            self._cells[:, place] = values

    def at(self, rows: Any, index: Any) -> pd.DataFrame:
        """A DataFrame that shares no cell with any other."""
        cells = self._cells.take(rows, axis=0)
        table = pd.DataFrame(cells, index.copy(), self._titles.copy(), cells.dtype, copy=False)
        mixed = self._numbers and cells.dtype == object
        return table.astype(dict.fromkeys(self._numbers, float)) if mixed else table


class Case:
    """One set of predictions with its labels."""

    def __init__(self, given: dict[str, Any], score: Callable[..., Any]) -> None:
        self._score = score
        self._takes_items = "items" in inspect.signature(score).parameters
        self.groups = array(given["groups"]).astype(np.intp)
        self._ids = {name: Names(column) for name, column in given["ids"].items()}
        self._frames = given["frames"] and array(given["frames"]).astype(np.intp)
        self._group = given["group"]
        self._group_names = Names(given["items"][self._group]) if self._group else None
        self._labels, self._predictions, self._items = (
            Table(given[name], len(self.groups)) for name in ("labels", "predictions", "items")
        )

    def score(self, uses: Any) -> dict[str, float | None]:
        """With each row as often as `uses` says: all first copies in order, then all second."""
        rounds = [np.flatnonzero(uses > 0)]
        while len(again := rounds[-1].compress(uses.take(rounds[-1]) > len(rounds))):
            rounds.append(again)
        rows = np.concatenate(rounds)
        copies = np.repeat(np.arange(len(rounds)), [len(one) for one in rounds])
        index = self._index(rows, copies)
        more = {}
        if self._takes_items:
            more["items"] = items = self._items.at(rows, index)
            if self._group_names:
                names, places = self._group_names.at(rows, copies)
                items[self._group] = pd.Series(names.to_numpy()[places], items.index, object)
        tables = self._labels.at(rows, index), self._predictions.at(rows, index)
        return as_numbers(self._score(*tables, **more))

    def _index(self, rows: Any, copies: Any) -> Any:
        titles = list(self._ids)
        first, *others = self._ids.values()
        levels = [first.at(rows, copies), *(one.at(rows, 0 * copies) for one in others)]
        if self._frames is not None:
            titles.append("frame")
            levels.append((pd.RangeIndex(self._frames.max() + 1), self._frames[rows]))
        if len(levels) == 1:
            ids = levels[0][0].to_numpy().take(levels[0][1])
            return pd.Index(ids, dtype=ids.dtype, copy=False, name=titles[0])
        names, places = [level[0] for level in levels], [level[1] for level in levels]
        return pd.MultiIndex(names, places, names=titles, verify_integrity=False)


def as_numbers(result: Any) -> dict[str, float | None]:
    """A lone number gets the empty name. None stands for an undefined value."""
    if result is None:
        raise Misuse("score returned None. Return a number, or a dict of numbers.")
    if not isinstance(result, (Mapping, pd.Series)):
        return {"": as_number(result, "score returned")}
    if not len(result) or not all(isinstance(name, str) and name for name, _ in result.items()):
        raise Misuse("The dict that score returns needs an entry, and texts as its keys.")
    return {str(name): as_number(one, f"The entry {name!r} is") for name, one in result.items()}


def as_number(value: Any, what: str) -> float | None:
    """NaN and the infinities are undefined."""
    if getattr(value, "ndim", None) == 0:
        value = value.item()
    if value is None or value is pd.NA:
        return None
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise Misuse(f"{what} a value of the type {type(value).__name__}, which is no number.")
    return float(value) if abs(float(value)) < LARGEST else None


def resample(case: Case, name: str, draws: dict[str, Any], one_call: float) -> dict[str, Any]:
    """The first of the split's own draws, in whole batches, for as long as the time lasts."""
    numbers = np.random.RandomState(draws["seed"])
    groups, batch = draws["groups"], draws["batch"]
    values: list[float | None] = []
    errors, first_error = 0, ""
    started = time.monotonic()
    while len(values) < draws["most"] and one_call < draws["seconds"]:
        uses = np.bincount(numbers.randint(groups, size=groups), minlength=groups).take(case.groups)
        try:
            values.append(case.score(uses)[name] if uses.any() else None)
        except (Exception, SystemExit) as error:
            values.append(None)
            errors, first_error = errors + 1, first_error or told(error)
        # It stops once the next call cannot be finished in time. After a few calls, which may
        # have filled caches, the same goes for the batch in hand.
        made = len(values)
        goal = made + 1 if made < batch // 10 else made + batch - made % batch
        if (time.monotonic() - started) * goal / made > draws["seconds"]:
            break
    if errors > len(values) / 10:  # the rest would be a biased sample
        return {"resample_error": first_error}
    return {"resamples": values[: len(values) - len(values) % batch]}


def outcome(given: dict[str, Any], score: Callable[..., Any], ranking: str | None) -> Any:
    """The numbers of one case, and its resamples if they are asked for."""
    case = Case(given, score)
    random.seed(0)  # so that a scorer that draws lots gives one file one score
    np.random.seed(0)
    started = time.monotonic()
    values = case.score(np.ones(len(case.groups), dtype=np.intp))
    seconds = time.monotonic() - started
    found = {"values": values, "seconds": seconds}
    name = next(iter(values)) if ranking is None else ranking
    if not given["draws"] or values.get(name) is None:
        return found
    with Path(os.devnull).open("w") as nowhere, contextlib.redirect_stdout(nowhere):
        return {**found, **resample(case, name, given["draws"], seconds)}


def load(script: Path) -> Any:
    """Its folder is the working one, and the first in which modules are looked for."""
    os.chdir(script.parent)
    sys.path.insert(0, str(script.parent))
    spec: Any = importlib.util.spec_from_file_location("organizers_scorer", script)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    if not callable(getattr(module, "score", None)):
        raise Misuse(f"{script.name} has no function score(labels, predictions).")
    return module.score


def told(error: BaseException) -> str:
    """The traceback, without our lines and those of libraries, which would bury the scorer's."""
    if isinstance(error, Misuse):
        return str(error)
    own = [one for one in traceback.extract_tb(error.__traceback__) if _is_own(one.filename)]
    lines = [*traceback.format_list(own), *traceback.format_exception_only(type(error), error)]
    return "Traceback (most recent call last):\n" + "".join(lines)[-20_000:]


def _is_own(file: str) -> bool:
    return file != __file__ and Path(file).is_absolute() and "-packages" not in file


def main(script: Path, request: Path, answer: Path) -> None:
    """The answer holds an outcome for each case before the first error."""
    asked = json.loads(request.read_bytes())
    outcomes, error = [], ""
    try:
        score = load(script)
        for given in asked["cases"]:
            outcomes.append(outcome(given, score, asked["ranking"]))
    except (Exception, SystemExit) as raised:
        error = told(raised)
    text = json.dumps({"outcomes": outcomes, "error": error}, ensure_ascii=False)
    answer.write_bytes(text.encode(errors="replace"))


if __name__ == "__main__":
    gc.freeze()
    gc.enable()
    main(*(Path(argument).absolute() for argument in sys.argv[1:]))
    sys.stdout.flush()
    os._exit(0)  # taking pandas down would take a tenth of a second

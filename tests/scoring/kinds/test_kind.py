"""What the base class does for a kind from another package."""

import numpy as np
import pytest

from affectboard_scoring import Refusal, load_challenge
from affectboard_scoring.kinds import KINDS
from affectboard_scoring.kinds.kind import Kind
from affectboard_scoring.metrics import NUMBERS

DEFINITION = """
slug = "laps"
title = "Laps"
[[tracks]]
slug = "time"
kind = "minutes"
labels = "labels.csv"
targets = ["Time"]
"""


class Minutes(Kind):
    """It notes no fault, and cannot read a column without rows."""

    name = "minutes"
    numeric = False
    offers = (NUMBERS,)
    default_metric = "mae"
    fusion = "the mean"

    def read_column(self, cells, name, position, largest):
        texts = [text or "" for text in cells.table.columns[position].to_pylist()]
        return np.stack([float(text[:-1]) if text.endswith("m") else np.nan for text in texts])

    def write_column(self, values):
        return [None if np.isnan(value) else f"{value}m" for value in values]

    def fuse(self, entries):
        return np.mean(entries, axis=0)


@pytest.fixture
def track(tmp_path, monkeypatch):
    monkeypatch.setitem(KINDS.built_in, Minutes.name, Minutes)
    (tmp_path / "challenge.toml").write_text(DEFINITION)
    rows = ["a,train,1m", "b,train,2m", "c,validation,3m", "d,validation,5m", "e,test,4m"]
    (tmp_path / "labels.csv").write_text("\n".join(["File_ID,Split,Time", *rows]))
    return load_challenge(tmp_path).track("time")


@pytest.mark.parametrize(
    ("cell", "code"),
    [
        ("", "empty_value"),
        (" ", "empty_value"),
        ("soon", "unreadable_value"),
        ("1e200m", "absurd_value"),
        ("-infm", "absurd_value"),
    ],
)
def test_a_prediction_that_no_metric_can_take_is_refused(track, cell, code):
    assert track.score(b"File_ID,Time\nc,4m\nd,5m\n", "validation").score == 0.5
    with pytest.raises(Refusal) as refused:
        track.score(f"File_ID,Time\nc,4m\nd,{cell}\n".encode(), "validation")
    (problem,) = refused.value.problems
    assert problem.code == code and problem.examples[0].startswith("line 3, column Time")


def test_a_split_without_items_is_not_given_to_the_kind(track):
    assert track.labels.values.tolist() == [[1, 2, 3, 5, 4]]

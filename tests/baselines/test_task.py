import numpy as np
import pandas as pd
import pytest

from affectboard_baselines.task import Task, dealt
from tests.baselines.planted import track_in, write_planted


def test_no_speaker_is_in_two_folds(tmp_path):
    write_planted(tmp_path)
    task = Task(track_in(tmp_path, "classes"))
    speakers = pd.read_csv(tmp_path / "labels.csv")["speaker"][:200]
    assert (pd.Series(task.folds).groupby(speakers).nunique() == 1).all()
    assert np.bincount(task.folds).tolist() == [40] * 5


def test_one_speaker_alone_is_divided_by_items():
    one_speaker, items = np.zeros(10, int), np.arange(10)
    assert np.bincount(dealt([one_speaker, items], np.ones(10, bool))).tolist() == [2] * 5


@pytest.mark.parametrize("layout", [{"withheld": ["validation"]}, {"sizes": (200, 0, 80)}])
def test_without_validation_labels_a_fold_of_training_is_held_out(layout, tmp_path):
    write_planted(tmp_path, **layout)
    task = Task(track_in(tmp_path, "parts"))
    assert sorted([*task.held_out, *task.learning]) == list(range(200))
    assert np.isnan(task.labels[:, 200:]).all()
    assert task.judge.score(task.training[:, task.held_out]) == pytest.approx(1)

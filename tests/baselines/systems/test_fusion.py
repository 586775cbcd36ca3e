import json

import numpy as np
import pytest

from affectboard_baselines import SCORES_FILE, runner
from affectboard_baselines.model import read_model
from affectboard_baselines.options import Options
from affectboard_baselines.stored_scores import write_scores
from affectboard_baselines.task import Task
from affectboard_baselines.workspace import Workspace
from affectboard_scoring import Refusal
from tests.baselines.planted import track_in, write_planted


def finished(folder, track, noises, out_of_fold=()):
    """Runs whose scores are the labels with noise, by their names."""
    task, random = Task(track), np.random.default_rng(0)
    truth = task.outputs.encode(track.labels.values)
    for name, noise in noises.items():
        soft = truth + random.normal(0, noise, truth.shape) * truth.std(0)
        (folder / name).mkdir()
        write_scores(task, soft if name in out_of_fold else task.unseen(soft), {}, folder / name)
        alone = task.judge.score(task.outputs.roughly(soft[task.held_out]))
        (folder / name / "record.json").write_text(
            json.dumps({"command": "", "fingerprint": name, "held_out": alone})
        )
    return Workspace(folder / "cache", finished={name: folder / name for name in noises})


def fuse(track, workspace):
    out = workspace.folder / "fusion"
    record = runner.train("fusion", track, Options(), workspace, out)
    return record, track.score(out / "test.csv", "test").score


@pytest.mark.parametrize("slug", ["numbers", "ordered", "probabilities", "parts"])
def test_beats_its_members_and_shows_what_each_adds(slug, tmp_path):
    write_planted(tmp_path, (200, 150, 600))
    track = track_in(tmp_path, slug)
    workspace = finished(tmp_path, track, {"a": 1, "b": 1, "noise": 100}, out_of_fold=["a"])
    record, score = fuse(track, workspace)
    alone = fuse(track, Workspace(workspace.folder, finished={"a": tmp_path / "a"}))[1]
    assert score > alone + 0.01
    (table,) = record["figures"]
    weights, _, adds = np.transpose(table["rows"])
    assert table["names"] == ["a", "b", "noise"]
    assert weights.sum() == pytest.approx(1)
    assert weights[2] < weights[:2].min()
    others = {name: tmp_path / name for name in ("b", "noise")}
    without, _ = fuse(track, Workspace(workspace.folder, finished=others))
    assert adds[0] == pytest.approx(record["held_out"] - without["held_out"])
    assert adds[:2].sum() > 0


def test_no_test_label_moves_it(tmp_path):
    write_planted(tmp_path)
    track = track_in(tmp_path, "parts")
    workspace = finished(tmp_path, track, {"a": 1, "b": 2}, out_of_fold=["b"])
    runner.train("fusion", track, Options(), workspace, tmp_path / "seeing")
    blind = track_in(tmp_path, "parts")
    blind.labels_of("test").values[:] = np.nan
    runner.train("fusion", blind, Options(), workspace, tmp_path / "blind")
    assert (tmp_path / "blind/test.csv").read_text() == (tmp_path / "seeing/test.csv").read_text()


def test_takes_prediction_files_and_names_runs_on_other_labels(tmp_path):
    write_planted(tmp_path, features={"all": "all.csv"}).rename_axis("id").to_csv(
        tmp_path / "all.csv"
    )
    track = track_in(tmp_path, "classes")
    workspace = finished(tmp_path, track_in(tmp_path, "ordered"), {"stale": 1})
    with pytest.raises(Refusal, match="No system has finished"):
        fuse(track, workspace)
    for name in ("chance", "features"):
        runner.train(name, track, Options(), workspace, tmp_path / name)
        workspace.finished[name] = tmp_path / name
    (tmp_path / "features" / SCORES_FILE).unlink()
    record, score = fuse(track, workspace)
    assert record["settings"]["members"] == "features"
    assert "stale" in record["notes"][0]
    assert score == track.score(tmp_path / "features/test.csv", "test").score
    with pytest.raises(Refusal, match=r"cannot predict loose files.*members .features"):
        runner.predict(read_model(workspace.folder / "fusion"), [], Options(), workspace)

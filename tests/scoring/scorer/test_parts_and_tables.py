"""A challenge with a track of each kind, from its folder to a result's DataFrames."""

import io

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sklearn

from affectboard_scoring import load_challenge
from tests.support.scorers import resampled_rows

DEFINITION = """
slug = "kinds"
title = "Kinds"
eula = "EULA.md"
data = { items = "labels.csv", id = "id", group = "speaker", attributes = ["site"] }
"""
TRACKS = {
    "regression": 'kind = "regression"\ntargets = ["x", "y"]\nmetrics = ["r2"]',
    "classification": 'kind = "classification"\ntargets = ["mood"]\nclasses = ["calm", "sad"]',
    "multilabel": 'kind = "multilabel"\ntargets = ["a", "b"]\nmetrics = ["jaccard", "f1"]',
    "detection": 'kind = "detection"\ntargets = ["event"]',
    "probabilities": """kind = "detection"
        targets = ["mood"]
        classes = ["calm", "sad"]
        metrics = ["log_loss", "uar", "auc"]""",
    "parts": """formula = "class * event - size.mae"
        [[tracks.parts]]
        slug = "class"
        kind = "classification"
        targets = ["mood"]
        classes = ["calm", "sad"]
        [[tracks.parts]]
        slug = "event"
        kind = "detection"
        targets = ["event"]
        [[tracks.parts]]
        slug = "size"
        kind = "regression"
        targets = ["x", "y"]
        metrics = ["r2", "mae"]""",
}


def table(seed):
    random = np.random.default_rng(seed)
    columns = {name: random.random(80) for name in "xy"}
    columns |= {name: random.integers(2, size=80) for name in ("a", "b", "event")}
    columns["mood"] = random.choice(["calm", "sad"], 80)
    return pd.DataFrame({"id": [f"clip{n}" for n in range(80)]} | columns)


LABELS = table(0).assign(split="test", speaker=np.arange(80) // 10, site=["north", "south"] * 40)
FILE = table(1).assign(event=LABELS.event + 2 * table(2).x)


@pytest.fixture(scope="module")
def score(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kinds")
    tracks = [
        f'[[tracks]]\nslug = "{slug}"\nlabels = "labels.csv"\n{keys}\n'
        for slug, keys in TRACKS.items()
    ]
    (folder / "challenge.toml").write_text(DEFINITION + "".join(tracks))
    (folder / "EULA.md").write_text("Synthetic data.")
    LABELS.to_csv(folder / "labels.csv", index=False)
    challenge = load_challenge(folder)
    return lambda slug, file=FILE, **how: challenge.track(slug).score(file, "test", **how)


def test_a_formula_is_worked_out_in_each_resample(score):
    def expected(rows):
        y, x = LABELS.iloc[rows], FILE.iloc[rows]
        uar = sklearn.balanced_accuracy_score(y.mood, x.mood)
        mae = sklearn.mean_absolute_error(y[["x", "y"]], x[["x", "y"]])
        return uar * sklearn.roc_auc_score(y.event, x.event) - mae

    result, drawn = score("parts"), resampled_rows(LABELS.speaker)[:5]
    assert result.score == pytest.approx(expected(np.arange(80)))
    assert result.resamples[:5] == pytest.approx(list(map(expected, drawn)))


def test_tracks_on_the_same_speakers_are_paired(score):
    errors = (LABELS[["x", "y"]] - FILE[["x", "y"]]).abs().mean(axis=1).to_numpy()
    mae = [errors[rows].mean() for rows in resampled_rows(LABELS.speaker)]
    combined = score("classification").resamples * score("detection").resamples - mae
    assert score("parts").resamples == pytest.approx(combined)


def test_the_tables_of_numbers(score):
    result = score("regression", by="site")
    tables = result.tables
    assert list(tables) == ["metrics", "targets", "breakdown"]
    assert tables["metrics"]["value"].to_dict() == result.metrics
    assert tables["targets"].to_dict() == result.per_target
    north = result.breakdown["north"]
    assert tables["breakdown"].loc["north"].tolist() == [40, north.score, *north.interval]


def test_an_undefined_value_is_nan_in_a_table(score):
    assert np.isnan(score("regression", FILE.assign(x=1.0)).tables["targets"].loc["x", "pcc"])


def test_the_tables_of_classes(score):
    result = score("classification")
    crossed = pd.crosstab(LABELS.mood, FILE.mood)
    assert result.tables["confusion"].to_dict() == crossed.to_dict()
    assert result.tables["recall"]["Recall"].to_dict() == result.recall


def test_the_tables_of_labels(score):
    tables = score("multilabel").tables
    expected = sklearn.precision_recall_fscore_support(LABELS[["a", "b"]], FILE[["a", "b"]])
    found = tables["labels"][["Precision", "Recall", "F1"]].to_numpy().T
    assert found == pytest.approx(np.array(expected[:3]))
    assert list(tables["targets"]) == ["f1"]


def test_the_curves_of_scores_lie_on_those_of_scikit_learn(score):
    tables = score("detection").tables
    alarms, hits, _ = sklearn.roc_curve(LABELS.event, FILE.event, drop_intermediate=False)
    precision, recall, _ = sklearn.precision_recall_curve(LABELS.event, FILE.event)
    for name, x, y in (("roc", alarms, hits), ("precision_recall", recall, precision)):
        points = set(map(tuple, tables[name].to_numpy()[:, 1:]))
        assert len(points) > 40
        assert points <= set(zip(x.round(4), y.round(4), strict=True))


def test_the_tables_of_class_probabilities(score):
    file = pd.DataFrame({"id": FILE.id, "calm": FILE.x, "sad": 1 - FILE.x})
    tables = score("probabilities", file).tables
    auc = sklearn.roc_auc_score(LABELS.mood == "calm", FILE.x)
    assert tables["targets"].to_dict() == {"auc": pytest.approx({"calm": auc, "sad": auc})}
    assert tables["confusion"].to_numpy().sum() == 80


def test_the_tables_of_parts(score):
    tables = score("parts").tables
    assert {"class.confusion", "event.roc"} < set(tables)
    mae = sklearn.mean_absolute_error(LABELS.y, FILE.y)
    assert tables["size.targets"].loc["y", "MAE, size"] == pytest.approx(mae)


def test_the_tables_of_traces(talk):
    track = talk.track("affect")
    file = pd.read_csv(io.StringIO(track.template("test")))
    file[track.answer_key("test").targets] = track.answer_key("test").values.T
    tables = track.score(file, "test").tables
    assert tables["targets"]["ccc"].tolist() == pytest.approx([1, 1, 1])

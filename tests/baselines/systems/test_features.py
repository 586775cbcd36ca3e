import io

import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import uniform_filter1d

from affectboard_baselines import runner
from affectboard_baselines.model import read_model
from affectboard_baselines.options import Options
from affectboard_baselines.workspace import Workspace
from affectboard_scoring import Refusal
from tests.baselines.planted import define, track_in, write_planted

SIZES = (40, 10, 10)


def train(folder, slug, **options):
    track, out = track_in(folder, slug), folder / "run"
    record = runner.train("features", track, Options(**options), Workspace(folder / "cache"), out)
    return track, record, track.score(out / "test.csv", "test").score


def predicted(folder, files, track=None):
    model = read_model(folder / "run")
    return runner.predict(model, files, Options(), Workspace(folder / "cache"), track).encode()


def as_open_smile(row, stem):
    header = ";".join(["name", "frameTime", *row.index])
    stem.with_suffix(".csv").write_text(f"{header}\n'unknown';0.0;{';'.join(map(str, row))}\n")


WRITERS = {
    "openSMILE": as_open_smile,
    "vector": lambda row, stem: np.save(stem, row.to_numpy()),
    "frames": lambda row, stem: np.save(stem, np.stack([row - 1, row, row + 1])[None]),
    "bare": lambda row, stem: np.savetxt(stem.with_suffix(".txt"), row.to_numpy()[None]),
    "column": lambda row, stem: np.savetxt(stem.with_suffix(".txt"), row.to_numpy()),
    "series": lambda row, stem: pd.Series(row.to_numpy()).to_csv(stem.with_suffix(".csv")),
    "pandas": lambda row, stem: pd.DataFrame([row.to_numpy()]).to_csv(stem.with_suffix(".csv")),
}


@pytest.mark.parametrize("form", WRITERS)
def test_learns_from_a_file_for_each_item(form, tmp_path):
    features = write_planted(tmp_path, SIZES, features={"video": "video"})
    (tmp_path / "video").mkdir()
    for name, row in features.iterrows():
        WRITERS[form](row, tmp_path / "video" / name)
    track, _, score = train(tmp_path, "numbers")
    assert score > 0.8
    again = predicted(tmp_path, track.media_files("features-video", "test"))
    np.testing.assert_allclose(
        track.check(again).values, track.check(tmp_path / "run/test.csv").values, atol=1e-4
    )


def test_a_header_may_be_as_long_as_that_of_compare(tmp_path):
    features = write_planted(tmp_path, (20, 10, 10), features={"wide": "wide"})
    wide = pd.concat([features] * 150, axis=1).round(3)
    wide.columns = [f"{'audspec_' * 12}{number}" for number in range(wide.shape[1])]
    (tmp_path / "wide").mkdir()
    for name, row in wide.iterrows():
        as_open_smile(row, tmp_path / "wide" / name)
    _, record, score = train(tmp_path, "numbers")
    assert record["parameters"] == 2 * 1_201
    assert score > 0.6


def test_items_without_features_are_named_and_predicted_by_chance(tmp_path):
    features = write_planted(tmp_path, SIZES, features={"video": "video"})
    (tmp_path / "video").mkdir()
    for name, row in features.iloc[1:].iterrows():
        as_open_smile(row, tmp_path / "video" / name)
    (tmp_path / "video/clip0059.csv").write_text(";".join(["name", *features.columns]) + "\n")
    track, record, _ = train(tmp_path, "numbers")
    assert record["left_out"] == {"have no features": ["clip0000", "clip0059"]}
    assert "clip0000, clip0059" in record["notes"][0]
    means = track.labels_of("train").values.mean(1)
    assert track.check(tmp_path / "run/test.csv").values[:, -1] == pytest.approx(means, abs=1)


def test_a_file_with_other_columns_is_named(tmp_path):
    features = write_planted(tmp_path, SIZES, features={"video": "video"})
    (tmp_path / "video").mkdir()
    for name, row in features.iterrows():
        as_open_smile(row.iloc[1:] if name == "clip0003" else row, tmp_path / "video" / name)
    with pytest.raises(Refusal, match=r"video/clip0003.csv: It has 7 features .* 8, and 'f0'"):
        train(tmp_path, "numbers")


def test_several_tables_add_up_and_one_can_be_chosen(tmp_path):
    features = write_planted(tmp_path, features={"one": "one.csv", "two": "two.parquet"})
    features = features.rename_axis("file").sample(frac=1, random_state=0)
    features.iloc[:, ::2].to_csv(tmp_path / "one.csv", sep=";", decimal=",")
    features.iloc[:, 1::2].reset_index().to_parquet(tmp_path / "two.parquet")
    _, record, together = train(tmp_path, "parts")
    assert record["settings"]["sets"] == "one, two"
    with pytest.raises(Refusal, match="--set sets=NAME"):
        predicted(tmp_path, [tmp_path / "one.csv"])
    assert together > train(tmp_path, "parts", sets="one")[2] + 0.2
    assert len(predicted(tmp_path, [tmp_path / "one.csv"]).splitlines()) == len(features) + 1


@pytest.mark.parametrize(
    ("by_position", "rows", "form", "names"),
    [
        (False, 1, {}, ["clip0000"]),
        (False, 2, {"header": False}, ["clip0000", "clip0001"]),
        (True, 2, {"header": False, "index": False}, ["new-1", "new-2"]),
    ],
)
def test_a_new_table_is_read_as_the_one_in_training(by_position, rows, form, names, tmp_path):
    data = {"features": {"all": "all.csv"}, "by_position": by_position}
    features = write_planted(tmp_path, SIZES, **data).rename_axis("id")
    features.to_csv(tmp_path / "all.csv")
    train(tmp_path, "numbers")
    features.iloc[:rows].to_csv(tmp_path / "new.csv", **form)
    new, known = (
        pd.read_csv(io.BytesIO(predicted(tmp_path, [tmp_path / name])), index_col=0)
        for name in ("new.csv", "all.csv")
    )
    assert list(new.index) == names
    np.testing.assert_allclose(new, known.iloc[:rows], rtol=1e-4)


@pytest.mark.parametrize(
    ("step", "every", "per_second"), [(0.5, 0.01, 1000), (0.04, 2, 1)], ids=["dense", "sparse"]
)
def test_new_recordings_keep_the_units_of_training(step, every, per_second, tmp_path):
    random, times = np.random.default_rng(0), np.arange(round(8 / step) + 1) * step
    (tmp_path / "video").mkdir()
    for number, split in enumerate(["train", "train", "validation", "test"]):
        (tmp_path / "labels" / split).mkdir(parents=True, exist_ok=True)
        labels = {"timestamp": (times * 1000).round(), "arousal": random.normal(size=len(times))}
        pd.DataFrame(labels).to_csv(tmp_path / f"labels/{split}/talk{number}.csv", index=False)
        seen = np.arange(round(8 / every) + 1) * every * per_second
        features = {"timestamp": seen, "smile": random.normal(size=len(seen))}
        pd.DataFrame(features).to_csv(tmp_path / f"video/talk{number}.csv", index=False)
    track = {"slug": "affect", "kind": "continuous", "labels": "labels/{split}", "step": step}
    define(tmp_path, {"features": {"video": "video"}}, [track | {"time": "milliseconds"}])
    train(tmp_path, "affect")
    again = pd.read_csv(io.BytesIO(predicted(tmp_path, [tmp_path / "video/talk3.csv"])))
    assert list(again.timestamp) == list(labels["timestamp"])


@pytest.mark.parametrize(
    ("timing", "clock", "delay"),
    [({"step": 0.1}, "timestamp", 2), ({"step": 0.1}, None, 2), ({"time": "rows"}, "frame", 20)],
)
def test_finds_the_raters_delay(timing, clock, delay, tmp_path):
    random, splits = np.random.default_rng(0), ["train"] * 4 + ["validation", "test"]
    (tmp_path / "video").mkdir()
    for number, split in enumerate(splits):
        signal = uniform_filter1d(random.normal(size=(620, 3)), 15, axis=0)
        labels = pd.DataFrame({"timestamp": np.arange(600) / 10, "arousal": signal[:600, 0]})
        (tmp_path / "labels" / split).mkdir(parents=True, exist_ok=True)
        labels = labels if "step" in timing else labels[["arousal"]]
        labels.to_csv(tmp_path / f"labels/{split}/talk{number}.csv", index=False)
        # Twice as many rows as the labels have, and times in milliseconds.
        features = pd.DataFrame(np.repeat(signal[20:], 2, axis=0), columns=list("abc"))
        if clock:
            features[clock] = (
                np.arange(1200) * 50 - 25 if "step" in timing else np.arange(1200) // 2 + 1
            )
        features.to_csv(tmp_path / f"video/talk{number}.csv", index=False)
    track = {"slug": "affect", "kind": "continuous", "labels": "labels/{split}"} | timing
    define(tmp_path, {"features": {"video": "video"}}, [track])
    track, record, score = train(tmp_path, "affect")
    assert record["settings"]["delay for video"] == pytest.approx(delay, rel=0.05)
    assert score > 0.85
    assert any("spread evenly" in note for note in record["notes"]) == (clock is None)
    again = predicted(tmp_path, [tmp_path / "video/talk5.csv"], None if clock else track)
    np.testing.assert_allclose(
        track.check(again).values, track.check(tmp_path / "run/test.csv").values, atol=1e-4
    )

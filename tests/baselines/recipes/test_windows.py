import io

import numpy as np
import pandas as pd
import pytest
import soundfile

from affectboard_baselines import runner
from affectboard_baselines.media import grid
from affectboard_baselines.media.clips import Clips
from affectboard_baselines.media.decoding import RATE
from affectboard_baselines.model import read_model
from affectboard_baselines.options import Options
from affectboard_scoring import Refusal, load_challenge
from tests.baselines.recordings import DELAY, NUMBERS, PARTS, recordings

SECONDS = {"train": [30, 30], "devel": [20], "test": [3]}
OWN_RATES = 'kind = "continuous"\ntargets = ["height"]\nrate = "fps"'


@pytest.fixture
def tiny(encoders):
    return Options(encoder=encoders["whisper"])


@pytest.mark.parametrize(
    ("system", "definition", "seconds", "swing"),
    [
        ("egemaps", NUMBERS, {"train": [20], "devel": [12], "test": [3]}, 4),
        ("end2you", NUMBERS, {"train": [25], "devel": [10], "test": [3]}, 1),
        ("pretrained-audio", PARTS, SECONDS, 1),
        ("pretrained-audio", OWN_RATES, SECONDS, 1),
    ],
    ids=["egemaps", "end2you", "parts", "rates"],
)
def test_finds_the_raters_delay_and_predicts_from_its_weights(
    system, definition, seconds, swing, encoders, workspace, tmp_path
):
    track = recordings(tmp_path / "corpus", seconds, definition, swing)
    track.labels_of("test").values[:] = np.nan
    options = Options(encoder=encoders["whisper"], epochs=3, batch=2, rate=1e-3)
    record = runner.train(system, track, options, workspace, tmp_path)
    assert record["settings"]["delay"] == pytest.approx(DELAY, abs=0.3 * swing)
    assert track.score(tmp_path / "validation.csv").score > 0.7
    files = track.media_files("audio", "test")
    for given in (track, None) if "step" in definition else (track,):
        table = runner.predict(read_model(tmp_path), files, Options(), workspace, given)
        again, written = track.check(table.encode()), track.check(tmp_path / "test.csv")
        np.testing.assert_allclose(again.values, written.values, atol=1e-4)


def test_the_delay_is_found_within_one_training_recording(tiny, workspace, tmp_path):
    track = recordings(tmp_path / "corpus", {"train": [60], "test": [3]})
    record = runner.train("pretrained-audio", track, tiny, workspace, tmp_path)
    assert record["settings"]["delay"] == pytest.approx(DELAY, abs=0.3)
    assert record["held_out"] > 0.7


def test_recordings_without_sound_are_named_and_predicted_by_chance(tiny, workspace, tmp_path):
    seconds = {"train": [30, 5, 20], "devel": [20, 5, 5], "test": [3, 3]}
    folder = tmp_path / "corpus"
    recordings(folder, seconds)
    (folder / "audio/train1.wav").unlink()
    (folder / "audio/devel1.wav").write_text("Not found")
    soundfile.write(folder / "audio/test0.wav", np.zeros(RATE), RATE)
    cut = soundfile.read(folder / "audio/train2.wav", 2 * RATE)
    soundfile.write(folder / "audio/train2.wav", *cut)
    track = load_challenge(folder).track("t")
    record = runner.train("pretrained-audio", track, tiny, workspace, tmp_path)
    assert record["left_out"] == {
        "have no audio file": ["train1"],
        "have an unreadable audio file": ["devel1"],
        "are silent": ["test0"],
    }
    assert record["notes"][-1] == "These recordings end well before their frames do: train2."
    assert track.score(tmp_path / "validation.csv").score > 0.6
    files = track.media_files("audio", "test")
    table = runner.predict(read_model(tmp_path), files, Options(), workspace, track)
    table = pd.read_csv(io.StringIO(table))
    np.testing.assert_allclose(table.height, pd.read_csv(tmp_path / "test.csv").height, atol=1e-4)
    assert table[table.Fault == "silent"].height.round(6).value_counts().tolist() == [30]

    for file in folder.glob("audio/devel*"):
        file.unlink()
    with pytest.raises(Refusal, match="4 of the 8 files are missing"):
        runner.train(
            "pretrained-audio", load_challenge(folder).track("t"), tiny, workspace, tmp_path
        )


@pytest.mark.parametrize(("system", "shard"), [("pretrained-audio", 8), ("end2you", 5)])
def test_a_recording_is_read_a_piece_at_a_time_with_the_same_result(
    system, shard, encoders, workspace, tmp_path, monkeypatch
):
    track = recordings(tmp_path / "corpus", {"train": [5], "devel": [13], "test": [3]})
    options = Options(encoder=encoders["whisper"], epochs=1)
    runner.train(system, track, options, workspace, tmp_path)
    lengths, piece = [], Clips.piece

    def watched(clips, place, start, stop):
        lengths.append((stop - start) / RATE)
        return piece(clips, place, start, stop)

    monkeypatch.setattr(Clips, "piece", watched)
    monkeypatch.setattr(grid, "_SHARD_SECONDS", shard)
    files = track.media_files("audio", "validation")
    table = runner.predict(read_model(tmp_path), files, Options(), workspace)
    whole = track.check(tmp_path / "validation.csv", "validation").values
    np.testing.assert_allclose(track.check(table.encode(), "validation").values, whole, atol=1e-3)
    assert max(lengths) <= 10


def test_exported_features_say_where_and_when(tiny, workspace, tmp_path):
    track = recordings(tmp_path / "corpus", {"train": [2], "devel": [1], "test": [3]})
    assert runner.export_features("pretrained-audio", track, tiny, workspace, tmp_path / "f.npz")
    found = np.load(tmp_path / "f.npz")
    assert found["ids"].tolist() == ["train0"] * 4 + ["devel0"] * 2 + ["test0"] * 6
    assert found["times"][:6].tolist() == [0.25, 0.75, 1.25, 1.75, 0.25, 0.75]
    assert found["features"].shape == (12, len(found["names"]))

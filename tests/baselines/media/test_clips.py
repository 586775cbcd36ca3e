import tracemalloc

import numpy as np
import pytest
import soundfile

from affectboard_baselines import runner
from affectboard_baselines.media.clips import Clips
from affectboard_baselines.media.decoding import RATE, decode_clip
from affectboard_baselines.media.shards import ShardedFiles
from affectboard_baselines.model import read_model
from affectboard_baselines.options import Options
from affectboard_baselines.workspace import Workspace
from affectboard_scoring import load_challenge

SHORT = Options(short=True)


@pytest.mark.parametrize(
    ("suffix", "rate", "channels"), [("wav", 8_000, 1), ("flac", 44_100, 2), ("mp3", 48_000, 2)]
)
def test_audio_becomes_16_khz_mono_at_minus_3_db(suffix, rate, channels, tmp_path):
    tone = 0.05 * np.sin(2 * np.pi * 440 * np.arange(rate) / rate)
    soundfile.write(tmp_path / f"a.{suffix}", np.tile(tone[:, None], channels), rate)
    samples = decode_clip(tmp_path / f"a.{suffix}").samples
    assert samples.shape == (RATE,)
    assert 20 * np.log10(np.abs(samples).max() / 2**15) == pytest.approx(-3, abs=0.01)
    assert np.abs(np.fft.rfft(samples)).argmax() == 440


def test_faulty_clips_are_named_and_training_goes_on(own_bursts, tmp_path):
    folder, workspace = own_bursts / "audio/wav", Workspace(tmp_path / "cache")
    (folder / "00001.wav").write_text("not audio")
    soundfile.write(folder / "00002.wav", np.zeros(RATE), RATE)
    soundfile.write(folder / "00003.wav", np.sin(np.arange(50)), RATE)
    soundfile.write(folder / "00004.wav", np.full(RATE, np.nan), RATE, "FLOAT")
    (folder / "00005.wav").unlink()
    track = load_challenge(own_bursts).track("high")
    report = runner.audio_report("end2you", track, workspace)
    assert sorted(line.partition(":")[0] for line in report) == [
        "00001.wav is unreadable",
        "00002.wav is silent",
        "00003.wav is very short",
        "00004.wav is unreadable",
        "[00005] is missing",
    ]
    assert runner.train("egemaps", track, SHORT, workspace, tmp_path)["notes"] == report
    assert track.score(tmp_path / "validation.csv").score > 0.5
    table = runner.predict(
        read_model(tmp_path), [folder / "00001.wav", folder / "00002.wav"], SHORT, workspace
    )
    _, unreadable, silent = (line.split(",") for line in table.splitlines())
    assert unreadable[1:-1] == silent[1:-1]
    assert (unreadable[-1], silent[-1]) == ("unreadable", "silent")


def test_a_changed_file_costs_at_most_two_shards(tmp_path):
    files = [tmp_path / f"{number}.wav" for number in range(1_100)]
    for file in files:
        file.write_text(file.name)
    workspace = Workspace(tmp_path / "cache")
    before = {shard.name for shard in ShardedFiles(files, workspace).shards}
    files[0].write_text("changed")
    after = ShardedFiles(files[::-1], workspace).shards
    assert len(before) == 8
    assert 1 <= len({shard.name for shard in after} - before) <= 2
    assert sorted(place for shard in after for place in shard.places) == list(range(len(files)))


def test_a_recording_ten_times_as_long_is_decoded_whole_in_no_more_memory(tmp_path):
    peaks = []
    for seconds in (80, 800):
        tone = np.sin(2 * np.pi * 440 * np.arange(8_000) / 8_000)
        with soundfile.SoundFile(tmp_path / "long.wav", "w", 8_000, 2) as file:
            for second in range(1, seconds + 1):
                file.write(np.outer(tone, [0.1, -0.1]) * second / seconds)
        clips = Clips([tmp_path / "long.wav"], Workspace(tmp_path / "cache"))
        tracemalloc.start()
        clips.open_all()
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert clips.length(0) == seconds * RATE
        halfway = clips.piece(0, (seconds // 2 - 1) * RATE, seconds // 2 * RATE)
        assert halfway.max() == pytest.approx(10 ** (-3 / 20) / 2, abs=0.01)
    assert peaks[1] < 1.5 * peaks[0]

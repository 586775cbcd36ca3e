import numpy as np
import pytest
import soundfile

from affectboard_baselines import runner
from affectboard_baselines.audio.clips import Clips
from affectboard_baselines.audio.decoding import RATE, decode_clip
from affectboard_baselines.audio.shards import ShardedFiles
from affectboard_baselines.audio.smile import read_feature_file, smile
from affectboard_baselines.catalogue import Options
from affectboard_baselines.model import read_model
from affectboard_baselines.workspace import FolderStore, Workspace
from affectboard_scoring import Refusal, load_challenge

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
        "[00005] is unreadable",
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


def test_shards_are_shared_between_tracks_and_machines(bursts, tmp_path):
    challenge, store, stages = load_challenge(bursts), FolderStore(tmp_path / "store"), []
    high, kind = challenge.track("high"), challenge.track("type")
    first = Workspace(tmp_path / "first", store, processes=1)
    second = Workspace(tmp_path / "second", store, lambda progress: stages.append(progress.stage))
    (shard,) = runner.missing_shards("egemaps", high, SHORT, first)
    assert runner.missing_shards("egemaps", kind, SHORT, second) == [shard]
    runner.extract_shard("egemaps", high, SHORT, first, shard)
    runner.audio_report("egemaps", high, first)
    assert runner.missing_shards("egemaps", kind, SHORT, second) == []
    runner.train("egemaps", kind, SHORT, second, tmp_path / "out")
    assert "Extracting features" not in stages
    assert not list(second.folder.glob("audio/*"))


def test_a_damaged_shard_is_made_again(bursts, workspace, tmp_path):
    track = load_challenge(bursts).track("high")
    runner.export_features("egemaps", track, SHORT, workspace, tmp_path / "before.npz")
    for shard in workspace.folder.glob("features/eGeMAPS*"):
        shard.write_bytes(shard.read_bytes()[:-100])
    runner.export_features("egemaps", track, SHORT, workspace, tmp_path / "after.npz")
    assert np.array_equal(
        *(np.load(tmp_path / name)["features"] for name in ("before.npz", "after.npz"))
    )


def test_exported_features_are_those_of_opensmile(bursts, workspace, tmp_path):
    track = load_challenge(bursts).track("high")
    assert runner.export_features("compare", track, SHORT, workspace, tmp_path / "features")
    assert not runner.export_features("end2you", track, SHORT, workspace, tmp_path / "none")
    exported, clips = (
        np.load(tmp_path / "features"),
        Clips([bursts / "audio/wav/00007.wav"], workspace),
    )
    clips.open_all()
    expected = smile("ComParE_2016").process_signal(clips[0], RATE)
    assert exported["features"].shape == (144, 6373)
    assert list(exported["names"]) == list(expected.columns)
    np.testing.assert_array_equal(
        exported["features"][list(exported["ids"]).index("[00007]")], expected.iloc[0]
    )


def test_ready_made_features_need_no_audio(own_bursts, workspace, tmp_path):
    track = load_challenge(own_bursts).track("high")
    from_audio = runner.train("egemaps", track, SHORT, workspace, tmp_path / "audio")
    runner.export_features("egemaps", track, SHORT, workspace, tmp_path / "features.npz")
    exported = np.load(tmp_path / "features.npz")
    (folder := own_bursts / "features/eGeMAPS").mkdir(parents=True)
    header = ";".join(["name", "frameTime", *exported["names"]])
    for name, row in zip(exported["ids"], exported["features"], strict=True):
        (folder / f"{name[1:-1]}.csv").write_text(
            f"{header}\n'unknown';0.0;{';'.join(map(str, row))}\n"
        )
    (own_bursts / "audio").rename(own_bursts / "withheld")
    track = load_challenge(own_bursts).track("high")
    assert (
        runner.train("egemaps", track, SHORT, workspace, tmp_path / "given")["seeds"]
        == from_audio["seeds"]
    )
    (folder / "00009.csv").write_text(header)
    with pytest.raises(Refusal, match=r"eGeMAPS/00009\.csv"):
        runner.train(
            "egemaps",
            load_challenge(own_bursts).track("high"),
            SHORT,
            workspace,
            tmp_path / "given",
        )


@pytest.mark.parametrize(
    "text",
    [
        "name;frameTime;a;b;c\n'x';0.0;1.5;2e0;3\n",
        "\ufeffname;frameTime;a;b;c\r\n\r\n'x';0,0;1,5;2;3\r\n",
        "file,start,end,c,a,b\nx,0,1,3,1.5,2\n",
        "name;frameTime;a;b;older_c\n'x';0.0;1.5;2;3\n",
    ],
)
def test_feature_files_are_read_by_name(text, tmp_path):
    (tmp_path / "1.csv").write_text(text, "utf-8")
    assert read_feature_file(tmp_path / "1.csv", ["a", "b", "c"]).tolist() == [1.5, 2, 3]


@pytest.mark.parametrize(
    "rows",
    ["", "'x';0;1;2", "'x';0;1;2;oops", "'x';0;1;2;3;4", "'x';0;1;2;3\n'x';0.01;1;2;3"],
    ids=repr,
)
def test_a_file_that_is_not_one_row_of_features_is_refused(rows, tmp_path):
    (tmp_path / "1.csv").write_text(f"name;frameTime;a;b;c\n{rows}\n")
    with pytest.raises(Refusal):
        read_feature_file(tmp_path / "1.csv", ["a", "b", "c"])

import numpy as np
import pytest

from affectboard_baselines import runner
from affectboard_baselines.features.smile import read_feature_file, smile
from affectboard_baselines.media.clips import Clips
from affectboard_baselines.media.decoding import RATE
from affectboard_baselines.options import Options
from affectboard_scoring import Refusal, load_challenge

SHORT = Options(short=True)


def test_exported_features_are_those_of_opensmile(bursts, workspace, tmp_path):
    track = load_challenge(bursts).track("high")
    assert runner.export_features("compare", track, SHORT, workspace, tmp_path / "features")
    assert not runner.export_features("end2you", track, SHORT, workspace, tmp_path / "none")
    exported = np.load(tmp_path / "features")
    clips = Clips([bursts / "audio/wav/00007.wav"], workspace)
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

    def train():
        track = load_challenge(own_bursts).track("high")
        return runner.train("egemaps", track, SHORT, workspace, tmp_path / "given")

    (folder / "00009.csv").write_text(header)
    (folder / "00010.csv").write_text("")
    (folder / "00011.csv").unlink()
    assert [line.partition(":")[0] for line in sorted(train()["notes"][:3])] == [
        "00009.csv has no values",
        "00010.csv has no values",
        "[00011] has no feature file",
    ]
    assert track.score(tmp_path / "given/validation.csv").score > 0.5
    (folder / "00009.csv").write_text("Not found")
    with pytest.raises(Refusal, match=r"eGeMAPS/00009\.csv"):
        train()
    for file in folder.iterdir():
        file.write_text(header)
    with pytest.raises(Refusal, match="144 of the 144 items have no file"):
        train()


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
    ["'x';0;1;2", "'x';0;1;2;oops", "'x';0;1;2;3;4", "'x';0;1;2;3\n'x';0.01;1;2;3"],
    ids=repr,
)
def test_a_file_that_is_not_one_row_of_features_is_refused(rows, tmp_path):
    (tmp_path / "1.csv").write_text(f"name;frameTime;a;b;c\n{rows}\n")
    with pytest.raises(Refusal):
        read_feature_file(tmp_path / "1.csv", ["a", "b", "c"])

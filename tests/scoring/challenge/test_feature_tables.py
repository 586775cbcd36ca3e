import numpy as np
import pandas as pd
import pytest

from affectboard_scoring import ChallengeError, load_challenge
from affectboard_scoring.challenge.downloads import downloads
from affectboard_scoring.challenge.overview.left_out import unused_files
from tests.baselines.planted import write_planted


@pytest.fixture
def features(tmp_path):
    table = write_planted(tmp_path / "own", (40, 30, 30), features={"video": "video.csv"})
    return table.rename_axis("id").astype(np.float32)


def test_participants_get_a_table_for_each_split_and_the_test_rows_wait(features, tmp_path):
    saved = features.assign(speaker=7, remark="secret").sample(frac=1, random_state=0)
    saved.to_csv(tmp_path / "own/video.csv")
    challenge = load_challenge(tmp_path / "own")
    challenge.verify()
    found = {one.name: one for one in downloads(challenge)}
    assert not unused_files(challenge, list(found.values()), [])
    assert found["features-video-test"].split == "test"
    assert not any("clip0099" in text for text in found["features-video"].files.values())
    for path, text in (file for one in found.values() for file in one.files.items()):
        (tmp_path / "copy" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "copy" / path).write_text(text)
    (test,) = found["features-video-test"].files
    assert list(pd.read_csv(tmp_path / "copy" / test)) == ["id", *features]
    copy = load_challenge(tmp_path / "copy").track("parts").feature_tables("features-video")
    np.testing.assert_array_equal(copy.of("test").table.values, features[-30:])


@pytest.mark.parametrize(("column", "copied"), [("rare", False), ("y", True)])
def test_labels_among_the_features_are_refused(column, copied, features, tmp_path):
    labels = pd.read_csv(tmp_path / "own/labels.csv")
    features[column] = labels["age"].to_numpy() / 10 if copied else 0
    features.to_csv(tmp_path / "own/video.csv")
    with pytest.raises(ChallengeError, match=f"The column {column} of video.csv .* holds labels"):
        load_challenge(tmp_path / "own").verify()


@pytest.mark.parametrize("suffix", [".csv", ".npy"])
def test_labels_in_a_folder_of_features_are_refused(suffix, tmp_path):
    features = write_planted(tmp_path, (40, 5, 5), features={"video": "video"})
    (tmp_path / "video").mkdir()
    for name, row in features.iterrows():
        file = tmp_path / "video" / f"{name}{suffix}"
        np.save(file, row) if suffix == ".npy" else row.to_frame().T.to_csv(file)
    load_challenge(tmp_path).verify()
    for name, row in features.iterrows():
        (tmp_path / "video" / f"{name}{suffix}").unlink()
        row.to_frame().T.assign(Colour="red").to_csv(tmp_path / f"video/{name}.csv")
    with pytest.raises(
        ChallengeError, match=r"column Colour of video/clip0045\.csv .* holds labels"
    ):
        load_challenge(tmp_path).verify()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.reset_index(drop=True), "Nothing says which item"),
        (lambda table: table.assign(f3=["0.5", "o.5"] * 50), "not numbers"),
        (lambda table: table.assign(time=[np.inf, 1] * 50), "not finite"),
        (lambda table: table.rename(index=str.upper).iloc[:45], "no file for 55 items"),
    ],
)
def test_a_faulty_table_is_named_with_its_cause(change, message, features, tmp_path):
    change(features).to_csv(tmp_path / "own/video.csv")
    with pytest.raises(ChallengeError, match=f"video.csv.*{message}"):
        load_challenge(tmp_path / "own").verify()

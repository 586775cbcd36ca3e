import json
import subprocess
import sys

import numpy as np
import pytest

from affectboard_baselines.offline import runs_for, train_all
from affectboard_baselines.options import Options
from affectboard_scoring import Refusal, load_challenge
from tests.baselines.planted import write_planted
from tests.support.field import MAKERS, Field


def train(challenge, folder, tracks=(), systems=(), **options):
    runs, lines = runs_for(challenge, systems, tracks), []
    train_all(runs, Options(**options), folder / "cache", folder / "runs", lines.append)
    return lines


@pytest.mark.parametrize("name", sorted(MAKERS))
def test_every_track_of_every_example_gets_a_baseline(name, tmp_path):
    field = Field(name, tmp_path)
    challenge = load_challenge(field.definition, field.corpus)
    planned = [(system.name, track) for system, track in runs_for(challenge, [], [])]
    assert [track for system, track in planned if system == "chance"] == challenge.tracks
    train(challenge, tmp_path, systems=["chance"])
    for track in challenge.tracks:
        values = track.check(tmp_path / "runs" / track.slug / "chance/test.csv").values
        assert not np.ptp(values, axis=1).any()


def test_features_never_learns_from_labels_that_lie_in_its_table(tmp_path):
    features = write_planted(tmp_path, (20, 10, 10), features={"video": "video.csv"})
    features.assign(joy=0.5).rename_axis("id").to_csv(tmp_path / "video.csv")
    with pytest.raises(Refusal, match=r"The column joy of video\.csv"):
        train(load_challenge(tmp_path), tmp_path, tracks=["classes"])


def test_chance_is_the_mean_and_the_majority_and_loads_no_torch(tmp_path):
    write_planted(tmp_path)
    code = (
        "import sys; from affectboard_baselines.cli import baseline_app as app; "
        "app(['train', '.', '--cache', 'cache'], standalone_mode=False); "
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True, capture_output=True)
    track = load_challenge(tmp_path).track("parts")
    age, joy, _, _, usual = track.labels_of("train").values.mean(1)
    answer = track.check(tmp_path / "runs/parts/chance/test.csv").values[:, 0]
    assert answer == pytest.approx(
        [age, joy, track.kind.classes_of("colour").index("blue"), 0, round(usual)]
    )


def test_the_default_systems_need_no_download_and_fusion_comes_last(bursts):
    names = [system.name for system, _ in runs_for(load_challenge(bursts), [], ["type"])]
    assert names == ["chance", "compare", "egemaps", "end2you", "fusion"]


@pytest.fixture
def with_egemaps(tmp_path):
    """The planted features stand in for openSMILE's, among constants."""
    from affectboard_baselines.features.smile import smile

    def write(**layout):
        features = write_planted(tmp_path, features={"eGeMAPS": "smile"}, **layout)
        header = ";".join(["name", "frameTime", *smile("eGeMAPSv02").feature_names])
        (tmp_path / "smile").mkdir()
        for name, row in features.iterrows():
            cells = ";".join(map(str, ["'unknown'", 0, *row, *[1] * 80]))
            (tmp_path / f"smile/{name}.csv").write_text(f"{header}\n{cells}\n")
        return load_challenge(tmp_path)

    return write


@pytest.mark.parametrize("slug", ["ordered", "parts"])
def test_without_validation_labels_all_train_and_are_not_repeated(slug, with_egemaps, tmp_path):
    challenge = with_egemaps(withheld=["validation"], sizes=(150, 20, 60))
    lines = train(challenge, tmp_path, [slug], seeds=1, epochs=8)
    assert [line.split()[0] for line in lines if "held out of training" in line] == [
        "chance",
        "egemaps",
        "features",
        "fusion",
    ]
    for system in ("egemaps", "features", "fusion"):
        run = tmp_path / "runs" / slug / system
        assert json.loads((run / "record.json").read_text())["chosen_by"] == "cross-validation"
        assert challenge.track(slug).score(run / "test.csv", "test").score > 0.55
        assert (run / "validation.csv").exists()
    again = train(challenge, tmp_path, [slug], seeds=1, epochs=8)
    assert sum("is up to date" in line for line in again) == 4


def test_a_refused_run_does_not_hold_up_the_others(with_egemaps, tmp_path):
    with pytest.raises(Refusal, match="no device"):
        train(with_egemaps(sizes=(40, 20, 20)), tmp_path, ["labels"], device="abacus")
    finished = sorted(file.parent.name for file in tmp_path.glob("runs/labels/*/record.json"))
    assert finished == ["chance", "features", "fusion"]

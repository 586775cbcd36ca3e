import json

from affectboard_baselines import offline
from affectboard_baselines.options import Options
from affectboard_baselines.systems import SYSTEMS
from affectboard_scoring import load_challenge
from tests.support.corpora import small_bursts
from tests.support.own_scorers import open_vocabulary, with_scorer


def test_training_chooses_by_a_built_in_metric_and_never_runs_the_scorer(tmp_path):
    folder = with_scorer(small_bursts(tmp_path / "challenge"), "raise SystemExit")
    track, said = load_challenge(folder, trust=True).track("two"), []
    offline.train_unless_done("chance", track, Options(), tmp_path, tmp_path / "out", said.append)
    record = json.loads((tmp_path / "out/record.json").read_text())
    assert (record["metric"], record["stand_in"]) == ("ccc", "CCC")
    assert "not by the organizers' own scorer" in " ".join(said)
    track.check(tmp_path / "out/test.csv")


def test_no_system_suits_free_text(tmp_path):
    track = load_challenge(open_vocabulary(tmp_path / "example")).track("words")
    assert not any(system.suits(track) for system in SYSTEMS.usable())

"""`affectboard try`, with a real engine."""

import pytest

from affectboard_scoring import load_challenge
from affectboard_scoring.contract.rounding import score_text
from affectboard_scoring.programs.running import program_for
from affectboard_scoring.sandbox import Limits
from tests.support.folders import challenge_of, ratings_table, unpacked, write_files
from tests.support.forms import zipped
from tests.support.own_scorers import with_scorer

DEFINITION = """
[data]
id = "clip"
audio = "audio"
[[tracks]]
slug = "two"
kind = "regression"
labels = "labels.csv"
targets = ["valence"]
sandbox = { image = "%s", memory_gb = 0.25, minutes = %s, cores = 1 }
"""
HEARS = """\
import csv, os
print("\\x1b[31mtrack\\x1b[0m", os.environ["AFFECTBOARD_TRACK"], *sorted(os.listdir("/input")))
with open("/output/predictions.csv", "w") as out:
    print("clip,valence", file=out)
    for item in csv.DictReader(open("/input/items.csv")):
        print(item["clip"], open("/input/" + item["audio_path"]).read(), sep=",", file=out)
"""


def download(folder, image, minutes=1):
    """Each clip's file holds a number near its label."""
    table = ratings_table()
    files = {
        f"audio/{row.clip}.wav": f"{row.valence + row.arousal / 4}" for row in table.itertuples()
    }
    files["labels.csv"] = table.to_csv(index=False)
    own = challenge_of(folder / "own/c", DEFINITION % (image, minutes), files)
    return unpacked(own, folder / "c").folder


@pytest.fixture
def here(tmp_path, monkeypatch, engine, image):
    monkeypatch.setenv("AFFECTBOARD_ENGINE", engine.command)
    monkeypatch.chdir(tmp_path)
    download(tmp_path, image)
    return tmp_path


def test_a_folder_is_run_with_the_tracks_limits_and_scored(here, affectboard):
    write_files(here, {"ours/run.py": HEARS})
    before = set((here / "c").iterdir())
    printed = affectboard("try", "ours", "-o", "kept.csv")
    assert "30 validation items of two" in printed and "1 core, 0.25 GB and 1 minute." in printed
    assert "track two audio items.csv manifest.json template.csv\n" in printed
    score = load_challenge(here / "c").track("two").score(here / "kept.csv").score
    assert score > 0.8 and f"CCC {score_text(score)} on the validation split" in printed
    assert set((here / "c").iterdir()) == before


@pytest.mark.slow
@pytest.mark.thorough
def test_an_organizers_scorer_runs_only_with_trust(here, affectboard):
    write_files(here, {"ours/run.py": HEARS})
    with_scorer(here / "c", "def score(labels, predictions):\n return {'Rows': len(labels)}")
    printed = affectboard("try", "ours")
    assert "--trust runs it here" in printed and "Rows" not in printed
    assert "Rows 30.0000" in affectboard("try", "ours", "--trust")


def test_a_zip_from_windows_runs_on_a_trials_items(here, affectboard):
    files = {"ours\\run": b"#!/bin/bash\r\npython3 hear.py\r\n", "ours\\hear.py": HEARS.encode()}
    (here / "ours.zip").write_bytes(zipped(files))
    printed = affectboard("try", "ours.zip", "c", "two", "--few")
    assert "valid: 10 rows" in printed and "CCC" not in printed


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("echo no weights >&2; exit 3", ["no weights", "crashed, with the exit code 3"]),
        (
            "head -5 /input/template.csv > /output/predictions.csv",
            ["It finished", "26 ids are missing"],
        ),
        ("touch /output/scores.json", ["left only scores.json in /output"]),
    ],
)
def test_a_failure_is_explained(here, affectboard, script, words):
    write_files(here, {"ours/run.sh": script})
    printed = affectboard("try", "ours", code=1)
    assert all(one in printed for one in words), printed


def test_a_split_without_its_media_draws_a_warning(here, affectboard):
    write_files(here, {"ours/run.py": HEARS})
    for file in load_challenge(here / "c").track("two").media_files("audio", "test"):
        file.unlink()
    assert "No test item has its audio here" in affectboard(
        "try", "ours", "--split", "test", code=1
    )


def test_the_time_limit_is_the_downloads(here, affectboard, image):
    write_files(here, {"ours/run.sh": "sleep 60"})
    assert "ran out of time" in affectboard(
        "try", "ours", download(here / "b", image, 0.01), code=1
    )


def test_what_is_lacking_is_named_with_its_remedy(here, affectboard, monkeypatch):
    write_files(here, {"ours/run.py": HEARS})
    printed = affectboard("try", "ours", "--image", "localhost/not-built-here", code=1)
    assert "lacks the image localhost/not-built-here" in printed and "affectboard trial" in printed
    monkeypatch.delenv("AFFECTBOARD_ENGINE")
    monkeypatch.setenv("PATH", str(here))
    assert "needs Podman or Docker" in affectboard("try", "ours", code=1)
    monkeypatch.chdir(here / "ours")
    assert "no challenge in this folder" in affectboard("try", ".", code=2)


@pytest.mark.parametrize(
    ("name", "text", "starter"),
    [
        ("run.py", "print(1)", "python3"),
        ("run", "#!/home/ana/conda/bin/python3.9\nprint(1)", "python3"),
        ("run", "# ours\nfrom model import predict", "python3"),
        ("run", "python3 predict.py", "bash"),
        ("run", "python3 <<END\nimport model\nEND", "bash"),
        ("run", "#!/bin/zsh\nls", "bash"),
        ("run.sh", "#!/bin/sh -e\nls", "bash"),
        ("run", "#!/usr/bin/env Rscript", "/code/run"),
        ("run", "\x7fELF\0\0", "/code/run"),
    ],
)
def test_a_program_is_started_as_its_author_meant(name, text, starter, tmp_path):
    write_files(tmp_path, {name: text})
    assert program_for(tmp_path, tmp_path, "two", "image", Limits()).command[0] == starter

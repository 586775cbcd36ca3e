"""examples/plugin, installed by pip, adds a metric, a kind and a system."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.support.running import Site

pytestmark = pytest.mark.slow
PACKAGE = Path(__file__).parents[2] / "examples/plugin"
PROGRAMS = Path(sys.executable).parent
DEFINITION = """
slug = "shares"
title = "Shares"
eula = "EULA.md"
[[tracks]]
slug = "joy"
kind = "percentage"
labels = "labels.csv"
targets = ["Joy"]
highest = 90
metrics = ["median_error", "ccc"]
"""


def test_its_kind_metric_and_system_work_offline_and_on_a_site(tmp_path):
    install = ["pip", "install", "-q", "--no-deps", "--target", tmp_path / "packages", PACKAGE]
    subprocess.run([sys.executable, "-m", *install], check=True)
    random = np.random.default_rng(0)
    labels, guesses = random.integers(0, 90, (2, 63))
    splits = np.array(["Train", "Val", "Test"]).repeat(21)
    folder = tmp_path / "shares"
    folder.mkdir()
    (folder / "challenge.toml").write_text(DEFINITION)
    (folder / "EULA.md").write_text("Terms.")
    rows = [f"c{n},{splits[n]},{labels[n]}%" for n in range(63)]
    (folder / "labels.csv").write_text("\n".join(["File_ID,Split,Joy", *rows]))
    run = tmp_path / "run.csv"
    run.write_text("File_ID,Joy\n" + "".join(f"c{n},{guesses[n]} %\n" for n in range(42, 63)))

    with Site(tmp_path / "home", PYTHONPATH=str(tmp_path / "packages")) as site:

        def scored():
            command = [PROGRAMS / "affectboard", "score", folder, "joy", run, "--split=test"]
            done = subprocess.run([*command, "--json"], env=site.environment, capture_output=True)
            return json.loads(done.stdout)

        result = scored()
        assert result["score"] == np.median(np.abs(labels - guesses)[42:])
        assert result["interval"][0] < result["score"] < result["interval"][1]
        run.write_text(run.read_text().replace(f"c42,{guesses[42]}", "c42,91"))
        assert [problem["code"] for problem in scored()["problems"]] == ["too_high"]

        def baseline(*words):
            command = [PROGRAMS / "affectboard", "baseline", *words]
            subprocess.run(command, env=site.environment, cwd=tmp_path, check=True)

        (tmp_path / "clips").mkdir()
        (tmp_path / "clips/new.wav").touch()
        baseline("train", folder, "--system=training-mean", "--set=median=true")
        baseline("predict", "runs/joy/training-mean", "clips", "--out=new.csv")
        assert (tmp_path / "new.csv").read_text() == f"File_ID,Joy\nnew,{np.median(labels[:21])}%\n"

        site.admin("load_challenge", folder)
        site.admin("run_baselines", "--system", "training-mean")
        site.serve()
        (entry,) = site.entries("shares", "joy")
        expected = np.median(np.abs(labels[42:] - labels[:21].mean()))
        assert (entry["name"], entry["score"]) == ("Training mean", round(expected, 4))
        command = [PROGRAMS / "affectboard", "leaderboard", "shares", "joy"]
        logged_in = site.environment | {"AFFECTBOARD_TOKEN": "", "AFFECTBOARD_URL": site.url}
        assert "Median error" in subprocess.check_output(command, env=logged_in, text=True)

import json
import shlex
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

from affectboard_baselines import console
from affectboard_baselines.cli import baseline_app, prepare
from affectboard_baselines.options import Options
from affectboard_baselines.systems import SYSTEMS
from affectboard_baselines.workspace import Progress
from affectboard_scoring import Refusal, load_challenge

app = typer.Typer()
app.add_typer(baseline_app, name="baseline")
app.command()(prepare)


@pytest.fixture
def run(workspace, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("AFFECTBOARD_CACHE", str(workspace.folder))

    def run(line, **paths):
        words = [str(paths.get(word, word)) for word in shlex.split(line)]
        result = CliRunner().invoke(app, words, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


def test_train_is_reproducible_and_not_repeated(run, bursts, tmp_path):
    assert "egemaps on type, validation: UAR 0." in run(
        "baseline train DIR --system egemaps --short", DIR=bursts
    )
    record = json.loads((tmp_path / "runs/two/egemaps/record.json").read_text())
    command = record["command"].removeprefix("affectboard ")
    assert "up to date" in run(command, DIR=bursts)
    assert "up to date" not in run(f"{command} --out again", DIR=bursts)
    assert (
        json.loads((tmp_path / "again/two/egemaps/record.json").read_text())["seeds"]
        == record["seeds"]
    )

    (tmp_path / "again/two/egemaps/weights.safetensors").unlink()
    assert "up to date" not in run(f"{command} --out again", DIR=bursts)

    table = run("baseline predict runs/type/egemaps CLIP", CLIP=bursts / "audio/wav/00003.wav")
    header, row = table.splitlines()
    assert header == "File_ID,Voc_Type"
    assert row.removeprefix("00003,") in load_challenge(bursts).track("type").kind.classes
    with pytest.raises(Refusal, match="does not explain"):
        run("baseline explain runs/type/egemaps DIR", DIR=bursts)
    with pytest.raises(Refusal, match="does not hold a trained baseline"):
        run("baseline predict runs/type/egemaps/record.json DIR", DIR=bursts)


def test_explain_writes_tables_and_figures(run, talk, tmp_path):
    assert "botw-svr on affect" in run("baseline train DIR --short --seeds 1", DIR=talk)
    run(
        "baseline explain runs/affect/botw/weights.safetensors DIR "
        "--recording Devel_02 --seconds 10",
        DIR=talk,
    )
    out = tmp_path / "explanation"
    assert sorted(file.name for file in out.glob("*.png")) == ["Devel_02.png", "words.png"]
    assert pd.read_csv(out / "words.csv").query("dimension == 'valence'").word.iloc[0] == "schön"
    frames = pd.read_csv(out / "Devel_01-frames.csv", index_col="time")
    summed = (
        pd.read_csv(out / "Devel_01-relevance.csv")
        .query("dimension == 'liking'")
        .groupby("time")
        .relevance.sum()
    )
    assert summed.corr(frames["liking prediction"]) > 0.9

    run(
        "baseline predict runs/affect/botw FOLDER --out new/all.csv", FOLDER=talk / "transcriptions"
    )
    assert pd.read_csv(tmp_path / "new/all.csv").name.nunique() == 17

    files = " ".join(str(path) for path in (talk / "transcriptions").glob("Devel_*"))
    run(f"baseline predict runs/affect/botw {files} --out valid.csv --challenge DIR", DIR=talk)
    track = load_challenge(talk).track("affect")
    assert track.score("valid.csv").score == pytest.approx(
        track.score("runs/affect/botw/validation.csv").score, abs=1e-4
    )
    with pytest.raises(Refusal, match="--start within it"):
        run("baseline explain runs/affect/botw DIR --start 5000", DIR=talk)


def test_prepare_makes_a_challenge(run, bursts, tmp_path):
    table = pd.read_csv(bursts / "labels/data_info.csv").merge(
        pd.read_csv(bursts / "labels/type_info.csv")
    )
    table.to_csv("table.csv", index=False)
    assert "Track voc-type" in run(
        "prepare AUDIO table.csv made --attribute country", AUDIO=bursts / "audio/wav"
    )
    made = load_challenge(tmp_path / "made")
    assert len(made.tracks[0].items.ids) == 144
    assert "one team only" in made.text(made.definition.eula)
    with pytest.raises(Refusal, match="cannot be an attribute"):
        run("prepare AUDIO table.csv other --attribute speaker", AUDIO=bursts / "audio/wav")


def test_off_a_terminal_progress_is_an_occasional_line_with_the_time_left(capsys, monkeypatch):
    monkeypatch.setattr(console, "monotonic", iter([0, 0, 1, 20, 21]).__next__)
    with console.progress_bar("botw") as show:
        for done in (0, 1, 25, 26):
            show(Progress("Training", done, 100))
    assert capsys.readouterr().err == "botw: Training 25%, about 0:01:00 left\n"


def test_on_a_terminal_progress_is_a_bar(capsys, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    with console.progress_bar("botw") as show:
        show(Progress("Training", 25, 100))
    assert "botw: Training" in capsys.readouterr().err


ROOT = Path(__file__).parents[2]


@pytest.fixture
def install_example(tmp_path, monkeypatch):
    """Calling it lists the example's system as pip would, and gives that listing."""

    def install():
        listing = tmp_path / "site/example-1.dist-info/entry_points.txt"
        listing.parent.mkdir(parents=True)
        listing.with_name("METADATA").write_text("Name: example\nVersion: 1\n")
        listing.write_text(
            "[affectboard.systems]\n"
            "training-mean = affectboard_example.system:SYSTEM\n"
            "broken = no_such_module:SYSTEM\n"
        )
        monkeypatch.syspath_prepend(tmp_path / "site")
        monkeypatch.syspath_prepend(ROOT / "examples/plugin")
        forget_entry_points()
        return listing

    yield install
    forget_entry_points()


def forget_entry_points():
    vars(SYSTEMS).pop("_entry_points", None)


@pytest.mark.parametrize(
    ("more", "average"), [("", np.mean), ("--set median=true --epochs 1", np.median)]
)
def test_another_packages_system_trains_and_predicts(
    more, average, install_example, run, bursts, tmp_path
):
    listing = install_example()
    run(f"baseline train DIR --system training-mean --track two {more}", DIR=bursts)
    track, out = load_challenge(bursts).track("two"), tmp_path / "runs/two/training-mean"
    expected = average(track.labels_of("train").values, axis=1)
    np.testing.assert_allclose(track.check(out / "test.csv").values[:, -1], expected)
    command = json.loads((out / "record.json").read_text())["command"]
    assert "up to date" in run(command.removeprefix("affectboard "), DIR=bursts)

    predict = "baseline predict runs/two/training-mean AUDIO --out new.csv"
    run(predict, AUDIO=bursts / "audio/wav")
    np.testing.assert_allclose(pd.read_csv("new.csv", index_col=0), [expected] * 144)

    listing.unlink()
    forget_entry_points()
    with pytest.raises(Refusal, match="'training-mean', which is not installed"):
        run(predict, AUDIO=bursts / "audio/wav")


def test_systems_are_listed_with_their_options_and_without_torch(install_example):
    install_example()
    code = (
        f"import sys; sys.path[:0] = {sys.path[:2]}\n"
        "from affectboard_baselines import cli\n"
        "assert 'numpy' not in sys.modules\n"
        "cli.systems()\n"
        "assert 'torch' not in sys.modules"
    )
    shown = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert (
        "training-mean: Training mean, for a regression or percentage track\n  median=false  Take"
        in shown
    )
    assert "epochs=25 (short: 12)" in shown
    assert "broken cannot be loaded" in shown


def test_the_weights_of_the_first_release_predict_what_they_did(run, tmp_path):
    with zipfile.ZipFile(ROOT / "tests/homes/0.1.0.zip") as home:
        home.extractall("home")
    with closing(sqlite3.connect("home/database.sqlite3")) as database:
        query = "select files, options from training_baselinerun"
        files, options = map(json.loads, database.execute(query).fetchone())
    stored = {name: tmp_path / "home/files" / file["stored"] for name, file in files.items()}
    for download in Path("home/files/challenges/demo-talk/downloads").iterdir():
        shutil.unpack_archive(download, "talk", "zip")
    transcript = "talk/demo-talk/transcriptions/Devel_01.csv"
    run(
        f"baseline predict WEIGHTS {transcript} --challenge talk/demo-talk --out now.csv",
        WEIGHTS=stored["weights.safetensors"],
    )
    before = pd.read_csv(stored["validation.csv"])
    assert before.valence.nunique() > 1
    pd.testing.assert_frame_equal(pd.read_csv("now.csv"), before, rtol=0, atol=1e-9)
    assert SYSTEMS["botw-svr"].departures(Options(**options)) == ["short recipe"]

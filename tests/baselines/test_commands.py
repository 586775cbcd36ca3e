import json
import shlex

import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

from affectboard_baselines import console
from affectboard_baselines.cli import baseline_app, prepare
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
    assert row.removeprefix("00003,") in load_challenge(bursts).track("type").labels.classes
    with pytest.raises(Refusal, match="does not explain"):
        run("baseline explain runs/type/egemaps DIR", DIR=bursts)
    with pytest.raises(Refusal, match="does not hold a trained baseline"):
        run("baseline predict runs/type/egemaps/record.json DIR", DIR=bursts)


def test_explain_writes_tables_and_figures(run, talk, tmp_path):
    assert "botw-svr on affect" in run("baseline train DIR --short --seeds 1", DIR=talk)
    run(
        "baseline explain runs/affect/botw/weights.safetensors DIR --recording Devel_02 --seconds 10",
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
    assert (len(made.items.ids), "one team only" in made.text(made.definition.eula)) == (144, True)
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

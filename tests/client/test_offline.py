import json
import os
import subprocess
import sys

import pytest

from affectboard_client import cli
from affectboard_client.output import print_table
from affectboard_scoring import load_challenge
from tests.support.corpora import predictions, small_bursts
from tests.support.folders import challenge_of, ratings_table


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    challenge = load_challenge(small_bursts(tmp_path / "c"))
    for name, track, noise, split in [
        ("good", "two", 0.1, "test"),
        ("poor", "two", 0.9, "test"),
        ("val", "type", 0.5, "validation"),
    ]:
        (tmp_path / name).write_bytes(predictions(challenge.track(track), 0, noise, split))
    monkeypatch.chdir(tmp_path)

    def run(command, code=0):
        ended = cli.run(command.split())
        printed = capsys.readouterr()
        assert ended == code, printed
        return printed.out if "--json" in command else printed.out + printed.err

    return run


def test_score_prints_unrounded_json_or_tables(run):
    expected, printed = (
        load_challenge("c").track("two").score("good", "test"),
        json.loads(run("score c two good --split test --json")),
    )
    assert (printed["score"], tuple(printed["interval"]), printed["targets"]) == (
        expected.score,
        expected.interval,
        expected.targets,
    )
    assert all(
        word in run("score c type val --by country")
        for word in ("UAR", "Macro-F1", "Recall", "Scream", "Venezuela")
    )


def test_exit_codes_tell_a_refused_file_from_a_wrong_call(run):
    assert "for the test split, not the validation split" in run("score c two good", 1)
    assert json.loads(run("check c type good --json", 1))["problems"][0]["code"] == "other_track"
    assert "cannot be read" in run("check c two nowhere.csv", 1)
    assert "The tracks are: high, two" in run("check c three good", 2)
    assert "challenge.toml" in run("check nowhere two good", 2)
    assert "Valid: 60 rows" in run("check c two good")


def test_compare_gives_a_verdict_and_names_a_faulty_file(run):
    assert "good is better" in run("compare c two poor good --split test")
    assert "cannot be told apart" in run("compare c two good good --split test")
    assert json.loads(run("compare c two good poor --split test --json"))["better"] == "first"
    assert "Second file" in run("compare c two good val --split test", 1)


def test_a_template_never_overwrites_a_file(run):
    assert run("template c two").startswith("File_ID,Valence,Arousal\n[")
    assert "File exists" in run("template c two -o good", 1)


@pytest.mark.parametrize("name", cli.COMMANDS)
def test_every_command_is_listed_and_has_help(name, capsys):
    assert cli.run(["--help"]) == 0
    assert f"\n  {name} " in capsys.readouterr().out
    assert cli.run([name, "--help"]) == 0
    assert f"affectboard {name} " in capsys.readouterr().out


@pytest.mark.parametrize("line", ["", "scor", "score c", "score c two good --spl test", "team"])
def test_wrong_usage_exits_with_two(line, capsys):
    assert cli.run(line.split()) == 2
    assert "usage: affectboard" in "".join(capsys.readouterr()).lower()


def test_options_may_stand_anywhere(run):
    assert "on the test split" in run("score --split=test c --data c two good")


def loaded_by(*words):
    script = "from affectboard_client.cli import main; main()"
    command = [sys.executable, "-X", "importtime", "-c", script, *words]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, bool(done.stdout)) == (0, True), done.stderr
    return set(done.stderr.split())


def test_help_and_scoring_load_only_what_they_need(run):
    heavy = {"django", "httpx", "torch", "typer", "rich", "charset_normalizer", "isal"}
    heavy |= {"pandas", "pyarrow.compute"}
    assert not loaded_by("--help") & {"numpy", *heavy}
    assert not loaded_by("score", "c", "two", "good", "--split", "test") & heavy


def test_a_pipe_with_a_windows_code_page_gets_any_script_as_utf_8(tmp_path):
    table = ratings_table().assign(clip=lambda table: "喜び" + table["clip"])
    track = '[data]\nid = "clip"\n[[tracks]]\nslug = "t"\nkind = "regression"\nlabels = "l.csv"'
    challenge_of(tmp_path, track + '\ntargets = ["valence"]', {"l.csv": table.to_csv(index=False)})
    command = [sys.executable, "-c", "from affectboard_client.cli import main; main()"]
    windows = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([*command, "template", tmp_path, "t"], capture_output=True, env=windows)
    assert (done.returncode, done.stdout.decode().count("喜び")) == (0, 30), done.stderr


def test_wide_and_accented_names_line_up(capsys):
    print_table(["Name", "N"], [["喜び", 1], ["e\u0301\x1b\nx", 22], ["plain", None]])
    lines = ["Name     N", "─" * 10, "喜び     1", "e\u0301  x    22", "plain"]
    assert capsys.readouterr().out.splitlines() == lines

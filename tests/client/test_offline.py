import json
import subprocess
import sys

import pytest

from affectboard_client.cli import main
from affectboard_scoring import load_challenge
from tests.support.corpora import predictions, small_bursts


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
        monkeypatch.setattr(sys, "argv", ["affectboard", *command.split()])
        with pytest.raises(SystemExit) as ended:
            main()
        printed, message = capsys.readouterr(), ended.value.code
        assert (1 if isinstance(message, str) else message) == code, printed
        return printed.out if "--json" in command else f"{printed.out}{printed.err}{message}"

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


def test_help_loads_nothing_heavy():
    code = "import sys, affectboard_client.cli; print({'numpy', 'django', 'httpx', 'torch'} & set(sys.modules))"
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
        == "set()\n"
    )

"""What the two commands say of themselves."""

import os
import subprocess
import sys
from importlib.metadata import version

from affectboard_client import cli


def admin(word, home):
    command = [sys.executable, "-m", "affectboard.admin_cli", word]
    environment = os.environ | {"AFFECTBOARD_HOME": str(home)}
    return subprocess.check_output(command, env=environment, text=True)


def test_the_help_names_the_home_and_describes_only_our_commands(tmp_path):
    text = admin("--help", tmp_path)
    listing = text.split("Commands:\n")[1].split("\n\n")[0]
    described = dict(line.split(maxsplit=1) for line in listing.splitlines())
    assert str(tmp_path.resolve()) in text
    assert described["add_staff"] == "Let a person create challenges in the browser."
    assert {"serve", "demo"} <= set(described)
    assert not {"flush", "runserver"} & set(described)


def test_both_commands_give_the_version_of_affectboard(tmp_path, capsys):
    assert cli.run(["--version"]) == 0
    expected = f"Affectboard {version('affectboard')}\n"
    assert capsys.readouterr().out == admin("--version", tmp_path) == expected

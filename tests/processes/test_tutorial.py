"""The tutorial's commands. tests/browser/test_tutorial.py adds its baseline and its clicks."""

import pytest

from tests.support.tutorial import Tutorial

pytestmark = pytest.mark.slow


def test_the_commands_lead_to_a_board_and_print_what_the_page_shows(tmp_path):
    with Tutorial(tmp_path) as tutorial:
        for step in ("Make the two tables", "Describe the challenge", "Start the site"):
            tutorial.follow(step)
        tutorial.wait_until_up()
        tutorial.follow("Let three teams enter")
        teams = [entry["name"] for entry in tutorial.entries("remarks", "ratings")]
        assert teams[:2] == ["Herons", "Otters"]

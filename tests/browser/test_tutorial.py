"""The whole tutorial, with its clicks. This also takes its pictures:

SCREENSHOTS=docs/images make test ARGS="-m slow tests/browser/test_tutorial.py"
"""

import io
import os
import zipfile

import pytest
from PIL import Image

from tests.support.tutorial import Tutorial

pytestmark = [pytest.mark.slow, pytest.mark.thorough]


def picture(page, name, height):
    if folder := os.environ.get("SCREENSHOTS"):
        page.set_viewport_size({"width": 1000, "height": height})
        page.evaluate("scrollTo(0, 0)")
        taken = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
        few_colours = taken.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
        few_colours.save(f"{folder}/tutorial-{name}.png", optimize=True)


def test_from_two_tables_to_a_published_result(tmp_path, visitor):
    with Tutorial(tmp_path) as tutorial:
        tutorial.follow("Make the two tables")
        tutorial.follow("Describe the challenge")
        link = tutorial.follow("Start the site").split()[-1]
        tutorial.wait_until_up()
        you = visitor(tutorial)
        you.page.goto(link)
        you.fill(password1="a long password", password2="a long password")
        you.click("Change Password")
        you.click("Console")
        you.click("Texts and phases")
        you.fill(title="Feelings in synthetic remarks")
        you.click("Save")
        picture(you.page, "console", 640)

        tutorial.follow("Train a baseline")
        tutorial.follow("Let three teams enter")
        you.click("Leaderboards")
        you.click("ratings")
        for name in ("Badgers", "TF-IDF"):
            you.sees(name)
        picture(you.page, "leaderboard", 680)

        you.click("Console")
        you.click("Results")
        you.click("Publish the results of Test")
        you.sees("The ranking is final")
        with you.page.expect_download() as pack:
            you.click("Download")
        assert any(name.endswith(".tex") for name in zipfile.ZipFile(pack.value.path()).namelist())
        you.click("Overview")
        you.sees("Herons")
        picture(you.page, "results", 640)
        tutorial.follow("Publish the result")
        website = zipfile.ZipFile(tutorial.folder / "website.zip")
        assert b"Herons" in website.read("remarks/index.html")
        assert not tutorial.steps

"""A participant sends one archive to three tracks."""

import pytest

from affectboard_scoring import load_challenge
from tests.support.forms import zipped
from tests.support.languages import LANGUAGES, csv, files, write_languages
from tests.support.running import Site

pytestmark = pytest.mark.slow
PASSWORD, HOME = "a long password", "/c/semeval-2025/"
SET_PASSWORD = f"""
from affectboard.accounts.models import User
user = User.objects.get(email="p0@example.org")
user.set_password("{PASSWORD}")
user.save()
"""


@pytest.mark.thorough
def test_one_upload_gives_three_scores(visitor, tmp_path):
    folder = write_languages(tmp_path / "challenge")
    with Site(tmp_path / "home") as site:
        site.admin("load_challenge", folder)
        site.enrol("semeval-2025", 1)
        site.python(SET_PASSWORD)
        person = visitor(site.serve())
        person.sign_in("p0@example.org", PASSWORD)
        person.page.goto(HOME)
        person.click("Submit to several tracks at once")
        person.inspect("archive")
        others = {"track_b/pred_deu.csv": csv("deu")[:-20], "stray.csv": "a,b\n1,2"}
        person.attach(zipped(files() | files(task="b") | others), "run.zip")
        person.click("Check the archive")
        person.sees("stray.csv")
        person.sees("It will not be submitted, and costs nothing.")
        person.inspect("archive-review")
        for language in ("Spanish", "Russian"):
            person.page.get_by_label(f"Intensities, {language}").uncheck()
        person.page.get_by_role("button", name="Submit to the ticked tracks").dblclick()
        challenge = load_challenge(folder)
        for language in LANGUAGES:
            person.sees(
                f"{challenge.track(f'a-{language}').score(csv(language), 'test').score:.4f}"
            )
        person.inspect("archive-sent")
        person.click("All tracks and submissions")
        text = person.page.locator("main").inner_text()
        assert (text.count("4 of 5 attempts left"), text.count("5 of 5 attempts left")) == (3, 3)

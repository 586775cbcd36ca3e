"""The open-vocabulary example on a real site: a broken scorer, the fixed one, and a team's file."""

import shutil

import pytest

from tests.support.corpora import redefine
from tests.support.own_scorers import open_vocabulary
from tests.support.running import Site

pytestmark = [pytest.mark.slow, pytest.mark.thorough]
PAGE, PASSWORD = "/c/open-vocabulary", "a long password"
PHASES = [{"slug": "practice", "split": "validation"}, {"slug": "test"}]
FUSSY = '    assert "boom" not in set(predictions["openset"])\n'
SET_PASSWORD = f"""
from affectboard.accounts.models import User
user = User.objects.get(email="p0@example.org")
user.set_password({PASSWORD!r})
user.save()
"""


def send_folder(chair, folder):
    packed = shutil.make_archive(folder.parent / "folder", "zip", folder)
    chair.page.locator("[type=file][name=file]").set_input_files(packed)
    chair.page.locator("form:has([name=file]) button").last.click()


def test_from_a_traceback_to_a_board(tmp_path, visitor, sandbox_environment):
    folder = redefine(open_vocabulary(tmp_path / "example"), phases=PHASES, licence_mode="online")
    script, run = folder / "scorer/score.py", (folder / "validation-run.csv").read_bytes()
    good = script.read_text().replace("    precision = r", FUSSY + "    precision = r")
    with Site(tmp_path / "home", **sandbox_environment) as site:
        link = site.admin("add_staff", "chair@example.org").split()[-1]
        site.serve().wait_until_up("scorers")
        chair = visitor(site)
        chair.page.goto(link)
        chair.fill(password1=PASSWORD, password2=PASSWORD)
        chair.click("Change Password")
        chair.click("New challenge")
        start = chair.page.url
        script.write_text(good.replace('labels["openset"]', 'labels["emotions"]'))
        send_folder(chair, folder)
        chair.sees("KeyError: 'emotions'")
        chair.inspect("scorer-traceback")
        script.write_text(good)
        chair.page.goto(start)
        send_folder(chair, folder)
        chair.sees("a perfect submission gets F-score 1.0000")
        chair.inspect("scorer-preview")
        chair.click("Create the draft")
        chair.sees("This is a draft")
        site.python(
            "from affectboard.challenges.models import Challenge\n"
            "Challenge.objects.update(draft=False)"
        )
        [token] = site.enrol("open-vocabulary", 1)
        site.python(SET_PASSWORD)

        team = visitor(site)
        team.sign_in("p0@example.org", PASSWORD)
        team.page.goto(PAGE)
        team.inspect("scorer-front")
        team.page.goto(f"{PAGE}/tracks/words/submit/")
        team.inspect("scorer-submit")
        for data, told in ((run, "0.6226"), (run.replace(b"sad", b"boom"), "could not score")):
            sent = site.submit(token, "open-vocabulary", "words", data, phase="practice").json()
            team.page.goto(f"/submissions/{sent['id']}/")
            team.sees(told)
            team.inspect(f"scorer-submission-{sent['id']}")
        assert "AssertionError" not in team.page.content()
        chair.page.goto(team.page.url)
        chair.sees("AssertionError")
        chair.inspect("scorer-failure")
        team.page.goto(f"{PAGE}/tracks/words/leaderboard/?phase=practice")
        team.sees("resamples of the 10 groups")
        team.inspect("scorer-board")
        team.page.goto(f"{PAGE}/glance/")
        team.sees("speaker (distinct)")
        team.inspect("scorer-glance")

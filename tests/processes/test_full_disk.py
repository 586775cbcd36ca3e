"""A running site whose disk fills up."""

import httpx
import pytest

from tests.support.corpora import predictions
from tests.support.disks import filled, small_disk
from tests.support.running import Site

pytestmark = [pytest.mark.slow, pytest.mark.thorough]
SLUG = "demo-bursts"


def test_a_full_disk_is_named_everywhere_spends_nothing_and_passes(tmp_path, source):
    with small_disk(tmp_path / "disk", 100) as disk, Site(disk / "home") as site:
        site.log_path = tmp_path / "log"
        site.admin("load_challenge", source.folder)
        (token,), data = site.enrol(SLUG, 1), predictions(source.track("two"))
        large = data + b"\n" * 1_500_000
        site.serve()
        browser = httpx.Client(base_url=site.url)
        browser.get("/accounts/signup/")

        def sign_up(**files):
            form = {"email": "new@example.org", "name": "New", "password1": "a long password"}
            form["csrfmiddlewaretoken"] = browser.cookies["csrftoken"]
            return browser.post("/accounts/signup/", data=form, files=files)

        def refused(reply):
            return reply.status_code == 503 and "disk is full" in reply.text

        with filled(disk, leaving=20_000_000):
            assert browser.get("/readyz").json() == {"ready": False, "problem": "disk"}
            assert refused(site.submit(token, SLUG, "two", large))
        with filled(disk):
            # SQLite's log has room of its own for a while.
            for _ in range(200):
                if refused(reply := browser.post("/accounts/login/", data=wrong_login(browser))):
                    break
            assert refused(reply)
            assert refused(sign_up()) and refused(sign_up(file=large))
            for file in (data, large):
                assert refused(site.submit(token, SLUG, "two", file))
            assert browser.get("/readyz").status_code == 503
            assert browser.get(f"/c/{SLUG}/tracks/two/leaderboard/").status_code == 200
            for command in (["add_staff", "a@example.org"], ["load_challenge", source.folder]):
                said = site.admin(*command, ok=False)
                assert "disk is full" in said and "Traceback" not in said
            site.admin("backup", tmp_path / "rescued")
        assert browser.get("/readyz").json()["ready"]
        accepted = site.submit(token, SLUG, "two", data).json()
        outcome = site.outcome(token, accepted["id"])
        assert (outcome["status"], outcome["attempts_left"]) == ("scored", 4)


def wrong_login(browser):
    token = browser.cookies["csrftoken"]
    return {"login": "nobody@example.org", "password": "x", "csrfmiddlewaretoken": token}

"""Double clicks and old tabs, in Chromium and against two web processes."""

import pytest

from tests.support.corpora import small_bursts
from tests.support.running import Site

pytestmark = pytest.mark.slow
PASSWORD, CONSOLE = "a long password", "/c/demo-bursts/console/"


def click_twice(visitor, name):
    """The second click comes once the first request has left, and before its reply is shown."""
    button = visitor.page.get_by_role("button", name=name, exact=True)
    button.evaluate("button => { button.click(); setTimeout(() => button.click(), 10) }")


@pytest.mark.thorough
def test_double_clicks_act_once_and_an_old_tab_shows_its_conflict(tmp_path, visitor):
    with Site(tmp_path / "home") as site:
        folder = small_bursts(tmp_path / "challenge")
        site.admin("load_challenge", folder, "--organizer", "chair@example.org")
        site.python(
            "from affectboard.accounts.models import User\n"
            f"user = User.objects.get(); user.set_password({PASSWORD!r}); user.save()"
        )
        chair = visitor(site.serve())
        chair.page.goto("/accounts/login/?next=/account/")
        chair.fill(login="chair@example.org", password=PASSWORD)
        click_twice(chair, "Sign In")
        chair.page.get_by_label("Name of a new token").fill("Lab")
        click_twice(chair, "Create a token")
        token = chair.page.locator("#token").inner_text()
        assert len(site.get("/tokens", token).json()) == 1
        click_twice(chair, "Revoke")
        chair.sees("The token is revoked")

        old_tab = chair.page
        old_tab.goto(f"{CONSOLE}settings/")
        chair.page = old_tab.context.new_page()
        chair.page.goto(f"{CONSOLE}settings/")
        chair.fill(title="Vocal bursts " * 12, description="A newer description.\n\n" * 20)
        chair.click("Save")
        chair.page = old_tab
        chair.fill(title="Unbroken" * 12, description="My description.", team_size="3")
        chair.click("Save")
        chair.sees("Nothing was saved: “Title”, “Description” changed")
        chair.inspect("conflict")
        chair.click("Save")
        chair.sees("Saved.")
        assert chair.page.locator("[name=team_size]").input_value() == "3"

"""A page that was left open decides nothing that its owner has not seen."""

import io

from affectboard.loading import uploads
from tests.support.forms import zipped
from tests.support.open_pages import Tab, strict_browser
from tests.support.world import PASSWORD, browser, hours, person


def test_publishing_does_not_close_a_phase_that_has_opened_again(world):
    world.phase(closes=hours(-1))
    tab = Tab(strict_browser(world.organizer), f"{world.page}/console/results/")
    world.phase(closes=hours(48))
    again = tab.after("Publish the results of Test")
    assert "is open again" in again.text
    assert world.phase().state() == "open"
    again.click("Publish the results of Test")
    assert world.phase().state() == "published"


def test_a_previewed_folder_does_not_undo_a_newer_folder(world):
    folder = world.folder
    files = {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*.*")}
    upload = uploads.preview_upload(
        world.organizer, world.challenge, io.BytesIO(zipped(files)), overwrite=False
    )
    tab = Tab(strict_browser(world.organizer), f"/uploads/{upload.pk}/")
    definition = folder / "challenge.toml"
    definition.write_text("team_size = 3\n" + definition.read_text())
    world.reload()
    assert "team_size goes from 3 to 10" in tab.after("Apply the changes").text
    world.challenge.refresh_from_db()
    assert world.challenge.team_size == 3


def test_a_browser_left_signed_in_cannot_move_the_account_to_another_mailbox(db):
    """Its new owner could reset the password there, and then delete the account."""
    user = person()
    client = browser(user)
    asked = client.post("/accounts/email/", {"email": "other@example.org", "action_add": ""})
    assert asked["Location"].startswith("/accounts/reauthenticate/")
    assert user.emailaddress_set.count() == 1
    client.post(asked["Location"], {"password": PASSWORD})
    assert user.emailaddress_set.filter(email="other@example.org").exists()

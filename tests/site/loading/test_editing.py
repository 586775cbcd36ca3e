"""What an organizer may give as a licence or a date, and how it comes back."""

from datetime import UTC, datetime

import pytest

from affectboard.runtime.errors import Denied
from affectboard_scoring import ChallengeError, load_challenge
from tests.support.corpora import redefine
from tests.support.open_pages import Tab
from tests.support.world import browser


def phase_tab(world):
    return Tab(browser(world.organizer), f"{world.page}/console/phases/{world.phase().pk}/")


def shown_deadline(world):
    _, values = phase_tab(world).forms["Save the phase"]
    return values["closes_0"], values["closes_1"]


def with_dates(folder, **dates):
    return redefine(folder, lambda definition: definition["phases"][-1].update(dates))


def test_a_deadline_reopens_in_the_zone_in_which_it_was_given(world):
    with_dates(world.folder, closes="2099-02-01 23:59:59 AoE")
    world.reload()
    assert shown_deadline(world) == ("2099-02-01T23:59:59", "AoE")
    for zone, hour in [("Asia/Tokyo", 3), ("AoE", 0)]:
        phase_tab(world).click("Save the phase", closes_0="2099-03-01T12:00:01", closes_1=zone)
        phase_tab(world).click("Save the phase", title=f"Edited in {zone}")
        assert shown_deadline(world) == ("2099-03-01T12:00:01", zone)
        assert world.phase().closes.hour == hour


def test_a_freeze_after_the_deadline_is_refused(world):
    world.phase(closes=datetime(2099, 3, 1, tzinfo=UTC))
    refused = phase_tab(world).after("Save the phase", freezes_0="2099-03-02T00:00:00")
    assert "freezes after the deadline" in refused.text and world.phase().freezes is None
    # The folder is sound by itself, but not with the deadline that was set in the console.
    with_dates(world.folder, freezes="2099-03-02 00:00:00 UTC")
    with pytest.raises(Denied, match="freezes after the deadline"):
        world.reload()
    with pytest.raises(ChallengeError, match="freezes after the deadline"):
        load_challenge(with_dates(world.folder, closes="2099-03-01 00:00:00 UTC"))


def test_a_blank_licence_is_refused(world):
    tab = Tab(browser(world.organizer), f"{world.page}/console/licence/")
    button = next(name for name in tab.forms if "Publish" in name)
    for text in (" \r\n", "\u200b\u3164", "&nbsp;", "#\n\n---"):
        assert "The licence is blank" in tab.after(button, text=text).text
    (world.folder / world.source.definition.eula).write_text("\u200b")
    with pytest.raises(Denied, match="blank"):
        world.reload()
    assert world.challenge.licences.count() == 1

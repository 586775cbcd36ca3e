"""A challenge's record of who did what."""

from datetime import UTC, datetime

import pytest

from affectboard.challenges.models import LogEntry
from affectboard.loading import editing
from affectboard.participation import licences, teams
from tests.support.world import browser


def test_the_log_is_append_only(world):
    entry = LogEntry.objects.first()
    for change in (
        entry.delete,
        LogEntry.objects.all().delete,
        lambda: world.challenge.log.update(action="x"),
    ):
        with pytest.raises(TypeError):
            change()


def test_a_line_says_what_changed_and_for_whom(world):
    member = world.join(captain := world.captain("Sighs"))
    old_title = world.challenge.title
    editing.edit_challenge(world.organizer, world.challenge, title="Renamed", team_size=3)
    world.phase(cap=7, closes=datetime(2099, 3, 1, tzinfo=UTC))
    teams.describe_team(member, world.challenge, method="A tree")
    teams.dismiss(captain, world.challenge, member.email)
    licences.decide(world.organizer, member.signatures.get(), "revoked", "Left the lab")
    page = " ".join(browser(world.organizer).get(f"{world.page}/console/records/").text.split())
    for line in (
        f"title from “{old_title}” to “Renamed”; team size from 10 to 3",
        "test: cap from 5 to 7; closes from none to 2099-03-01 00:00:00 UTC",
        "Sighs: method from none to “A tree”",
        f"removed a member: {member.name} ({member.email}) <small>from Sighs",
        "version 1, from approved to revoked. Left the lab",
    ):
        assert line in page

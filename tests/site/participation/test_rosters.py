import io
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.test import Client

from affectboard.accounts.models import User
from affectboard.participation import licences, teams
from affectboard.personal_data import delete_account
from affectboard.runtime.models import OutgoingMail
from tests.support.world import PASSWORD, browser, person


def table(*rows):
    """Each row is the part of an address before the @, and a team."""
    lines = [f"{name}@example.org,{name},{team}\n" for name, team in rows]
    return "email,name,team\n" + "".join(lines)


def user(name):
    return User.objects.get(email=f"{name}@example.org")


@pytest.fixture
def enrol(world, tmp_path):
    def run(*rows, **options):
        (path := tmp_path / "roster.csv").write_text(table(*rows))
        call_command("enrol", world.slug, path, stdout=(printed := io.StringIO()), **options)
        return printed.getvalue()

    return run


def test_a_new_team_for_someone_who_has_one_is_refused_by_line(world, enrol):
    enrol(("a", "Old"))
    with pytest.raises(CommandError, match=r"line 3: a@example\.org is already in the team “Old”"):
        enrol(("b", "New"), ("a", "New"), ("c", "New"))
    assert list(world.team(user("a")).members()) == [user("a")]


def test_running_it_again_puts_nobody_back(world, enrol):
    rows = [("a", "One"), ("b", "One"), ("c", "One"), ("d", "Two")]
    enrol(*rows)
    teams.describe_team(user("a"), world.challenge, name="Renamed")
    teams.dismiss(user("a"), world.challenge, user("b").email)
    for name in "cd":
        teams.leave_team(user(name), world.challenge)
    teams.found_team(user("c"), world.challenge, "Own")
    enrol(*rows, ("e", "One"))
    placed = [getattr(world.team(user(name)), "name", None) for name in "abcde"]
    assert placed == ["Renamed", None, "Own", None, "Renamed"]


def test_nobody_is_put_into_a_team_that_may_be_a_strangers(world, enrol):
    enrol(("a", "One"), ("b", "Two"))
    teams.describe_team(user("a"), world.challenge, name="Renamed")
    world.captain("One")
    world.submit(user("b"))
    teams.leave_team(user("b"), world.challenge)
    with pytest.raises(CommandError, match=r"(?s)line 3: “One” could mean.*line 4: Everyone has"):
        enrol(("a", "One"), ("c", "One"), ("d", "Two"))


def test_a_roster_admits_no_mailbox_twice_and_undoes_no_revocation(world, enrol):
    revoked = world.sign(person("r"))
    licences.decide(world.organizer, revoked.signatures.get(), "revoked", "Shared the data")
    delete_account(revoked, PASSWORD)
    unconfirmed = {"name": "A", "email": "a+3@example.org", "password1": PASSWORD}
    Client().post("/accounts/signup/", unconfirmed)
    faults = r"(?s)line 3: a\+2\S+ shares a mailbox.*line 4: a\+3\S+ shares.*line 5: .* was revoked"
    with pytest.raises(CommandError, match=faults):
        enrol(("a+1", "One"), ("a+2", "Two"), ("a+3", "Three"), ("r+1", ""))


def test_a_dry_run_says_what_would_happen(world, enrol):
    printed = enrol(("a", "One"), ("b", "One"), dry_run=True, tokens=True)
    assert "line 3, b@example.org: Admit. Add to “One”, led by a@example.org." in printed
    assert (User.objects.count(), OutgoingMail.objects.count(), "afb_" in printed) == (1, 0, False)


def test_the_console_does_only_what_it_has_previewed(world, mail_to):
    console, url = browser(world.organizer), f"{world.page}/console/people/roster/"

    def confirm(page):
        previewed = re.search(r'name="previewed" value="([^"]+)"', page.text)[1]
        return console.post(url, {"previewed": previewed}, follow=True)

    page = console.post(url, {"roster": SimpleUploadedFile("r.csv", table(("a", "One")).encode())})
    assert "Create “One”" in page.text
    captain = world.captain("One")
    page = confirm(page)
    assert "changed since the preview" in page.text and f"led by {captain.email}" in page.text
    assert not User.objects.filter(email="a@example.org").exists() and not mail_to("a@example.org")
    assert "Admitted: 1. Teams: 1." in confirm(page).text
    assert world.team(user("a")) == world.team(captain) and "enrolled" in mail_to("a@example.org")

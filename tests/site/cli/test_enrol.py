"""The command `enrol`."""

import csv
import io

import pytest
from django.core.management import CommandError
from django.test import Client

from affectboard.accounts.models import User
from affectboard.participation import licences, teams
from tests.support.commands import command
from tests.support.corpora import small_bursts
from tests.support.world import World


def test_enrol_admits_people_and_prints_working_tokens(world, tmp_path):
    roster = tmp_path / "roster.csv"
    rows = (
        "Name;E-Mail;Team\r\nJürgen A; A@Example.org ;Sighs\r\n"
        "B;B <b@example.org>;sighs\r\n;;\r\nC;c@example.org;\r\n"
    )
    roster.write_bytes(("Signed on paper\r\n" + rows).encode("cp1252"))
    for _ in range(2):
        printed = list(
            csv.DictReader(io.StringIO(command("enrol", world.slug, roster, "--tokens")))
        )
    assert [(row["email"], row["team"]) for row in printed] == [
        ("a@example.org", "Sighs"),
        ("b@example.org", "Sighs"),
        ("c@example.org", ""),
    ]
    assert User.objects.get(email="a@example.org").signatures.get().name == "Jürgen A"
    assert (
        world.post(
            Client(headers={"Authorization": f"Bearer {printed[1]['token']}"}), world.file()
        ).status_code
        == 201
    )


def test_a_faulty_roster_admits_nobody_and_names_every_line(world, tmp_path):
    (roster := tmp_path / "roster.csv").write_text(
        "email,name,team\na@example.org,A,One\nnot-mail,B,One\na@example.org,A,Two\n"
    )
    with pytest.raises(
        CommandError, match=r"(?s)line 3: “not-mail”.*line 4: a@example.org is already in"
    ):
        command("enrol", world.slug, roster)
    assert not User.objects.filter(email="a@example.org").exists()


def test_a_roster_that_would_hold_up_uploads_too_long_is_refused(world, tmp_path):
    (roster := tmp_path / "roster.csv").write_text(
        "email,name\n" + "".join(f"{n}@example.org,A\n" for n in range(5_001))
    )
    with pytest.raises(CommandError, match="limit of 5,000 rows"):
        command("enrol", world.slug, roster)


def test_a_roster_run_again_signs_nothing_new_and_follows_a_renamed_team(world, tmp_path):
    (roster := tmp_path / "roster.csv").write_text(
        "Email,Full Name,Team\na@example.org,A,One\nb@example.org,B,NA\nc@example.org,C,NA\n"
    )
    assert "Admitted: 3. Teams: 1." in command("enrol", world.slug, roster)
    teams.describe_team(
        first := User.objects.get(email="a@example.org"), world.challenge, name="Renamed"
    )
    licences.publish_licence(world.organizer, world.challenge, "Stricter", sign_again=True)
    roster.write_text("email,name,team\nd@example.org,D,One\na@example.org,A,One\n")
    assert "Must sign the new licence themselves: 1" in command("enrol", world.slug, roster)
    assert (
        licences.admission_of(first, world.challenge).state,
        world.team(first).members().count(),
    ) == ("outdated", 2)


def test_an_enrolment_token_is_good_for_its_own_challenge_only(world, tmp_path):
    other = World(small_bursts(tmp_path / "other", slug="other"))
    submission = other.submit(other.captain())
    (roster := tmp_path / "roster.csv").write_text(f"email,name\n{other.organizer.email},A\n")
    token = command("enrol", world.slug, roster, "--tokens").split(",")[-1].strip()
    client = Client(headers={"Authorization": f"Bearer {token}"})
    paths = [
        f"{world.api}/files",
        f"{other.api}/exports/submissions",
        f"/api/v1/submissions/{submission.pk}",
        "/api/v1/me/export",
    ]
    assert [client.get(path).status_code for path in paths] == [200, 403, 403, 403]

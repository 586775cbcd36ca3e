"""Exporting and deleting an account."""

from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import EmailField

from affectboard.accounts.addresses import account_for
from affectboard.accounts.models import User
from affectboard.participation import invitations, organizers, teams
from affectboard.personal_data import NEEDLESS, SECTIONS, WRITTEN_OUT
from tests.support.world import PASSWORD, api, browser, person, post_json, work


def test_deleting_takes_the_password_and_guesses_are_limited(db):
    user, other, passwordless = person(), person(), account_for("new@example.org")
    assert post_json(api(user), "me/delete", email=user.email).status_code == 422
    assert "not this account" in browser(user).post("/account/delete/", {"password": "x"}).text
    # Enough of them, even if the hour turns in between.
    guesses = [post_json(api(user), "me/delete", password="\ud800").status_code for _ in range(11)]
    assert (guesses[0], 429 in guesses) == (403, True)
    assert post_json(api(passwordless), "me/delete", password="").status_code == 409
    assert "Set one first" in browser(passwordless).get("/account/delete/").text
    assert post_json(api(other), "me/delete", password=PASSWORD).status_code == 200
    assert list(User.objects.filter(is_active=False)) == [other]
    assert not other.mailboxes.exists()


def test_exporting_and_deleting_an_account_frees_no_attempt(world):
    client = browser(user := world.captain("Sighs"))
    world.submit(user, data := world.file())
    work()
    exported = client.get("/account/export.json").json()
    assert (exported["account"]["email"], exported["submissions"][0]["scores"][0]["score"]) == (
        user.email,
        world.true_score(data),
    )
    token = api(user)
    client.post("/account/delete/", {"password": PASSWORD})
    assert (client.get("/account/").status_code, token.get("/api/v1/me").status_code) == (302, 401)
    console = browser(world.organizer)
    assert all(
        user.email not in console.get(f"{world.page}/console/records/{name}.csv").text
        for name in ("log", "teams", "signatures")
    )
    again = world.sign(person(user.email.partition("@")[0]))
    teams.found_team(again, world.challenge, "Reborn")
    assert (world.used(again), world.entries()[0]["name"]) == (1, "Reborn")


def test_the_last_organizer_cannot_vanish(world):
    assert (
        "no organizer left"
        in browser(world.organizer).post("/account/delete/", {"password": PASSWORD}).text
    )


def test_the_export_leaves_out_no_table_that_names_a_person():
    def names_a_person(field):
        return field.related_model is User or isinstance(field, EmailField)

    naming = {
        model._meta.label
        for model in apps.get_models()
        if any(map(names_a_person, [*model._meta.fields, *model._meta.many_to_many]))
    }
    exported = {section.model for section in SECTIONS.values()} | WRITTEN_OUT
    assert naming - exported - set(NEEDLESS) == set()


def test_the_export_has_invitations_two_factor_login_and_checked_files_but_no_secret(world):
    client = browser(user := world.captain())
    invitations.invite(world.captain("Sighs"), world.challenge, user.email)
    organizers.invite_organizer(world.organizer, world.challenge, user.email)
    secret = TOTP.activate(user, generate_totp_secret()).instance.data["secret"]
    file = SimpleUploadedFile("checked.csv", world.file())
    client.post(f"{world.page}/tracks/two/submit/", {"file": file})
    reply = client.get("/account/export.json")
    exported = reply.json()
    assert exported["invitations"][0]["team__name"] == "Sighs"
    assert exported["invitations_to_organize"][0]["challenge__slug"] == world.slug
    assert exported["two_factor"][0]["type"] == "totp" and secret not in reply.text
    assert exported["checked_files"][0]["file_name"] == "checked.csv"
    User.objects.filter(pk=user.pk).update(vouched_for="another")
    assert client.get("/account/export.json").json()["invitations"] == []

import io
import json
import logging
import re
import time
from urllib.parse import parse_qs, urlsplit

import pytest
import requests
from allauth.mfa.totp.internal.auth import TOTP, format_hotp_value, generate_totp_secret, hotp_value
from django.core import mail as django_mail
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from affectboard.accounts.addresses import account_for, set_password_link
from affectboard.accounts.models import ApiToken, User
from affectboard.accounts.tokens import issue_token
from affectboard.celery import MAIL
from affectboard.challenges.models import LogEntry
from affectboard.participation import teams
from affectboard.runtime.logs import Formatter
from affectboard.runtime.mail import queue_mail
from affectboard.runtime.models import OutgoingMail
from tests.support.corpora import small_bursts
from tests.support.services import free_port
from tests.support.world import PASSWORD, World, api, browser, person, work

NEW = {"name": "New Person", "email": "new@example.org"}


def post_json(client, path, **data):
    return client.post(f"/api/v1/{path}", data, content_type="application/json")


def get_token(email, **more):
    return post_json(Client(), "tokens", **{"email": email, "password": PASSWORD} | more)


def test_signing_up_takes_a_verified_address_and_leads_back_to_the_challenge(world, mail_to):
    client = Client()
    client.post("/accounts/signup/", NEW | {"password1": PASSWORD, "next": f"{world.page}/"})
    assert client.get("/account/").status_code == 302
    assert get_token(NEW["email"]).status_code == 403
    assert (
        client.post(re.search(r"http\S+confirm-email\S+", mail_to(NEW["email"]))[0]).url
        == f"{world.page}/"
    )
    assert (client.get("/account/").status_code, get_token(NEW["email"]).status_code) == (200, 201)


def test_api_sign_ups_hide_who_has_an_account_and_are_rate_limited(db):
    known = person()
    replies = [
        post_json(Client(), "accounts", name="A", email=email, password=PASSWORD)
        for email in (NEW["email"], known.email)
    ]
    assert [(reply.status_code, reply.json()) for reply in replies] == [
        (202, replies[0].json())
    ] * 2
    statuses = [
        post_json(
            Client(), "accounts", name="A", email="x@example.org", password="short"
        ).status_code
        for _ in range(401)
    ]
    assert (statuses[0], 429 in statuses) == (422, True)


def test_an_organizer_resends_or_vouches_but_only_for_their_own_challenge(world, tmp_path, mail_to):
    other = World(small_bursts(tmp_path / "other", slug="other"))
    Client().post("/accounts/signup/", NEW | {"password1": PASSWORD, "next": f"{world.page}/"})
    assert (
        browser(other.organizer)
        .post(f"{other.page}/console/people/verify/", {"email": NEW["email"], "override": ""})
        .status_code
        == 422
    )
    console = browser(world.organizer)
    console.post(f"{world.page}/console/people/verify/", {"email": NEW["email"]})
    assert mail_to(NEW["email"]).count("confirm-email") == 2
    console.post(f"{world.page}/console/people/verify/", {"email": NEW["email"], "override": ""})
    client, signed = (
        Client(headers={"Authorization": f"Bearer {get_token(NEW['email']).json()['token']}"}),
        {"version": 1, "name": "N", "affiliation": "A"},
    )
    assert [client.post(f"{one.api}/signature", signed).status_code for one in (world, other)] == [
        200,
        403,
    ]
    assert (
        browser(other.organizer)
        .post(f"{other.page}/console/organizers/", {"email": NEW["email"]})
        .status_code
        == 409
    )


def test_an_unverified_sign_up_cannot_squat_on_an_address_that_is_then_named(world):
    Client().post("/accounts/signup/", NEW | {"password1": PASSWORD})
    call_command("add_staff", NEW["email"], stdout=(printed := io.StringIO()))
    vouching = browser(world.organizer).post(
        f"{world.page}/console/people/verify/", NEW | {"override": ""}
    )
    assert (vouching.status_code, get_token(NEW["email"]).status_code) == (422, 403)
    owner = Client()
    form = owner.get(printed.getvalue().split()[-1], follow=True).redirect_chain[-1][0]
    owner.post(form, {"password1": "the owner's own", "password2": "the owner's own"})
    assert owner.get("/new/").status_code == 200
    assert get_token(NEW["email"]).status_code == 403


def test_tokens_are_shown_once_stored_hashed_and_revocable(db):
    page = browser(person())
    token = re.search(r"afb_[\w-]+", page.post("/account/tokens/", {"name": "Lab"}).text)[0]
    client = Client(headers={"Authorization": f"Bearer {token}"})
    assert client.get("/api/v1/me").status_code == 200
    assert token[4:] not in page.get("/account/").text + str(list(ApiToken.objects.values()))
    page.post(f"/account/tokens/{ApiToken.objects.get().pk}/revoke/")
    assert (
        client.get("/api/v1/me").status_code == client.get("/api/v1/challenges").status_code == 401
    )


def reset_password(user):
    client = Client()
    form = client.get(set_password_link(User.objects.get(pk=user.pk))).url
    return client.post(form, {"password1": "another one!", "password2": "another one!"})


def test_a_new_password_ends_every_token(db):
    resets, changes = person(), person()
    clients = [api(resets), api(changes)]
    issue_token(resets, "Enrolment", scope="some-challenge")
    reset_password(resets)
    passwords = {"oldpassword": PASSWORD, "password1": "another one!", "password2": "another one!"}
    page = browser(changes).post("/accounts/password/change/", passwords, follow=True)
    assert "API tokens revoked: 1" in page.text
    assert [client.get("/api/v1/me").status_code for client in clients] == [401, 401]
    assert not ApiToken.objects.exists()


def test_an_enrolment_token_outlasts_the_first_password_only(db):
    user = account_for(NEW["email"])
    issue_token(user, "Enrolment", scope="some-challenge")
    issue_token(user, "Own")
    reset_password(user)
    assert [token.name for token in user.tokens.all()] == ["Enrolment"]
    reset_password(user)
    assert not user.tokens.exists()


def test_deleting_takes_the_password_and_guesses_are_limited(db):
    user, other, passwordless = person(), person(), account_for(NEW["email"])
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


def test_guessing_passwords_is_stopped(db):
    user = person()
    assert [get_token(user.email, password="wrong").status_code for _ in range(6)] == [403] * 5 + [
        429
    ]


def test_two_factor_login_guards_the_page_and_the_api(db):
    TOTP.activate(user := person(), secret := generate_totp_secret())
    assert (
        Client().post("/accounts/login/", {"login": user.email, "password": PASSWORD}).url
        == "/accounts/2fa/authenticate/"
    )
    assert get_token(user.email).json()["code"] == "code_needed"
    assert get_token(user.email, code="000000x").status_code == 403
    time.sleep(1.1 if time.time() % 30 > 29 else 0)  # the code must not expire on its way
    assert (
        get_token(
            user.email, code=format_hotp_value(hotp_value(secret, int(time.time()) // 30))
        ).status_code
        == 201
    )


def test_orcid_is_offered_once_configured_and_signs_up_a_new_person(db, settings, monkeypatch):
    client = Client()
    assert "orcid" not in client.get("/accounts/login/").text.lower()
    settings.SOCIALACCOUNT_PROVIDERS = {"orcid": {"APP": {"client_id": "APP-1", "secret": "s"}}}
    assert "/accounts/orcid/login/" in client.get("/accounts/login/").text
    leaving = urlsplit(client.post("/accounts/orcid/login/").url)
    assert leaving.netloc == "orcid.org"
    uid = "0000-0000-0000-0000"
    replies = [
        {"access_token": "t", "orcid": uid},
        {"orcid-identifier": {"path": uid}, "person": {}},
    ]

    def answer_as_orcid(*arguments, **options):
        reply = requests.Response()
        reply.status_code, reply.raw = 200, io.BytesIO(json.dumps(replies.pop(0)).encode())
        reply.headers["content-type"] = "application/json"
        return reply

    monkeypatch.setattr(requests.Session, "send", answer_as_orcid)
    back = client.get(
        "/accounts/orcid/login/callback/",
        {"code": "c", "state": parse_qs(leaving.query)["state"][0]},
    )
    client.post(back.url, NEW)
    user = User.objects.get(socialaccount__uid=uid)
    assert (user.name, user.email) == tuple(NEW.values())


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


def test_mail_is_tried_again_until_a_server_takes_it(db, settings):
    printed = settings.EMAIL_BACKEND
    settings.EMAIL_BACKEND, settings.EMAIL_HOST, settings.EMAIL_PORT = (
        "django.core.mail.backends.smtp.EmailBackend",
        "127.0.0.1",
        free_port(),
    )
    queue_mail(["a@example.org"], "One\r\nBcc: b@example.org", "Text")
    work([MAIL])
    assert OutgoingMail.objects.get().due_at > timezone.now()
    settings.EMAIL_BACKEND = printed
    OutgoingMail.objects.update(due_at=timezone.now())
    work([MAIL])
    assert [(sent.recipients(), sent.subject) for sent in django_mail.outbox] == [
        (["a@example.org"], "One Bcc: b@example.org")
    ]
    assert not OutgoingMail.objects.exists()


def test_the_log_is_append_only(world):
    entry = LogEntry.objects.first()
    for change in (
        entry.delete,
        LogEntry.objects.all().delete,
        lambda: world.challenge.log.update(action="x"),
    ):
        with pytest.raises(TypeError):
            change()


def test_secrets_stay_out_of_the_server_log():
    text = "redis://:s3cret@host/0 Bearer afb_s3cret /accounts/confirm-email/s3cret/ /accounts/password/reset/key/s3cret/"
    assert "s3cret" not in Formatter().format(logging.makeLogRecord({"msg": text}))

import io
import json
import re
import time
from urllib.parse import parse_qs, urlsplit

import requests
from allauth.mfa.totp.internal.auth import TOTP, format_hotp_value, generate_totp_secret, hotp_value
from django.core.management import call_command
from django.test import Client

from affectboard.accounts.addresses import account_for, set_password_link
from affectboard.accounts.models import ApiToken, User
from affectboard.accounts.tokens import issue_token
from tests.support.corpora import small_bursts
from tests.support.world import PASSWORD, World, api, browser, person, post_json

NEW = {"name": "New Person", "email": "new@example.org"}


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
    client = Client(headers={"Authorization": f"Bearer {get_token(NEW['email']).json()['token']}"})
    signed = {"version": 1, "name": "N", "affiliation": "A"}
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


def test_guessing_passwords_is_stopped(db):
    user = person()
    assert [get_token(user.email, password="wrong").status_code for _ in range(6)] == [403] * 5 + [
        429
    ]


def test_two_factor_login_guards_the_page_and_the_api(db):
    user, secret = person(), generate_totp_secret()
    TOTP.activate(user, secret)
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

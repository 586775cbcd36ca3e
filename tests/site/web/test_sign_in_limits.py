"""Many people behind one network address get in, and guessing passwords stays limited."""

import re
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from allauth.account.adapter import get_adapter
from django.db import connection
from django.test import Client
from django.utils import timezone

from affectboard.runtime import rates
from affectboard.web import sign_in_limits
from tests.support.world import PASSWORD, person


@pytest.fixture(autouse=True)
def one_window(monkeypatch):
    now = timezone.now()
    monkeypatch.setattr(rates, "timezone", SimpleNamespace(now=lambda: now))


def at_once(action, items):
    def run(item):
        try:
            return action(item)
        finally:
            connection.close()

    with ThreadPoolExecutor(20) as pool:
        return list(pool.map(run, items))


def get_token(email, password=PASSWORD, address="127.0.0.1"):
    sent = {"email": email, "password": password}
    reply = Client(REMOTE_ADDR=address).post("/api/v1/tokens", sent, "application/json")
    return reply.status_code


def sign_in(email, password=PASSWORD):
    return Client().post("/accounts/login/", {"login": email, "password": password})


def test_a_class_signs_up_confirms_and_signs_in_at_once(transactional_db, mail_to):
    def arrive(email):
        client = Client()
        client.post("/accounts/signup/", {"name": "N", "email": email, "password1": PASSWORD})
        client.post(re.search(r"http\S+confirm-email\S+", mail_to(email))[0])
        return sign_in(email).get("Location")

    emails = [f"student{number}@example.org" for number in range(35)]
    assert at_once(arrive, emails) == ["/"] * 35
    assert at_once(get_token, emails[:10] + emails[:1] * 10) == [201] * 20


def test_guesses_at_once_get_five_answers_until_a_new_password_is_set(transactional_db):
    user = person()
    statuses = at_once(lambda guess: get_token(user.email, guess), "abcdefghijkl")
    assert sorted(statuses) == [403] * 5 + [429] * 7
    assert "5 wrong passwords for one account" in sign_in(user.email.upper()).text
    get_adapter().set_password(user, "another password")
    assert get_token(user.email, "another password") == 201


def test_one_network_cannot_guess_through_many_accounts(db):
    statuses = [get_token(f"p{n}@example.org", "guess", f"2001:db8::{n}") for n in range(30)]
    assert statuses == [403] * 30
    assert "30 wrong passwords from one network" in str(
        Client(REMOTE_ADDR="2001:db8::99")
        .post("/accounts/login/", {"login": person().email, "password": PASSWORD})
        .text
    )
    assert get_token(person().email, address="2001:db8:1::1") == 201


def test_the_sign_up_page_has_a_limit(db):
    for _ in range(sign_in_limits.SIGN_UPS.most):
        sign_in_limits.SIGN_UPS.spend("127.0.0.1")
    assert Client().post("/accounts/signup/").status_code == 429

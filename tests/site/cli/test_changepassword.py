from django.core.management import call_command

from tests.support.world import api, person


def test_a_password_that_the_operator_changes_ends_the_tokens(db, monkeypatch):
    user = person()
    own, another = api(user), api(person())
    monkeypatch.setattr("getpass.getpass", lambda prompt: "another long password")
    call_command("changepassword", user.email)
    assert (own.get("/api/v1/me").status_code, another.get("/api/v1/me").status_code) == (401, 200)

import runpy

import pytest


@pytest.fixture
def settings_with(monkeypatch, tmp_path):
    def read(**environment):
        for name, value in (environment | {"AFFECTBOARD_HOME": str(tmp_path)}).items():
            monkeypatch.setenv(name, value)
        return runpy.run_module("affectboard.settings")

    return read


pytestmark = pytest.mark.filterwarnings("ignore:.*found in sys.modules")


def test_a_value_that_starts_with_a_dollar_is_kept(settings_with):
    found = settings_with(SECRET_KEY="$x9", ORCID_CLIENT_ID="id", ORCID_CLIENT_SECRET="$HOME")
    assert found["SECRET_KEY"] == "$x9"
    assert found["SOCIALACCOUNT_PROVIDERS"]["orcid"]["APP"]["secret"] == "$HOME"


def test_an_empty_variable_gives_the_default(settings_with):
    assert settings_with(AFFECTBOARD_MAX_UPLOAD_MB="")["MAX_UPLOAD_MB"] == 256


@pytest.mark.parametrize(
    ("address", "port", "from_the_start"),
    [("smtps://h:465", 465, True), ("smtps://h", 465, True), ("smtps://h:587", 587, False)],
)
def test_mail_is_encrypted_in_the_way_of_its_port(settings_with, address, port, from_the_start):
    found = settings_with(EMAIL_URL=address)
    assert (found["EMAIL_PORT"], found["EMAIL_USE_TLS"]) == (port, not from_the_start)
    assert found.get("EMAIL_USE_SSL", False) == from_the_start


def test_hsts_is_for_this_host_alone(settings_with, settings, client):
    for name, value in settings_with(AFFECTBOARD_URL="https://example.org").items():
        if name.startswith("SECURE_"):
            setattr(settings, name, value)
    assert client.get("/healthz", secure=True)["Strict-Transport-Security"] == "max-age=31536000"

"""A mailed link comes, opens, and leads on to what the person came for."""

import io
import re

from django.core.cache import cache
from django.core.management import call_command
from django.test import Client

from affectboard.accounts.addresses import set_password_link
from affectboard.challenges.models import Challenge
from affectboard.loading import editing
from affectboard.participation import invitations, organizers
from affectboard.runtime.models import OutgoingMail
from tests.support.open_pages import Tab
from tests.support.world import PASSWORD, post_json

EMAIL = "new@example.org"
FORM = {"name": "New Person", "email": EMAIL, "password1": PASSWORD}


def last_link(email=EMAIL):
    return re.findall(r"http\S+", OutgoingMail.objects.filter(to=email).latest("pk").body)


def confirmation():
    return next(link for link in last_link() if "confirm-email" in link)


def set_password(client, link):
    form = client.get(link)["Location"]
    return client.post(form, {"password1": "my own password", "password2": "my own password"})


def test_an_invitee_gets_from_the_mail_to_the_team_even_in_another_browser(world):
    invitations.invite(world.captain("Sighs"), world.challenge, EMAIL)
    team_page = f"{world.page}/team/"
    sign_in = Client().get(last_link()[0], follow=True).text
    ways = re.findall(r'href="(/accounts/signup/[^"]*)"', sign_in)
    assert ways and all("next=" in way for way in ways)
    Client().post("/accounts/signup/", FORM)

    client = Client()
    asked = client.post(confirmation())["Location"]
    assert asked == f"/accounts/login/?next={team_page}"
    assert client.post(asked, {"login": EMAIL, "password": PASSWORD})["Location"] == team_page
    signed = Tab(client, f"{world.page}/licence/").after(
        "Sign the licence", affiliation="Lab", agree="on"
    )
    assert "You are now in Sighs" in signed.after("Accept").text


def test_an_invited_organizer_gets_from_signing_up_to_the_invitation(world):
    Challenge.objects.update(draft=True)
    organizers.invite_organizer(world.organizer, world.challenge, EMAIL)
    (client := Client()).post("/accounts/signup/", FORM)
    assert client.post(confirmation())["Location"] == f"{world.page}/organize/"


def test_signing_up_again_with_an_unconfirmed_address_brings_a_link_that_finishes_it(world):
    post_json(Client(), "accounts", name="A stranger", email=EMAIL, password=PASSWORD)
    client = Client()
    client.post("/accounts/signup/", FORM | {"next": f"{world.page}/"})
    assert set_password(client, last_link()[0])["Location"] == f"{world.page}/"
    assert client.get("/account/").status_code == 200
    assert post_json(Client(), "tokens", email=EMAIL, password=PASSWORD).status_code == 403

    cache.clear()  # an address gets one such mail in three minutes
    Client().post("/accounts/signup/", FORM)
    assert "Already Exists" in OutgoingMail.objects.latest("pk").subject


def test_a_roster_on_a_draft_gets_the_address_only_when_it_opens(world, tmp_path, mail_to):
    Challenge.objects.update(draft=True)
    (path := tmp_path / "roster.csv").write_text(f"email,name,team\n{EMAIL},New,Sighs\n")
    call_command("enrol", world.slug, path, stdout=io.StringIO())
    assert world.page not in mail_to(EMAIL)
    client = Client()
    assert client.get(set_password(client, last_link()[0])["Location"]).status_code == 200
    for _ in range(2):
        editing.edit_challenge(world.organizer, world.challenge, draft=False)
    assert mail_to(EMAIL).count("The challenge is open") == 1
    assert client.get(last_link()[0]).status_code == 200


def test_an_organizer_s_first_link_leads_to_their_challenge(world):
    user = organizers.add_organizer(None, world.challenge, EMAIL)
    assert set_password(Client(), set_password_link(user))["Location"] == f"{world.page}/"

"""A roster's plain rows go in by a few inserts, which must store what the rules would."""

import re

from allauth.account.forms import EmailAwarePasswordResetTokenGenerator
from allauth.account.models import EmailAddress
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from affectboard.accounts.models import User
from affectboard.challenges.models import Challenge, LogEntry
from affectboard.participation import invitations, licences, roster
from affectboard.participation.models import Invitation, Mailbox, Membership, Signature, Team
from affectboard.participation.roster_file import read_roster
from affectboard.runtime.models import OutgoingMail
from affectboard_scoring import Refusal
from tests.support.world import browser, move, person

PLAIN = "a@example.org,A,One\nb@example.org,B,ONE\nc@example.org,C,\nknown@example.org,K,Two\n"


def rows_of(text):
    return read_roster(f"email,name,team\n{text}".encode())


def stored():
    """Every column but ids, times and secrets, with people and teams by their names."""
    named = {User: "__email", Team: "__name"}
    tables = {}
    for model in (User, EmailAddress, Mailbox, Signature, Team, Membership, Invitation, LogEntry):
        columns = [
            field.name + named.get(field.related_model, "")
            for field in model._meta.concrete_fields
            if field.name not in ("id", "password") and "Date" not in field.get_internal_type()
        ]
        tables[model] = sorted(map(repr, model.objects.values_list(*columns)))
    mails = OutgoingMail.objects.values_list("to", "subject", "body")
    return tables, sorted(re.sub(r"key/[\w-]+", "", repr(mail)) for mail in mails)


def outcome(world, text):
    with transaction.atomic():
        try:
            enrolled = roster.enrol(world.organizer, world.challenge, rows_of(text), mail=True)
            told = [(one.user.email, one.admission, one.placement) for one in enrolled]
        except Refusal as refusal:
            told = str(refusal)
        result = told, stored()
        transaction.set_rollback(True)
    return result


def test_the_short_way_gives_what_the_rules_give(world, monkeypatch):
    person("known")
    move(person("old"), "moved@example.org")
    User.objects.create(email="unconfirmed@example.org", name="U")
    invitations.invite(world.captain("Alpha"), world.challenge, "a@example.org")
    revoked = world.sign(person("revoked")).signatures.get()
    licences.decide(world.organizer, revoked, "revoked", "A reason")
    earlier = "in@example.org,I,Earlier\nalone@example.org,L,\n"
    roster.enrol(None, world.challenge, rows_of(earlier), mail=False)
    Challenge.objects.update(team_size=2)
    extras = [
        earlier + "d@example.org,D,Earlier\ne@example.org,E,alpha\nmoved@example.org,M,Three\n",
        "in@example.org,I,\nalone@example.org,L,Four\nunconfirmed@example.org,U,Five\n",
        "in@example.org,I,One\n",
        "d@example.org,D,One\n",
        "d@example.org,D,AIpha\n",
        "d@example.org,D,0ne\ne@example.org,E,Tw\u200co\n",
        f"d@example.org,D,{'long' * 20}\n",
        "a+tag@example.org,D,\nknown+tag@example.org,D,\n",
        "c@example.org,C,\n",
        "old@example.org,O,\nin+tag@example.org,T,\n",
        "revoked@example.org,R,\nnot-mail,N,\n",
    ]
    short = [outcome(world, PLAIN + extra) for extra in extras]
    assert {type(told) for told, _ in short} == {list, str}
    monkeypatch.setattr(roster, "plain_rows", lambda *_: ([], []))
    for extra, found in zip(extras, short, strict=True):
        assert found == outcome(world, PLAIN + extra), extra


def test_a_newcomers_link_is_the_one_that_allauth_would_make(world, mail_to):
    roster.enrol(None, world.challenge, rows_of(PLAIN), mail=True)
    link = re.search(r"http\S+/key/\w+-(\S+)/", mail_to("a@example.org"))
    user = User.objects.get(email="a@example.org")
    assert EmailAwarePasswordResetTokenGenerator().check_token(user, link[1])
    assert "password1" in browser().get(link[0], follow=True).text
    EmailAddress.objects.create(user=user, email="other@example.org")
    assert "password1" not in browser().get(link[0], follow=True).text


def test_more_rows_take_no_more_queries_the_first_time_or_the_second(world):
    def queries(numbers):
        person(f"p{numbers[0]}")
        rows = rows_of("".join(f"p{n}@example.org,P,Team {n // 2}\n" for n in numbers))
        with CaptureQueriesContext(connection) as captured:
            for _ in range(2):
                roster.enrol(None, world.challenge, rows, mail=True)
        return len(captured)

    assert queries(range(12)) == queries(range(100, 140))

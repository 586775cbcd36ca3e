"""Every search box finds the same things."""

import pytest

from affectboard.accounts.models import User
from affectboard.runtime.errors import Invalid
from affectboard.web.search import matching

PEOPLE = {
    "a@tum.example": "Technische Universität München",
    "b@example.org": "Łódź Straße Tromsø",
    "c@example.org": "東京大学 100%",
    "d@example.org": "ΑΘΉΝΑ İstanbul",
}


def test_a_search_ignores_case_accents_and_the_order_of_words(db):
    User.objects.bulk_create(User(email=email, name=name) for email, name in PEOPLE.items())

    def found(query):
        rows = matching(User.objects.order_by("email"), query, "name", "email")
        return "".join(user.email[0] for user in rows)

    expected = {
        "universitat": "a",
        "UNIVERSITA\u0308T": "a",
        "munchen technische": "a",
        "munchen tum.example": "a",
        "munchen lodz": "",
        "lodz strasse tromso": "b",
        "東京": "c",
        "%": "c",
        "αθηνα istanbul": "d",
        " \0 ": "abcd",
        "') OR 1=1": "",
    }
    assert {query: found(query) for query in expected} == expected
    with pytest.raises(Invalid, match="200 characters"):
        found("a" * 201)

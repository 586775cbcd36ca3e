"""Names that show nothing, or that pass for another."""

import pytest

from affectboard.runtime.appearance import clean_name, look_key
from affectboard.runtime.errors import Invalid


@pytest.mark.parametrize("name", ["\u3164", "\u200d \u2060", "\u2800", "\ufeff\u00ad", "\u0301"])
def test_a_name_must_show_something(name):
    with pytest.raises(Invalid, match="missing"):
        clean_name(name, "name")


@pytest.mark.parametrize("name", ["\u0645\u06cc\u200c\u0631\u0648\u0645", "👩\u200d🔬", "王"])
def test_a_name_keeps_the_joiners_that_its_script_needs(name):
    assert clean_name(name, "name") == name


@pytest.mark.parametrize(
    ("one", "other", "alike"),
    [
        ("Alpha", "Al\u200dpha\u3164", True),
        ("Alpha", "\u0410lph\u0430", True),
        ("Alpha", "AIpha", True),
        ("Alpha", "\uff21lpha", True),
        ("Team 1", "Team 2", False),
        ("Müller", "Muller", False),
        ("王伟", "王芳", False),
    ],
)
def test_names_that_look_alike(one, other, alike):
    assert (look_key(one) == look_key(other)) == alike

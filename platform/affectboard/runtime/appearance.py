"""What a text looks like: whether it shows anything, and whether it can pass for another."""

import unicodedata
from functools import cache

import regex  # type: ignore[import-untyped]

from .errors import Invalid
from .text import clean_line

# The last two are the blank Braille pattern and the null notehead, which Unicode calls symbols.
_UNSEEN = regex.compile(r"[\p{Default_Ignorable_Code_Point}\s\p{Cc}\u2800\U0001d159]")


def visible(text: str) -> str:
    """For comparing only: Persian, Indic scripts and emoji need their joiners."""
    return str(_UNSEEN.sub("", text))


def is_blank(text: str) -> bool:
    """Accents with nothing to sit on count as nothing."""
    return all(unicodedata.category(character).startswith("M") for character in visible(text))


def clean_name(text: str, what: str, longest: int = 200) -> str:
    name = clean_line(text, what, longest)
    if is_blank(name):
        raise Invalid(f"The {what} is missing.")
    return name


@cache
def _stand_ins() -> dict[int, str]:
    """For each character in Unicode's table of confusables, the first that looks like it."""
    # Reading the table takes a while, and few processes need it.
    from confusable_homoglyphs.confusables import confusables_data  # type: ignore[import-untyped]

    stand_ins: dict[int, str] = {}
    for original, others in confusables_data.items():
        spellings = [visible(original), *(visible(other["c"]) for other in others)]
        alike = [one for one in spellings if len(one) == 1]
        for character in alike:
            stand_ins[ord(character)] = min(*alike, stand_ins.get(ord(character), character))
    return stand_ins


def look_key(text: str) -> str:
    """Texts with the same key are hard to tell apart, such as “Alpha” and “AIpha”."""
    key = visible(text)
    for form in ("NFD", "NFKD"):  # the second alone would turn some letters into unlike ones
        key = unicodedata.normalize(form, key).translate(_stand_ins())
    return visible(key)[:400]

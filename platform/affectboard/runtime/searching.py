"""What every search box means: all of its words, in any order, whatever their case or accents."""

import re
import unicodedata
from collections.abc import Callable

from .text import clean_line

_ACCENTS_AND_SPACES = re.compile(r"[\u0300-\u036f\s]+")
# Unicode does not take these letters apart into a plain one and an accent.
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "\u0131": "i", "æ": "ae", "œ": "oe", "\u2019": "'"}
)


def _plain(text: str) -> str:
    if text.isascii():  # most is, and this is several times faster
        return "".join(text.lower().split())
    lower = unicodedata.normalize("NFKD", text).casefold()
    return _ACCENTS_AND_SPACES.sub("", lower).translate(_PLAIN_LETTERS)


def matcher(query: str) -> Callable[..., bool] | None:
    """A test of whether some texts together hold every word. None if the query has no word."""
    words = set(map(_plain, clean_line(query, "search", required=False).split())) - {""}
    if not words:
        return None

    def matches(*texts: str | None) -> bool:
        together = _plain("\0".join(filter(None, texts)))
        return all(word in together for word in words)

    return matches

"""Match headers and class names whatever their case or spacing."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

# Hyphens and dots count as spacing only between letters, so that -1, 1.5 and 15 stay apart.
_SPACING = re.compile(r"[\s_\u200b\ufeff]+|(?<=[^\W\d])[-.]+(?=[^\W\d])|^#\s")
_WHOLE_NUMBER = re.compile(r"^(-?\d+)\.0+$")
QUOTES = "'\"\u2018\u2019\u201c\u201d"


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """A name without what people vary in it: case, spacing, quotes and a needless .0.

    >>> fold(" South Africa_Sadness") == fold("SouthAfrica-sadness")
    True
    """
    bare = unicodedata.normalize("NFKC", name).strip().strip(QUOTES).casefold()
    return _WHOLE_NUMBER.sub(r"\1", _SPACING.sub("", bare))


def match_names(given: Sequence[str], known: Sequence[str]) -> list[int | None]:
    """Each given name's place among the known, which need exact spelling if they fold alike."""
    exact = {name: place for place, name in enumerate(known)}
    uses = Counter(map(fold, known))
    loose = {fold(name): place for place, name in enumerate(known) if uses[fold(name)] == 1}
    return [exact.get(name.strip(), loose.get(fold(name))) for name in given]

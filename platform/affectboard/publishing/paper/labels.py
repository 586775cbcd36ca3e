"""Names as a figure shows them: drawable, short, and never two alike."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import zip_longest

from anyascii import anyascii
from matplotlib import font_manager
from matplotlib.textpath import text_to_path

SIZE = 8  # in points
_LONGEST = 36
_HEAD = 12
_GLYPHS = frozenset(font_manager.get_font(font_manager.findfont("DejaVu Sans")).get_charmap())


def _drawable(name: str) -> str:
    return "".join(
        character if ord(character) in _GLYPHS else anyascii(character) for character in name
    )


def _cut(text: str, longest: int = _LONGEST) -> str:
    return text if len(text) <= longest else f"{text[: longest - 1]}…"


def _escaped(text: str) -> str:
    return text.replace("$", r"\$")


def label(name: str, longest: int = _LONGEST) -> str:
    return _escaped(_cut(_drawable(name), longest))


def labels(names: Sequence[str]) -> list[str]:
    """Names that begin alike keep the part in which they differ."""
    texts = [_drawable(name) for name in names]
    alike = defaultdict(list)
    for text in texts:
        alike[_cut(text)].append(text)
    short = [_telling_part(text, alike[_cut(text)]) for text in texts]
    # Transliteration can make two names the same throughout.
    uses = Counter(short)
    return [
        _escaped(f"{text} [{place}]" if uses[text] > 1 else text)
        for place, text in enumerate(short, 1)
    ]


def _telling_part(text: str, alike: list[str]) -> str:
    if len(text) <= _LONGEST or len(set(alike)) == 1:
        return _cut(text)
    shared = max(_first_difference(text, other) for other in alike if other != text)
    room = _LONGEST - _HEAD - 1
    start = min(shared - room // 2, len(text) - room)
    return f"{text[:_HEAD]}…{_cut(text[start:], room)}"


def _first_difference(one: str, other: str) -> int:
    return next(place for place, (a, b) in enumerate(zip_longest(one, other)) if a != b)


def inches(texts: Sequence[str]) -> float:
    """The width of the widest, which a figure must leave room for."""
    font = font_manager.FontProperties(size=SIZE)
    sizes = (text_to_path.get_text_width_height_descent(text, font, False) for text in texts)
    return max((width for width, _, _ in sizes), default=0) / 72

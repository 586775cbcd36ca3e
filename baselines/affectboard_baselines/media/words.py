"""Texts to words, and utterances to words with times."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from affectboard_scoring.contract.arrays import Floats

from .utterance import Utterance

_MARKER = r"<[^\W\d][^<>]{0,40}>"
_CHUNKS = re.compile(rf"{_MARKER}|(?:(?!{_MARKER})\S)+")
_APOSTROPHES_AND_HYPHENS = str.maketrans(
    "\u2019\u02bc\u00b4`\u2010\u2011", "''''--", "\u00ad\ufeff\ufe0e\ufe0f"
)
# Over the characters' roles: a spaced word, or one sign with its marks.
_WORD = re.compile(r"w[wm]*(?:j[wm]+)*|[su]m*")
_UNSPACED = ("HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")
_UNSPACED_WORD = re.compile(r"(?:um*){1,3}")


@dataclass
class Words:
    """One recording's."""

    written: list[str]
    folded: list[str]
    times: Floats
    turns: list[int]  # each word's utterance


def words_of(utterances: Sequence[Utterance]) -> Words:
    """Each word stands in the middle of an equal share of its utterance."""
    written: list[str] = []
    folded: list[str] = []
    turns: list[int] = []
    times: list[float] = []
    for turn, utterance in enumerate(utterances):
        if tokens := tokens_of(utterance.text):
            as_written, as_folded = zip(*tokens, strict=True)
            written += as_written
            folded += as_folded
            turns += [turn] * len(tokens)
            share = (utterance.end - utterance.start) / len(tokens)
            times += [utterance.start + share * (place + 0.5) for place in range(len(tokens))]
    return Words(written, folded, np.round(times, 2), turns)


def tokens_of(text: str) -> list[tuple[str, str]]:
    """Each word as written, with its punctuation, and as counted.

    No dictionary finds the words of a script without spaces. So a Chinese character is a word, and
    a letter of kana, Thai or the like is counted as the three letters that begin with it.

    >>> tokens_of("Groß, 好!")
    [('Groß,', 'gross'), ('好!', '好')]
    """
    return [token for chunk in _chunks(text) for token in _tokens(chunk)]


def _chunks(text: str) -> list[str]:
    return _CHUNKS.findall(text) if "<" in text else text.split()


@lru_cache(maxsize=1 << 16)
def _tokens(chunk: str) -> list[tuple[str, str]]:
    """The words of an unspaced stretch, each as written, with its punctuation, and as counted."""
    if re.fullmatch(_MARKER, chunk):
        return [(chunk, _fold(" ".join(chunk.split())))]
    roles = "".join(map(_role, chunk))
    spans = [
        (_UNSPACED_WORD.match(roles, match.start()) or match).span()
        for match in _WORD.finditer(roles)
    ]
    cuts = [0, *(start for start, _ in spans[1:]), len(chunk)]
    tokens = [
        (chunk[cuts[n] : cuts[n + 1]], _fold(chunk[start:end]))
        for n, (start, end) in enumerate(spans)
    ]
    return [token for token in tokens if token[1]]


@lru_cache(maxsize=1 << 16)
def _role(character: str) -> str:
    """w: part of a word; m: a combining mark; j: a joint within a word; s: a sign that is a word,
    as a Chinese character or an emoji is; u: a letter of a script without spaces.

    Regular expressions' \\w lacks the marks of Indic scripts.
    """
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    if character.translate(_APOSTROPHES_AND_HYPHENS) in ("'", "-", "", "\u200c", "\u200d"):
        return "j"
    if category == "So" or (category[0] == "L" and "IDEOGRAPH" in name):
        return "s"
    if category[0] == "L" and name.startswith(_UNSPACED):
        return "u"
    return {"L": "w", "N": "w", "M": "m"}.get(category[0], " ")


def _fold(word: str) -> str:
    return unicodedata.normalize("NFKC", word.translate(_APOSTROPHES_AND_HYPHENS)).casefold()

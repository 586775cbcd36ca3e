"""Utterances to words with times."""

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
    "\u2019\u02bc\u00b4`\u2010\u2011", "''''--", "\u00ad\ufeff"
)
_WORD = re.compile(r"w+(?:jw+)*")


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
        tokens = [token for chunk in _chunks(utterance.text) for token in _tokens(chunk)]
        if tokens:
            as_written, as_folded = zip(*tokens, strict=True)
            written += as_written
            folded += as_folded
            turns += [turn] * len(tokens)
            share = (utterance.end - utterance.start) / len(tokens)
            times += [utterance.start + share * (place + 0.5) for place in range(len(tokens))]
    return Words(written, folded, np.round(times, 2), turns)


def _chunks(text: str) -> list[str]:
    return _CHUNKS.findall(text) if "<" in text else text.split()


@lru_cache(maxsize=1 << 16)
def _tokens(chunk: str) -> list[tuple[str, str]]:
    """The words of an unspaced stretch, each as written, with its punctuation, and as counted."""
    if re.fullmatch(_MARKER, chunk):
        return [(chunk, _fold(" ".join(chunk.split())))]
    spans = [match.span() for match in _WORD.finditer("".join(map(_role, chunk)))]
    cuts = [0, *(start for start, _ in spans[1:]), len(chunk)]
    tokens = [
        (chunk[cuts[n] : cuts[n + 1]], _fold(chunk[start:end]))
        for n, (start, end) in enumerate(spans)
    ]
    return [token for token in tokens if token[1]]


def _role(character: str) -> str:
    """Part of a word, a joint within one, or neither.

    Regular expressions' \\w lacks the marks of Indic scripts.
    """
    if character.translate(_APOSTROPHES_AND_HYPHENS) in ("'", "-", "", "\u200c", "\u200d"):
        return "j"
    return "w" if unicodedata.category(character)[0] in "LNM" else " "


def _fold(word: str) -> str:
    return unicodedata.normalize("NFKC", word.translate(_APOSTROPHES_AND_HYPHENS)).casefold()

"""One turn of speech."""

from dataclasses import dataclass

LONGEST_SECONDS = 1e6


@dataclass(frozen=True)
class Utterance:
    start: float
    end: float
    text: str

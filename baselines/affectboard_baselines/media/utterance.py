"""One turn of speech."""

from dataclasses import dataclass

LONGEST_SECONDS = 1e6


@dataclass(frozen=True)
class Utterance:
    """What was said, from `start` to `end` in seconds."""

    start: float
    end: float
    text: str

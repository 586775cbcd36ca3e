"""A guess is a key of the definition, with the reason for it."""

import re
import unicodedata
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Guess:
    """One that is not `used` is written as a comment, for the organizer to take up."""

    value: object
    why: str = ""
    used: bool = True


Guesses = dict[str, Guess]


@dataclass
class TrackGuess:
    """`data` holds its keys of [data]."""

    name: str
    keys: Guesses
    data: Guesses = field(default_factory=dict)


def slug_of(name: str, otherwise: str) -> str:
    """The name in lower-case letters, digits and hyphens."""
    plain = unicodedata.normalize("NFKD", name).casefold().encode("ascii", "ignore").decode()
    return "-".join(re.findall(r"[a-z0-9]+", plain))[:36].strip("-") or otherwise

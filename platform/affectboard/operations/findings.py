"""What a check of the doctor's finds, in words that hold no password."""

import os
import re
from dataclasses import dataclass
from enum import StrEnum
from urllib.parse import unquote

_SECRET_NAME = re.compile(r"(SECRET|PASSWORD|METRICS_TOKEN|SESSION_TOKEN)(_|$)")


class Level(StrEnum):
    OK = "ok"
    SKIPPED = "skipped"
    WARNING = "warning"
    PROBLEM = "PROBLEM"


@dataclass(frozen=True)
class Finding:
    level: Level
    text: str
    remedy: str = ""


def place(address: str) -> str:
    """A URL's host and port.

    >>> place("amqp://user:pass@word@broker:5672/path?password=word")
    'broker:5672'
    """
    return re.split(r"[/?#]", address.partition("://")[2].rpartition("@")[2])[0]


def cause(error: BaseException) -> str:
    """A library or a server may quote what it was given."""
    text = str(error) or type(error).__name__
    for secret in sorted(_secrets(), key=len, reverse=True):
        text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", "***", text)
    return text.strip().partition("\n")[0].rstrip(".")[:400]


def _secrets() -> set[str]:
    found = {value for name, value in os.environ.items() if _SECRET_NAME.search(name)}
    for value in os.environ.values():
        for pattern in (r"://[^:]*:(.*)@", r"password=([^&]*)"):
            found.update(re.findall(pattern, value))
    return {form for secret in found if secret for form in (secret, unquote(secret))}

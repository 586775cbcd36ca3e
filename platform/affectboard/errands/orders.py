"""What an errand is asked to do, what its function is given, and how that may end."""

import tempfile
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from typing import IO, Any

from django.conf import settings

from ..accounts.models import User
from ..challenges.models import Challenge

OnProgress = Callable[[str, int, int], None]  # a stage in words, the work done, the work in all


def unreported(stage: str, done: int, total: int) -> None:
    """For work that nobody watches."""


@dataclass(frozen=True)
class Work:
    """The first argument of an errand's function."""

    user: User
    challenge: Challenge | None
    file: IO[bytes] | None
    report: OnProgress = unreported  # nobody sees what is reported inside a transaction


@dataclass(frozen=True)
class Page:
    """An ending: go to this address, and be told this."""

    address: str
    message: str = ""
    warning: str = ""


@dataclass(frozen=True)
class Download:
    """An ending: a file to save. Write to `file`; whoever gets the ending closes it."""

    name: str
    content_type: str
    file: IO[bytes] = field(
        default_factory=lambda: tempfile.TemporaryFile(dir=settings.HOME / "scratch")  # noqa: SIM115
    )


@dataclass(frozen=True)
class Order:
    """The function gets a `Work` and the arguments, which must fit JSON.

    It refuses by raising `Denied` or `Refusal`. If its worker dies, it runs again from its start,
    so it should change the database once, at its end.
    """

    function: Callable[..., Page | Download]
    arguments: dict[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    title: str
    back: str  # the page that asked
    challenge: Challenge | None = None  # only its organizers may ask, and it ends with it
    file: IO[bytes] | None = None
    quick: bool = False  # so little work that the request may do it
    only_reads: bool = False  # so one that was asked for before a change may be out of date

    @property
    def function_name(self) -> str:
        return f"{self.function.__module__}.{self.function.__name__}"

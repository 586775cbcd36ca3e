"""What files may be sent for, and by whom."""

from collections.abc import Callable
from dataclasses import dataclass

from django.conf import settings

from ..accounts.models import User
from ..challenges.models import Challenge
from ..runtime.errors import Invalid

About = dict[str, str]  # what the sender says of the file's use, such as its track
_known: dict[str, "Purpose"] = {}


@dataclass(frozen=True)
class Purpose:
    """Making one lets the API take files for it."""

    name: str  # its files lie under NAME/SLUG/
    allow: Callable[[User, Challenge | None, About, int], object]  # by size too; raises Denied
    most_mb: int = settings.MAX_TRANSFER_MB
    passing: bool = False  # its files are needed only for a while, and are not backed up

    def __post_init__(self) -> None:
        _known[self.name] = self


def purpose_named(name: str) -> Purpose:
    if name not in _known:
        raise Invalid(f"The purpose must be one of: {', '.join(sorted(_known))}.")
    return _known[name]

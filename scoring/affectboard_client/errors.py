"""What goes wrong between the command and a site."""

from typing import Any


class SiteError(Exception):
    """The site refused, or could not be reached."""

    def __init__(self, message: str, status: int = 0, reply: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.reply = reply or {"code": "not_sent", "detail": message}

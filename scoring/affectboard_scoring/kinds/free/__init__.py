"""One text per item and target, for an organizer's scorer."""

from .kind import Free

__all__ = ["Free"]

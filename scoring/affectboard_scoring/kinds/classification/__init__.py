"""One class per item."""

from .kind import Classification

__all__ = ["Classification"]

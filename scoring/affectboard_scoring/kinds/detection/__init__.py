"""A score for each item against a yes or no, or a probability for each class."""

from .kind import Detection

__all__ = ["Detection"]

"""A yes or no for each of several labels."""

from .kind import Multilabel

__all__ = ["Multilabel"]

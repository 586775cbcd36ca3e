"""One number per frame and target, on each recording's grid of times."""

from .kind import Continuous

__all__ = ["Continuous"]

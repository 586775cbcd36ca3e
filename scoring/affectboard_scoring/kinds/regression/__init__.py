"""One number per item and target."""

from .kind import Regression

__all__ = ["Regression"]

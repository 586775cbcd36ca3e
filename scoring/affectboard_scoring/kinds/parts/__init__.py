"""Columns of different kinds in one file."""

from .kind import Parts

__all__ = ["Parts"]

"""Guess a definition from an organizer's files, for the organizer to correct."""

from .correcting import find_challenge
from .trial import sample_prediction
from .writing import start_challenge

__all__ = ["find_challenge", "sample_prediction", "start_challenge"]

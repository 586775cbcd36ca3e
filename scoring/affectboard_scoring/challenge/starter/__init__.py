"""Guess a definition from an organizer's files, for the organizer to correct."""

from .writing import start_challenge

__all__ = ["start_challenge"]

"""Challenges, their tracks, phases, labels and downloads."""

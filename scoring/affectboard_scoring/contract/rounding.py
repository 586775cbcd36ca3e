"""Scores as people see them."""

from collections.abc import Sequence

PLACES = 4
COARSE_PLACES = 2  # of an interval, where the labels are withheld


def shown(value: float | None) -> float | None:
    """A score as anyone on the site gets it, and as it is ranked."""
    return None if value is None else round(value, PLACES) + 0.0  # adding zero drops a minus sign


def coarse_interval(score: float | None, ends: Sequence[float] | None) -> list[float] | None:
    """The ends at two places, from a score and ends as shown.

    An end moves outwards where rounding alone would leave the score outside.
    """
    if score is None or not ends:
        return None
    step = 10**-COARSE_PLACES
    low, high = (round(end, COARSE_PLACES) for end in ends)
    if ends[0] <= score < low:
        low -= step
    if high < score <= ends[1]:
        high += step
    return [round(end, COARSE_PLACES) + 0.0 for end in (low, high)]


def score_text(value: float | None) -> str:
    return "undefined" if value is None else f"{shown(value):.{PLACES}f}"


def interval_text(ends: Sequence[float] | None) -> str:
    """A coarse interval is not padded with zeros, which would claim places that it lacks."""
    if not ends:
        return "none"
    if all(end == round(end, COARSE_PLACES) for end in ends):
        return " to ".join(f"{end + 0.0:.{COARSE_PLACES}f}" for end in ends)
    return " to ".join(map(score_text, ends))

"""Scores as people see them."""

from collections.abc import Sequence
from typing import TypeVar

PLACES = 4
COARSE_PLACES = 2  # of an interval, where the labels are withheld

Number = TypeVar("Number", float, float | None)


def rounded(value: Number) -> Number:
    """A score as anyone on a site gets it, and as it is ranked."""
    if value is None:
        return value
    return round(value, PLACES) + 0.0  # adding zero drops the sign of -0.0


def coarse_interval(
    score: float | None, ends: Sequence[float] | None
) -> tuple[float, float] | None:
    """The ends at two places. One moves outwards where rounding would leave the score outside.

    >>> coarse_interval(0.3832, (0.3312, 0.4388))
    (0.33, 0.44)
    >>> coarse_interval(0.3832, (0.3811, 0.3849))
    (0.38, 0.39)
    """
    if score is None or not ends:
        return None
    step = 10**-COARSE_PLACES
    low, high = (round(end, COARSE_PLACES) for end in ends)
    if ends[0] <= score < low:
        low -= step
    if high < score <= ends[1]:
        high += step
    return round(low, COARSE_PLACES) + 0.0, round(high, COARSE_PLACES) + 0.0


def score_text(value: float | None) -> str:
    """A score at four places."""
    return "undefined" if value is None else f"{rounded(value):.{PLACES}f}"


def interval_text(ends: Sequence[float] | None) -> str:
    """A coarse interval is not padded with zeros, which would claim places that it lacks."""
    if not ends:
        return "none"
    if all(end == round(end, COARSE_PLACES) for end in ends):
        return " to ".join(f"{end + 0.0:.{COARSE_PLACES}f}" for end in ends)
    return " to ".join(map(score_text, ends))

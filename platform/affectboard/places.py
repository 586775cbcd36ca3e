"""Scores as people see them."""

PLACES = 4


def shown(value: float | None) -> float | None:
    """A score as anyone on the site gets it, and as it is ranked."""
    return (
        None if value is None else round(value, PLACES) + 0.0
    )  # adding zero drops the sign of -0.0


def score_text(value: float | None) -> str:
    return "undefined" if value is None else f"{shown(value):.{PLACES}f}"

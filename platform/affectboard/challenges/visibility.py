"""Who may see which score. Every page, reply, export, mail, sort order and cache asks `sight`."""

from dataclasses import dataclass

from .models import Phase
from .stored import PRIVATE, PUBLIC

# The boards of a phase: the public part of all entries, of those before the freeze, and the private part.
LIVE, FROZEN, FINAL = "live", "frozen", "final"


@dataclass(frozen=True)
class Sight:
    boards: tuple[str, ...]  # the first is shown by default
    own_parts: tuple[str, ...]  # of the scores of the viewer's own team; the first is the headline
    class_counts: bool  # recall by class, and the confusion matrix


def boards_of(phase: Phase) -> tuple[str, ...]:
    return (LIVE, *[FROZEN] * bool(phase.freezes), *[FINAL] * bool(phase.private_share))


def deciding(phase: Phase) -> str:
    """The board whose ranking is, or will be, final."""
    return FINAL if phase.private_share else LIVE


def sight(phase: Phase, organizer: bool) -> Sight:
    # On test, counts by class can spell out labels.
    class_counts = organizer or phase.split == Phase.Split.VALIDATION
    divided = bool(phase.private_share)
    if phase.published_at:
        return Sight(
            (FINAL, LIVE) if divided else (LIVE,),
            (PRIVATE, PUBLIC) if divided else (PUBLIC,),
            class_counts,
        )
    if organizer:
        return Sight(boards_of(phase), (PUBLIC, PRIVATE) if divided else (PUBLIC,), class_counts)
    if phase.feedback == Phase.Feedback.PUBLIC and not phase.awaits_results:
        return Sight((FROZEN if phase.freezes else LIVE,), (PUBLIC,), class_counts)
    return Sight((), (PUBLIC,) if phase.feedback == Phase.Feedback.OWN else (), class_counts)

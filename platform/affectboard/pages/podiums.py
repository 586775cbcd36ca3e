"""The head of each published board, for the front page."""

from dataclasses import dataclass
from itertools import islice

from ..challenges.access import current_phase
from ..challenges.models import Phase
from ..challenges.visibility import FINAL
from ..leaderboards.entries import Entry
from ..leaderboards.reading import VisibleBoard, board_for, subjects_of

_PLACES = 3
_MOST_ROWS = 5  # teams may share a place
_MOST_BOARDS = 8


@dataclass(frozen=True)
class Podium:
    board: VisibleBoard
    leaders: list[Entry]
    more_tied: int


@dataclass(frozen=True)
class Results:
    phase: Phase
    podiums: list[Podium]
    private_part: bool


def published_phases(phases: list[Phase]) -> list[Phase]:
    """Those whose rankings are the challenge's results."""
    return [
        phase
        for phase in phases
        if phase.published_at and phase.on_test_set and not phase.post_challenge
    ]


def published_results(phases: list[Phase]) -> Results | None:
    """Of the last published phase, as the public sees them."""
    if not (published := published_phases(phases)):
        return None
    phase = current_phase(published)
    boards = (board_for(phase, subject, organizer=False) for subject in subjects_of(phase))
    podiums = [_podium(board) for board in islice(filter(None, boards), _MOST_BOARDS)]
    return Results(phase, podiums, any(one.board.name == FINAL for one in podiums))


def _podium(board: VisibleBoard) -> Podium:
    leaders = [entry for entry in board.entries if entry.rank and entry.rank <= _PLACES]
    return Podium(board, leaders[:_MOST_ROWS], len(leaders[_MOST_ROWS:]))

"""Who may see which score.

Every page, reply, export, mail, sort order and cache asks `visibility_of`.
"""

from dataclasses import dataclass

from affectboard_scoring.contract.report import Detail

from .models import Phase
from .stored import PRIVATE, PUBLIC

# The boards of a phase: the public part of all entries, of those before the freeze, and the
# private part.
LIVE, FROZEN, FINAL = "live", "frozen", "final"


@dataclass(frozen=True)
class Visibility:
    boards: tuple[str, ...]  # the first is shown by default
    own_parts: tuple[str, ...]  # of the scores of the viewer's own team; the first is the headline
    detail: Detail  # of any entry
    counting_detail: Detail  # of the entries that stand on a board


def boards_of(phase: Phase) -> tuple[str, ...]:
    boards = [LIVE]
    if phase.freezes:
        boards.append(FROZEN)
    if phase.private_share:
        boards.append(FINAL)
    return tuple(boards)


def deciding_board_name(phase: Phase) -> str:
    """The board whose ranking is, or will be, final."""
    return FINAL if phase.private_share else LIVE


def visibility_of(phase: Phase, organizer: bool) -> Visibility:
    detail = counting_detail = _detail(phase, organizer)
    if phase.published_at and not phase.post_challenge:
        counting_detail = max(detail, Detail.BY_TARGET)
    return Visibility(
        _boards(phase, organizer), _own_parts(phase, organizer), detail, counting_detail
    )


def _detail(phase: Phase, organizer: bool) -> Detail:
    if organizer or not phase.withholds_labels:
        return Detail.EVERYTHING
    return Detail.BY_TARGET if phase.detailed_scores else Detail.ONE_NUMBER


def _boards(phase: Phase, organizer: bool) -> tuple[str, ...]:
    if phase.published_at:
        return (FINAL, LIVE) if phase.private_share else (LIVE,)
    if organizer:
        return boards_of(phase)
    if phase.feedback != Phase.Feedback.PUBLIC or phase.awaits_results:
        return ()
    return (FROZEN,) if phase.freezes else (LIVE,)


def _own_parts(phase: Phase, organizer: bool) -> tuple[str, ...]:
    if phase.published_at:
        return (PRIVATE, PUBLIC) if phase.private_share else (PUBLIC,)
    if organizer:
        return (PUBLIC, PRIVATE) if phase.private_share else (PUBLIC,)
    if phase.feedback == Phase.Feedback.NONE or phase.awaits_results:
        return ()
    return (PUBLIC,)

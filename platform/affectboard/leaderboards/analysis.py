"""For organizers only: what is worked out on request from the files and the test labels."""

from typing import Any

from affectboard_scoring import Comparison, Report, Result, paired_test
from affectboard_scoring.contract.arrays import Floats
from affectboard_scoring.scorer.scorer import Scorer

from ..challenges.models import LabelVersion, Phase, Track
from ..challenges.stored import PRIVATE, PUBLIC, scorers
from ..challenges.visibility import FINAL, LIVE, deciding_board_name
from ..submissions.evaluation import predictions_of
from ..submissions.models import Submission
from .reading import Subject, VisibleBoard, board_for


def deciding_board(phase: Phase, subject: Subject) -> VisibleBoard | None:
    return board_for(phase, subject, organizer=True, name=deciding_board_name(phase))


def _deciding_scorer(phase: Phase, track: Track) -> Scorer:
    by_part = scorers(LabelVersion.objects.get(pk=phase.labels_id), track, phase)
    return by_part[PRIVATE if phase.private_share else PUBLIC]


def _values(submission: Submission) -> Floats:
    labels = LabelVersion.objects.get(pk=submission.phase.labels_id)
    return predictions_of(submission, labels).values


def breakdowns(submission: Submission) -> dict[str, dict[str, Report]]:
    """By attribute, then by its value."""
    scorer = _deciding_scorer(submission.phase, submission.track)
    if not scorer.key.attributes:
        return {}
    values = _values(submission)
    return {
        name: {value: part.report(values) for value, part in scorer.breakdown(name).items()}
        for name in scorer.key.attributes
    }


def compare(first: Submission, second: Submission) -> Comparison:
    scorer = _deciding_scorer(first.phase, first.track)

    def result(submission: Submission) -> Result:
        return Result(first.track.slug, first.phase.split, scorer.report(_values(submission)))

    return paired_test(result(first), result(second))


def rank_shift(phase: Phase, track: Track) -> list[dict[str, Any]]:
    """Each ranked team on the public part and on the private one."""
    public, private = (
        board_for(phase, track, True, name) if phase.private_share else None
        for name in (LIVE, FINAL)
    )
    if public is None or private is None:
        return []
    before = {entry.team: entry for entry in public.entries}
    return [
        {"public": old, "private": new, "shift": old.rank - new.rank}
        for new in private.entries
        if new.rank and (old := before.get(new.team)) and old.rank
    ]


def late_fusion(board: VisibleBoard, track: Track, most: int) -> list[Report]:
    """The best entry alone, then the best two together, and so on."""
    scorer = _deciding_scorer(board.phase, track)
    best = [entry.submission for entry in board.entries if entry.rank][:most]
    values = [_values(Submission.objects.get(pk=pk)) for pk in best]
    return [scorer.report(scorer.fuse(values[:count])) for count in range(1, len(values) + 1)]

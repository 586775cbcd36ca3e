"""For organizers only: what is worked out on request from the files and the test labels."""

from typing import Any

from affectboard_scoring import Comparison, Result, paired_test
from affectboard_scoring.contract.arrays import Floats
from affectboard_scoring.data.answer_key import AnswerKey
from affectboard_scoring.kinds import KINDS

from ..challenges.models import LabelVersion, Phase, Track
from ..challenges.stored import answer_keys
from ..challenges.visibility import FINAL, LIVE, deciding
from ..submissions.evaluation import predictions_of
from ..submissions.models import Submission
from .reading import Shown, board_for


def deciding_board(phase: Phase, track: Track) -> Shown | None:
    return board_for(phase, track, organizer=True, name=deciding(phase))


def _deciding_key(phase: Phase, track: Track) -> AnswerKey:
    return list(answer_keys(LabelVersion.objects.get(pk=phase.labels_id), track, phase).values())[
        -1
    ]


def _values(submission: Submission) -> Floats:
    return predictions_of(
        submission, LabelVersion.objects.get(pk=submission.phase.labels_id)
    ).values


def breakdowns(submission: Submission) -> dict[str, dict[str, Result]]:
    """By attribute, then by its value."""
    key = _deciding_key(submission.phase, submission.track)
    if not key.attributes:
        return {}
    values = _values(submission)
    return {
        name: {value: part.score(values) for value, part in key.breakdown(name).items()}
        for name in key.attributes
    }


def compare(first: Submission, second: Submission) -> Comparison:
    key = _deciding_key(first.phase, first.track)
    return paired_test(key.score(_values(first)), key.score(_values(second)))


def rank_shift(phase: Phase, track: Track) -> list[dict[str, Any]]:
    """Each ranked team on the public part and on the private one."""
    public, private = (
        board_for(phase, track, True, name) if phase.private_share else None
        for name in (LIVE, FINAL)
    )
    if public is None or private is None:
        return []
    before = {entry["team"]: entry for entry in public.entries if entry["rank"]}
    pairs = [
        (before[entry["team"]], entry)
        for entry in private.entries
        if entry["rank"] and entry["team"] in before
    ]
    return [
        {"public": old, "private": new, "shift": old["rank"] - new["rank"]} for old, new in pairs
    ]


def late_fusion(board: Shown, most: int) -> list[Result]:
    """The best entry alone, then the best two together, and so on."""
    key = _deciding_key(board.phase, board.track)
    best = [entry["submission"] for entry in board.entries if entry["rank"]][:most]
    values = [_values(Submission.objects.get(pk=pk)) for pk in best]
    return [key.score(KINDS[key.kind].fuse(values[:count])) for count in range(1, len(values) + 1)]

"""For organizers only: what is worked out on request from the files and the test labels."""

from dataclasses import replace
from typing import NamedTuple, cast

from affectboard_scoring import Comparison, Report, Result, paired_test
from affectboard_scoring.contract.arrays import Floats
from affectboard_scoring.resampling.statistics import p_values, percentile_interval
from affectboard_scoring.scorer.scorer import Scorer

from ..challenges.combinations import Combination
from ..challenges.models import LabelVersion, Phase, Track
from ..challenges.stored import PRIVATE, PUBLIC, scorers
from ..challenges.visibility import FINAL, LIVE, deciding_board_name
from ..submissions.evaluation import predictions_of
from ..submissions.models import Submission
from ..submissions.scorer_calls import reports_on_worker
from ..submissions.scores import stored_report
from .combiner import Combiner
from .entries import Entry
from .reading import Subject, VisibleBoard, board_for


def deciding_board(phase: Phase, subject: Subject) -> VisibleBoard | None:
    return board_for(phase, subject, organizer=True, name=deciding_board_name(phase))


def _deciding_scorer(phase: Phase, track: Track) -> Scorer:
    by_part = scorers(phase.labels, track, phase)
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
        if scorer.spec.scorer:  # it runs only in a worker's container
            report = stored_report(submission, PRIVATE if first.phase.private_share else PUBLIC)
        else:
            report = scorer.report(_values(submission))
        return Result(first.track.slug, first.phase.split, report)

    return paired_test(result(first), result(second))


class CombinedComparison(NamedTuple):
    """Like a `Comparison`, of two entries on a combined board."""

    first: Entry
    second: Entry
    difference: float
    interval: tuple[float, float] | None
    p_value: float
    better: str | None


def comparable_entries(board: VisibleBoard) -> list[Entry]:
    """Of a combined board. A baseline takes no rank from a team, so a test on ranks is unfair."""
    on_ranks = cast(Combination, board.combination).combine == "mean_rank"
    return [one for one in board.entries if (one.rank if on_ranks else one.score is not None)]


def compare_combined(board: VisibleBoard, first: Entry, second: Entry) -> CombinedComparison:
    combiner = Combiner(board.phase, cast(Combination, board.combination))
    ours, theirs = combiner.resamples(board.name, [first, second])
    difference = cast(float, first.score) - cast(float, second.score)
    p_value = float(p_values(ours - theirs))
    leader = "first" if difference * board.metric.sign > 0 else "second"
    better = leader if difference and p_value < 0.05 else None
    interval = percentile_interval(ours - theirs)
    return CombinedComparison(first, second, difference, interval, p_value, better)


class RankShift(NamedTuple):
    public: Entry
    private: Entry
    shift: int  # above zero if it ranks better on the private part


def rank_shift(phase: Phase, subject: Subject) -> list[RankShift]:
    """Each ranked team on the public part and on the private one."""
    public, private = (
        board_for(phase, subject, True, name) if phase.private_share else None
        for name in (LIVE, FINAL)
    )
    if public is None or private is None:
        return []
    before = {entry.team: entry for entry in public.entries}
    return [
        RankShift(old, new, old.rank - new.rank)
        for new in private.entries
        if new.rank and (old := before.get(new.team)) and old.rank
    ]


def late_fusion(board: VisibleBoard, track: Track, most: int) -> list[Report]:
    """The best entry alone, then the best two together, and so on."""
    scorer = _deciding_scorer(board.phase, track)
    best = [entry.submission for entry in board.entries if entry.rank][:most]
    labels, found = (
        board.phase.labels,
        board.phase.submissions.select_related("track").in_bulk(best),
    )
    entries = [predictions_of(found[pk], labels) for pk in best]
    values = [entry.values for entry in entries]
    fused = (scorer.fuse(values[:count]) for count in range(1, len(values) + 1))
    if not (scorer.spec.scorer and entries):
        return list(map(scorer.report, fused))
    texts = {code: text for entry in entries for code, text in entry.texts.items()}
    scored = [(scorer, replace(entries[0], values=one, texts=texts)) for one in fused]
    return reports_on_worker(labels.specs[track.slug], scored)

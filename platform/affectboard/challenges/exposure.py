"""How many withheld labels the scores that one team sees could give away.

Whatever files a team sends, a number with n possible values tells it at most log2(n) bits, and
learning a label takes as many bits as the labels' entropy. A team's code can also signal by how and
when it ends. It sees only the inputs, but its bits are counted against the labels too.
"""

import math
import threading
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from cachetools import LRUCache, cached

from affectboard_scoring.contract.arrays import Floats
from affectboard_scoring.contract.report import Detail
from affectboard_scoring.contract.rounding import COARSE_PLACES, PLACES
from affectboard_scoring.data.answer_key import AnswerKey

from ..runtime import storage
from .combinations import Combination, combinations_in, shows_combined_intervals
from .models import Challenge, Phase
from .specs import StoredTrack
from .visibility import visibility_of

Read = Callable[[str], bytes]  # a stored file by its name; a preview has stored none yet
MOST_FAILURES = 10  # of an organizer's scorer, that return a team's attempt on one track
_BEATS_BASELINE_BITS = 1
_RUN_STATUSES = 5
_DOUBLE_BITS = 53  # all that a floating-point number holds


@dataclass(frozen=True)
class _WithheldLabels:
    """Those of one track and split."""

    count: int
    bits_per_label: float
    spans: list[float | None]  # how far the labels can move each metric; None for no bound
    spans_by_target: list[float | None]  # likewise, for each value that is shown by target
    run_bits: float  # that a run of code tells, whatever the phase shows
    free_runs: int  # that a team can have by making the scorer fail

    def entry_bits(self, detail: Detail) -> float:
        ranking, *others = self.spans
        total = _bits(ranking, PLACES) + _uncertainty_bits(ranking, detail)
        if detail == Detail.ONE_NUMBER:
            return total
        return total + sum(_bits(span, PLACES) for span in [*others, *self.spans_by_target])


def _bits(span: float | None, decimals: int) -> float:
    return _DOUBLE_BITS if span is None else math.log2(span * 10**decimals + 2)


def _uncertainty_bits(span: float | None, detail: Detail) -> float:
    """Of an interval's ends, and of the mark "beats baseline"."""
    decimals = COARSE_PLACES if detail == Detail.ONE_NUMBER else PLACES
    return 2 * _bits(span, decimals) + _BEATS_BASELINE_BITS


def _combined_bits(
    combination: Combination, tracks: dict[str, _WithheldLabels], detail: Detail
) -> float:
    """Its score follows from those that the tracks show, so only its uncertainty is new."""
    if combination.combine == "mean_rank":
        return 0  # it depends on other teams' files, like the rank interval
    spans = [tracks[slug].spans[0] for slug in combination.tracks if slug in tracks]
    known = [span for span in spans if span is not None]
    bounded = combination.combine == "mean" and len(known) == len(combination.tracks)
    return _uncertainty_bits(fmean(known) if bounded else None, detail)


def _entropy(shares: Floats) -> float:
    shares = shares[shares > 0]
    return float(-(shares * np.log2(shares)).sum())


@cached(
    LRUCache(maxsize=256), key=lambda spec, split, read: (repr(spec), split), lock=threading.Lock()
)
def _withheld_labels(spec: StoredTrack, split: str, read: Read) -> _WithheldLabels:
    key = AnswerKey.from_bytes(read(spec.splits[split].key))
    values = key.values[:, ~np.isnan(key.values).all(axis=0)]
    # A rating counts as known once it is known to be high or low.
    coarse = (
        values
        if key.classes and len(values) == 1
        else np.packbits(values > np.nanmean(values, 1)[:, None], 0)
    )
    _, labels, uses = np.unique(coarse, axis=1, return_inverse=True, return_counts=True)
    bits = _entropy(uses / uses.sum())
    # Labels that seldom change, as from frame to frame, are learned by finding the changes.
    changing = float((np.diff(labels.ravel(), prepend=-1) != 0).mean())
    bits = min(bits, _entropy(np.array([changing, 1 - changing])) + changing * bits)
    width = float(np.nanmax(values) - np.nanmin(values))
    spans = [width if metric.in_label_units else metric.span for metric in spec.metrics]
    # Parts show each of their metrics by target.
    by_target = [span for span, one in zip(spans, spec.metrics, strict=True) if one.part]
    # Whoever polls sees when a run ends, so the run time on a board tells nothing more.
    run_bits = math.log2(_RUN_STATUSES * (1 + spec.sandbox.minutes * 60_000))
    by_target = (by_target or spans[:1]) * len(key.targets)
    free_runs = MOST_FAILURES if spec.scorer else 0
    return _WithheldLabels(values.shape[1], bits, spans, by_target, run_bits, free_runs)


def _run_bits(phase: Phase, tracks: dict[str, _WithheldLabels]) -> float:
    if not (phase.takes_code and tracks):
        return 0
    runs = [track.run_bits for track in tracks.values()]
    together = phase.cap_scope == Phase.CapScope.CHALLENGE
    free = sum(track.free_runs * track.run_bits for track in tracks.values())
    return free + (phase.cap or math.inf) * (max(runs) if together else sum(runs))


def _score_bits(phase: Phase, tracks: dict[str, _WithheldLabels]) -> float:
    seen = visibility_of(phase, organizer=False)
    parts = len(seen.own_parts)
    if not parts or not tracks:
        return 0
    if phase.cap is None:
        return math.inf
    combinations = combinations_in(phase)
    # Each attempt can bring a new mix of entries to the boards that combine its track.
    changing = combinations if shows_combined_intervals(phase, organizer=False) else []
    entries = [
        track.entry_bits(seen.detail)
        + sum(_combined_bits(one, tracks, seen.detail) for one in changing if slug in one.tracks)
        for slug, track in tracks.items()
    ]
    together = phase.cap_scope == Phase.CapScope.CHALLENGE
    bits = phase.cap * (max(entries) if together else sum(entries))
    if seen.counting_detail > seen.detail:
        bits += sum(track.entry_bits(seen.counting_detail) for track in tracks.values())
        bits += sum(_combined_bits(one, tracks, seen.counting_detail) for one in combinations)
    return parts * bits


def _by_track(challenge: Challenge, split: str, read: Read) -> dict[str, _WithheldLabels]:
    specs = challenge.labels.specs if challenge.labels else {}
    return {
        slug: _withheld_labels(spec, split, read)
        for slug, spec in specs.items()
        if split in spec.splits
    }


def _phase_bits(phase: Phase, tracks: dict[str, _WithheldLabels]) -> float:
    own = {slug: track for slug, track in tracks.items() if phase.has(slug)}
    return _score_bits(phase, own) + _run_bits(phase, own)


def most_revealed(
    challenge: Challenge, phases: list[Phase], read: Read = storage.read
) -> tuple[int, int]:
    """At most how many labels, and of how many. One track's scores may tell another's labels."""
    revealed = count = 0
    for split in {phase.split for phase in phases if phase.withholds_labels}:
        tracks = _by_track(challenge, split, read)
        bits = sum(_phase_bits(phase, tracks) for phase in phases if phase.split == split)
        most = max((track.count for track in tracks.values()), default=0)
        cheapest = min((track.bits_per_label for track in tracks.values()), default=0)
        revealed += math.ceil(min(bits / max(cheapest, 1e-9), most))
        count += most
    return revealed, count


def _keeps_private_part(shown: list[Phase]) -> bool:
    """Where a split is divided in two ways, a private group of one may be public in the other."""
    if any(phase.published_at or not phase.private_share for phase in shown):
        return False
    divisions = {(phase.split, phase.private_share) for phase in shown}
    return len(divisions) == len({phase.split for phase in shown})


def exposure(challenge: Challenge, read: Read = storage.read) -> str:
    """A sentence or two for the organizers; empty if no phase withholds labels."""
    phases = [phase for phase in challenge.phases.all() if phase.withholds_labels]
    if not phases:
        return ""
    sentence = _of_labels(challenge, phases, read)
    of_code = [phase for phase in phases if phase.takes_code]
    if not of_code:
        return sentence
    bits = sum(_phase_bits(one, _by_track(challenge, one.split, read)) for one in of_code)
    amount = "any amount" if math.isinf(bits) else f"at most {math.ceil(bits / 8):,} bytes"
    cause = ", since a phase has no cap" if math.isinf(bits) else ""
    return (
        f"{sentence} By its scores, and by how and when its runs end, its code could pass on "
        f"{amount} of the test inputs{cause}."
    )


def _of_labels(challenge: Challenge, phases: list[Phase], read: Read) -> str:
    revealed, count = most_revealed(challenge, phases, read)
    amount = f"all {count:,}" if revealed == count else f"at most {revealed:,} of the {count:,}"
    sentence = f"One team's attempts could reveal {amount} test labels"
    shown = [phase for phase in phases if visibility_of(phase, organizer=False).own_parts]
    if revealed and shown and _keeps_private_part(shown):
        if revealed == count:
            sentence = "One team's attempts could reveal all test labels in the public part"
        return f"{sentence}, and none of those in the private part."
    return f"{sentence}."


def cost_of_details(challenge: Challenge, phase: Phase) -> str:
    """What it would cost to show this phase's scores by target."""
    if not phase.withholds_labels:
        return "Participants have the validation labels, so there they see everything anyway."
    others = list(challenge.phases.exclude(pk=phase.pk))
    revealed = {}
    for detailed in (False, True):
        trial = copy(phase)
        trial.detailed_scores = detailed
        revealed[detailed], count = most_revealed(challenge, [*others, trial])
    if revealed[False] == revealed[True]:
        return f"Each further number can be decoded into labels. {exposure(challenge)}"
    return (
        f"Each further number can be decoded: a team could learn up to {revealed[True]:,} of the "
        f"{count:,} test labels, against {revealed[False]:,} with one number."
    )

"""The boards that combine several tracks, as a challenge's folder defines them."""

from typing import Literal

import msgspec

from affectboard_scoring.contract.report import Detail
from affectboard_scoring.contract.spec import MetricSpec

from .models import Phase
from .visibility import visibility_of

_TITLES = {"mean": "Mean", "mean_rank": "Mean rank", "formula": "Combined score"}


class Combination(msgspec.Struct, kw_only=True):
    slug: str  # no track has the same
    title: str
    tracks: list[str]  # their slugs
    combine: Literal["mean", "mean_rank", "formula"]
    formula: str | None = None
    higher_is_better: bool = True

    @property
    def metric(self) -> MetricSpec:
        return MetricSpec(
            name=self.combine,
            title=_TITLES[self.combine],
            higher_is_better=self.higher_is_better,
            per_target=False,
        )

    @property
    def in_words(self) -> str:
        """What it ranks by."""
        if self.formula:
            better = "higher" if self.higher_is_better else "lower"
            return f"the formula {self.formula} over the tracks' scores, where {better} is better"
        what = "scores" if self.combine == "mean" else "ranks"
        return f"the mean of the {what} on {len(self.tracks)} tracks"


def combinations_in(phase: Phase) -> list[Combination]:
    """Those whose tracks the phase all has."""
    defined = msgspec.convert(phase.challenge.boards, list[Combination])
    slugs = {track.slug for track in phase.own_tracks()}
    return [one for one in defined if slugs.issuperset(one.tracks)]


def shows_combined_intervals(phase: Phase, organizer: bool) -> bool:
    """Choosing is free, so a team could otherwise read an interval for every mix of its entries."""
    return (
        phase.counts != Phase.Counts.CHOSEN
        or phase.published_at is not None
        or visibility_of(phase, organizer).detail == Detail.EVERYTHING
    )

"""Give a board's entries their ranks, and say how sure those are."""

from collections.abc import Collection

from affectboard_scoring.contract.arrays import Floats
from affectboard_scoring.resampling.statistics import (
    on_shared_resamples,
    rank_bounds,
    shared_resamples,
    significant_gains,
)

from .entries import Entry, Ranking


def give_ranks(entries: list[Entry], values: Floats, resamples: Floats) -> None:
    """The entries come best first. In `values` and `resamples`, higher is better."""
    ranked = [index for index, entry in enumerate(entries) if entry.competes]
    first_with: dict[float | None, int] = {}
    bounds = rank_bounds(on_shared_resamples(values, resamples)[ranked])
    for position, (index, (best, worst)) in enumerate(zip(ranked, bounds, strict=True), 1):
        entry = entries[index]
        entry.rank = rank = first_with.setdefault(entry.score, position)
        entry.rank_interval = entry.interval and (min(best, rank), max(worst, rank))


def count_resamples(ranking: Ranking, resamples: Floats) -> None:
    """For a board that rests on an organizer's scorer."""
    ranking.own_scorer = True
    ranking.resamples = shared_resamples(resamples)
    scored = (entry for entry in ranking.entries if entry.score is not None)
    ranking.lacking_resamples = sum(not entry.interval for entry in scored)


def mark_official(entries: list[Entry], named: str, from_papers: Collection[str]) -> None:
    """The system that an organizer has named, or else the best one from the papers."""
    scored = [entry for entry in entries if entry.system and entry.score is not None]
    for systems in ([named], from_papers):
        for entry in scored:
            if entry.system in systems:
                entry.official = True
                return


def compare_with_official(entries: list[Entry], values: Floats, resamples: Floats) -> None:
    """In `values` and `resamples`, higher is better."""
    official = next((index for index, entry in enumerate(entries) if entry.official), None)
    if official is None or not entries[official].interval:
        return
    ranked = [index for index, entry in enumerate(entries) if entry.competes and entry.interval]
    resamples = on_shared_resamples(values, resamples)
    gains = (values[ranked] - values[official]).astype(resamples.dtype)
    verdicts = significant_gains(gains, resamples[ranked] - resamples[official])
    for index, beats in zip(ranked, verdicts.tolist(), strict=True):
        entries[index].beats_baseline = beats

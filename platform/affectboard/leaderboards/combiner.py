"""Work out a board that combines tracks, from the tracks' stored boards.

Its scores come from the rounded ones that those boards show, so they tell nothing new about the
labels. Its resamples are combined one by one: tracks with the same groups share their draws.
"""

from typing import NamedTuple

import msgspec
import numpy as np
from msgspec import structs

from affectboard_scoring.contract.arrays import Floats
from affectboard_scoring.contract.formula import Formula, variable
from affectboard_scoring.contract.rounding import rounded
from affectboard_scoring.resampling.statistics import percentile_interval

from ..challenges.combinations import Combination
from ..challenges.models import Phase
from ..training.models import BaselineRun
from .entries import Entry, Owner, Ranking, Rankings
from .models import Board
from .ranker import stored_resamples
from .ranks import compare_with_official, count_resamples, give_ranks, mark_official


class _Outcome(NamedTuple):
    value: float  # NaN where it is undefined
    resamples: Floats


class Combiner:
    def __init__(self, phase: Phase, combination: Combination) -> None:
        self.phase, self.combination = phase, combination
        boards = Board.objects.filter(phase=phase, track__slug__in=combination.tracks)
        boards = boards.order_by("track__position", "track")
        self.titles: dict[str, str] = {}
        self.stored: dict[str, Rankings] = {}
        for slug, title, text in boards.values_list("track__slug", "track__title", "rankings"):
            self.titles[slug] = title
            self.stored[slug] = msgspec.json.decode(text, type=Rankings)

    def rankings(self) -> Rankings:
        """One for each that all its tracks have."""
        names = set.intersection(*map(set, self.stored.values()))
        return {name: self._ranking(name) for name in sorted(names)}

    def resamples(self, board: str, entries: list[Entry]) -> Floats:
        """Of some entries that have all tracks."""
        outcomes = self._outcomes(board)
        return np.stack([outcomes[entry.owner].resamples for entry in entries])

    def _ranking(self, board: str) -> Ranking:
        tracks = {slug: rankings[board] for slug, rankings in self.stored.items()}
        by_owner: dict[Owner, dict[str, Entry]] = {}
        for slug, ranking in tracks.items():
            for entry in ranking.entries:
                by_owner.setdefault(entry.owner, {})[slug] = entry
        outcomes = self._outcomes(board)
        entries = [
            self._entry(own, outcomes.get(owner))
            for owner, own in by_owner.items()
            if owner in outcomes or owner.team
        ]
        sign = self.combination.metric.sign

        def order(entry: Entry) -> tuple[object, ...]:
            loss = np.inf if entry.score is None else -sign * entry.score
            return len(entry.missing), loss, entry.submitted_at, entry.name

        entries.sort(key=order)
        if outcomes:
            self._rank([entry for entry in entries if not entry.missing], outcomes)
        combined = Ranking(
            metrics=[self.combination.metric],
            targets=[],
            tracks=[
                structs.replace(ranking.metrics[0], name=slug, title=self.titles[slug])
                for slug, ranking in tracks.items()
            ],
            labels=max(ranking.labels for ranking in tracks.values()),
            basis=None,
            entries=entries,
            timeline=[],
        )
        if outcomes and any(ranking.own_scorer for ranking in tracks.values()):
            count_resamples(combined, np.stack([one.resamples for one in outcomes.values()]))
        return combined

    def _outcomes(self, board: str) -> dict[Owner, _Outcome]:
        """Of those who have all tracks."""
        tracks = {slug: rankings[board] for slug, rankings in self.stored.items()}
        entered = [{entry.owner for entry in ranking.entries} for ranking in tracks.values()]
        owners = list(set.intersection(*entered))
        if not owners:
            return {}
        by_track = {slug: self._terms(board, ranking, owners) for slug, ranking in tracks.items()}
        if self.combination.formula:
            named = {variable(slug): terms for slug, terms in by_track.items()}
            combined = Formula(self.combination.formula)(named)
        else:
            combined = sum(by_track.values(), np.zeros(1)) / len(by_track)
        return {
            owner: _Outcome(float(row[0]), row[1:])
            for owner, row in zip(owners, combined, strict=True)
        }

    def _terms(self, board: str, ranking: Ranking, owners: list[Owner]) -> Floats:
        """What one track adds: for each owner, its score or rank, then that in each resample."""
        scores = np.array([entry.score for entry in ranking.entries], dtype=float)
        terms = np.column_stack([scores, stored_resamples(self.phase, board, ranking.entries)])
        row_of = {entry.owner: row for row, entry in enumerate(ranking.entries)}
        own = terms[[row_of[owner] for owner in owners]]
        if self.combination.combine != "mean_rank":
            return own
        rivals = terms[[entry.competes for entry in ranking.entries]]
        if ranking.own_scorer:  # a resample that was never made must not count as a defeat
            own[:, 1 + ranking.resamples :] = np.nan
            rivals = np.where(np.isnan(rivals), rivals[:, :1], rivals)
        sign = ranking.metrics[0].sign
        return _ranks(sign * own, sign * rivals)

    def _entry(self, own: dict[str, Entry], outcome: _Outcome | None) -> Entry:
        score = interval = None
        if outcome and np.isfinite(outcome.value):
            score = rounded(outcome.value)
            if ends := percentile_interval(outcome.resamples):
                interval = rounded(ends[0]), rounded(ends[1])
        return structs.replace(
            max(own.values(), key=lambda entry: entry.submitted_at),
            score=score,
            interval=interval,
            metrics={self.combination.metric.name: score},
            targets={},
            tracks={slug: entry.score for slug, entry in own.items()},
            missing=[slug for slug in self.stored if slug not in own],
            organizer=any(entry.organizer for entry in own.values()),
            lacks_paper=any(entry.lacks_paper for entry in own.values()),
            submission=0,
            rank=None,
            rank_interval=None,
            beats_baseline=None,
            attempts=None,
            run=None,
            official=False,
        )

    def _rank(self, entries: list[Entry], outcomes: dict[Owner, _Outcome]) -> None:
        sign = self.combination.metric.sign
        values = sign * np.array([outcomes[entry.owner].value for entry in entries])
        resamples = sign * np.stack([outcomes[entry.owner].resamples for entry in entries])
        give_ranks(entries, values, resamples)
        runs = BaselineRun.objects.filter(
            track__challenge=self.phase.challenge_id, track__slug__in=self.stored, current=True
        )
        from_papers = set(runs.filter(from_paper=True).values_list("system", flat=True))
        named = set(runs.values_list("track__official_system", flat=True))
        # Only a system that all its tracks name is named here.
        mark_official(entries, named.pop() if len(named) == 1 else "", from_papers)
        # A baseline takes no rank from a team, so a test on ranks would favour the team.
        if self.combination.combine != "mean_rank":
            compare_with_official(entries, values, resamples)


def _ranks(merits: Floats, rivals: Floats) -> Floats:
    """Column by column, one more than the number of rivals that are better."""
    ranks = np.empty_like(merits)
    for column, losses in enumerate(np.sort(-rivals.T)):
        ranks[:, column] = 1 + np.searchsorted(losses, -merits[:, column])
    return np.where(np.isnan(merits), np.nan, ranks)

"""Work out one board: which entry counts for each team, the ranks, and how sure they are."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, NamedTuple

import msgspec
import numpy as np
from django.db.models import Count, Q, QuerySet

from affectboard_scoring.contract.arrays import Floats
from affectboard_scoring.contract.report import AnyFigure, Detail, Report
from affectboard_scoring.contract.rounding import rounded

from ..challenges.models import LabelVersion, Phase, Track
from ..challenges.stored import PRIVATE, PUBLIC
from ..challenges.visibility import FINAL, FROZEN
from ..papers.call import teams_without_paper
from ..participation.models import Attempt, Membership, Team
from ..submissions.models import Score, Status
from .entries import Entry, Ranking, Record
from .ranks import compare_with_official, count_resamples, give_ranks, mark_official

_IDS_AT_ONCE = 5_000


class Candidate(NamedTuple):
    submission: int
    team: int | None
    run: int | None
    at: datetime
    chosen: bool
    by_organizer: bool
    run_seconds: int | None
    value: float | None


class _ScoreRow(NamedTuple):
    pk: int  # the submission's
    value: float | None
    report: str
    resamples: bytes


def _scores_on(phase: Phase, track: Track, labels: LabelVersion, part: str) -> QuerySet[Score]:
    return Score.objects.filter(
        evaluation__labels=labels,
        evaluation__submission__phase=phase,
        evaluation__submission__track=track,
        part=part,
    )


def _score_rows(labels: int, board: str, submissions: list[int], *columns: str) -> Iterator[Any]:
    """Each starts with its submission's id."""
    scores = Score.objects.filter(
        evaluation__labels=labels, part=PRIVATE if board == FINAL else PUBLIC
    )
    for first in range(0, len(submissions), _IDS_AT_ONCE):
        some = scores.filter(evaluation__submission__in=submissions[first : first + _IDS_AT_ONCE])
        yield from some.values_list("evaluation__submission", *columns)


def _resamples_of(blobs: Iterable[bytes | memoryview]) -> Floats:
    return np.stack([np.frombuffer(blob, dtype="<f4") for blob in blobs])


def stored_resamples(phase: Phase, board: str, entries: list[Entry]) -> Floats:
    """A row for each of some entries of a track's board."""
    submissions = [entry.submission for entry in entries]
    blobs = dict(_score_rows(phase.labels_id, board, submissions, "resamples"))
    return _resamples_of(blobs[pk] for pk in submissions)


def stored_figures(phase: Phase, board: str, entry: Entry) -> list[AnyFigure]:
    """For organizers only."""
    [(_, text)] = _score_rows(phase.labels_id, board, [entry.submission], "figures")
    return msgspec.json.decode(text, type=list[AnyFigure])


class Description(NamedTuple):
    name: str
    method: str
    paper_url: str
    code_url: str


def descriptions(teams: QuerySet[Team]) -> dict[int, Description]:
    """By the team's id. Whole rows would take several times as long."""
    return {pk: Description(*rest) for pk, *rest in teams.values_list("pk", *Description._fields)}


def describe(entry: Entry, team: Description) -> None:
    entry.method = team.method
    entry.paper_url = team.paper_url
    entry.code_url = team.code_url


class Ranker:
    def __init__(self, phase: Phase, track: Track, labels: LabelVersion) -> None:
        self.phase, self.track, self.labels = phase, track, labels
        self.spec = labels.specs[track.slug]
        self.sign = self.spec.ranking.sign
        entered = phase.submissions.filter(track=track).values("team")
        self.teams = descriptions(Team.objects.filter(pk__in=entered, disqualified_at=None))
        self.runs = {
            run.pk: run for run in track.runs.filter(current=True).defer("record", "files")
        }
        fields = [
            f"evaluation__submission__{name}"
            for name in (
                "pk",
                "team",
                "run",
                "received_at",
                "chosen",
                "by_organizer",
                "run_seconds",
            )
        ]
        rows = _scores_on(phase, track, labels, PUBLIC).exclude(
            evaluation__submission__status=Status.FAILED
        )
        candidates = sorted(
            map(Candidate._make, rows.values_list(*fields, "value")),
            key=lambda c: (c.at, c.submission),
        )
        self.candidates = [c for c in candidates if c.team in self.teams or c.run in self.runs]
        with_organizer = Membership.objects.filter(
            challenge=phase.challenge_id, left_at=None, user__organized=phase.challenge_id
        )
        self.unranked = {c.team for c in candidates if c.by_organizer} | set(
            with_organizer.values_list("team", flat=True)
        )
        self.without_paper: set[int] = set()
        if phase.paper_rule == Phase.PaperRule.APPLIED:
            lacking = teams_without_paper(phase.challenge)
            self.without_paper = set(lacking.values_list("pk", flat=True))

    def _attempts(self, until: datetime | None) -> Counter[int]:
        """By team."""
        together = self.phase.cap_scope == Phase.CapScope.CHALLENGE
        spent = Attempt.objects.filter(
            Q() if together else Q(track=self.track),
            Q(spent_at__lte=until) if until else Q(),
            phase=self.phase,
            returned_at=None,
        )
        return Counter(dict(spent.values_list("team").annotate(Count("pk"))))

    def merit(self, value: float | None) -> float:
        """By the score as shown; higher is better."""
        return -np.inf if value is None else self.sign * rounded(value)

    def ranking(self, board: str) -> Ranking:
        freezes = self.phase.freezes if board == FROZEN else None
        candidates = [c for c in self.candidates if not (freezes and c.team and c.at > freezes)]
        counting = self._counting(candidates)
        found = _score_rows(self.labels.pk, board, list(counting), "value", "report", "resamples")
        rows = list(map(_ScoreRow._make, found))
        rows.sort(key=lambda row: (-self.merit(row.value), counting[row.pk].at, row.pk))
        reports = [Report.from_json(row.report) for row in rows]
        attempts = self._attempts(freezes)
        entries = [
            self._entry(counting[row.pk], report, attempts)
            for row, report in zip(rows, reports, strict=True)
        ]
        if rows:
            values = self.sign * np.array([row.value for row in rows], dtype=float)
            resamples = self.sign * _resamples_of(row.resamples for row in rows)
            from_papers = {run.system for run in self.runs.values() if run.from_paper}
            give_ranks(entries, values, resamples)
            mark_official(entries, self.track.official_system, from_papers)
            compare_with_official(entries, values, resamples)
        ranking = Ranking(
            metrics=self.spec.metrics,
            targets=self.spec.targets if self.spec.ranking.per_target else [],
            labels=self.labels.number,
            basis=reports[0].basis if reports else None,
            entries=entries,
            timeline=[] if board == FINAL else self._timeline(candidates),
        )
        if rows and self.spec.scorer:
            count_resamples(ranking, resamples)
        return ranking

    def _counting(self, candidates: list[Candidate]) -> dict[int, Candidate]:
        """One entry for each team and baseline.

        Only public scores are looked at, and the earlier wins a tie.
        """
        counts = self.phase.counts
        kept = dict[tuple[int | None, int | None], tuple[tuple[bool, float], Candidate]]()
        for candidate in candidates:
            claim = (
                candidate.chosen and counts == Phase.Counts.CHOSEN,
                self.merit(candidate.value),
            )
            owner = (candidate.team, candidate.run)
            held = kept.get(owner)
            if held is None or counts == Phase.Counts.LAST or claim > held[0]:
                kept[owner] = claim, candidate
        return {candidate.submission: candidate for _, candidate in kept.values()}

    def _entry(self, candidate: Candidate, report: Report, attempts: Counter[int]) -> Entry:
        shown = report.shown(Detail.BY_TARGET)
        entry = Entry(
            name="",
            submission=candidate.submission,
            submitted_at=candidate.at.isoformat(timespec="seconds"),
            score=shown.score,
            interval=shown.interval,
            metrics=shown.by_metric,
            targets=shown.by_target,
        )
        if candidate.team:
            team = self.teams[candidate.team]
            entry.name = team.name
            entry.team = candidate.team
            entry.attempts = attempts[candidate.team]
            entry.run_seconds = candidate.run_seconds if self.phase.shows_run_time else None
            entry.organizer = candidate.team in self.unranked
            entry.lacks_paper = candidate.team in self.without_paper
            describe(entry, team)
        elif candidate.run:
            run = self.runs[candidate.run]
            entry.name = run.title
            entry.run = run.pk
            entry.system = run.system
        return entry

    def _timeline(self, candidates: list[Candidate]) -> list[Record]:
        records = []
        best = -np.inf
        for _, team, _, at, *_, value in candidates:
            if (
                team
                and team not in self.unranked
                and team not in self.without_paper
                and value is not None
                and self.sign * value > best  # rounding is slow, and cannot lift it past `best`
                and self.merit(value) > best
            ):
                best = self.merit(value)
                name = self.teams[team].name
                at = at.replace(microsecond=0)
                records.append(Record(at=at, score=rounded(value), team=team, name=name))
        return records

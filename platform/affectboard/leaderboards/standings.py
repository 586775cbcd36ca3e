"""Work out one board: which entry counts for each team, the ranks, and how sure they are."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Count, Q, QuerySet

from affectboard_baselines.catalogue import SYSTEMS
from affectboard_scoring.contract.arrays import Floats
from affectboard_scoring.contract.rounding import PLACES, shown
from affectboard_scoring.metrics import METRICS
from affectboard_scoring.resampling.statistics import rank_bounds, significant_gains

from ..challenges.models import LabelVersion, Phase, Track
from ..challenges.stored import PRIVATE, PUBLIC
from ..challenges.visibility import FINAL, FROZEN, Detail
from ..participation.models import Attempt, Membership, Team
from ..submissions.models import Score, Status
from ..submissions.scores import shown_score

Entry = dict[str, Any]
Standings = dict[str, Any]
_IDS_AT_ONCE = 5_000


class Candidate(NamedTuple):
    submission: int
    team: int | None
    run: int | None
    at: datetime
    chosen: bool
    by_organizer: bool
    value: float | None


def scores_on(phase: Phase, track: Track, labels: LabelVersion, part: str) -> QuerySet[Score]:
    return Score.objects.filter(
        evaluation__labels=labels,
        evaluation__submission__phase=phase,
        evaluation__submission__track=track,
        part=part,
    )


def resamples_of(blobs: Iterable[bytes | memoryview]) -> Floats:
    return np.stack([np.frombuffer(blob, dtype="<f4") for blob in blobs])


def team_fields(team: Team) -> Entry:
    return {
        "name": team.name,
        "method": team.method,
        "paper_url": team.paper_url,
        "code_url": team.code_url,
    }


class Ranker:
    def __init__(self, phase: Phase, track: Track, labels: LabelVersion) -> None:
        self.phase, self.track, self.labels = phase, track, labels
        self.spec = labels.tracks[track.slug]
        self.sign = METRICS[self.spec["metrics"][0]].sign
        self.teams = {
            team.pk: team
            for team in Team.objects.filter(challenge=phase.challenge_id, disqualified_at=None)
        }
        self.runs = {run.pk: run for run in track.runs.filter(current=True).defer("files")}
        fields = [
            f"evaluation__submission__{name}"
            for name in ("pk", "team", "run", "received_at", "chosen", "by_organizer")
        ]
        rows = scores_on(phase, track, labels, PUBLIC).exclude(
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
        together = phase.cap_scope == Phase.CapScope.CHALLENGE
        spent = Attempt.objects.filter(
            Q() if together else Q(track=track), phase=phase, returned_at=None
        )
        self.attempts = Counter(dict(spent.values_list("team").annotate(Count("pk"))))

    def merit(self, value: float | None) -> float:
        """By the score as shown; higher is better."""
        return -np.inf if value is None else self.sign * round(value, PLACES)

    def standings(self, board: str) -> Standings:
        freezes = self.phase.freezes if board == FROZEN else None
        candidates = [c for c in self.candidates if not (freezes and c.team and c.at > freezes)]
        counting = self._counting(candidates)
        part = PRIVATE if board == FINAL else PUBLIC
        rows = []
        scores = Score.objects.filter(evaluation__labels=self.labels, part=part)
        for first in range(0, len(counting), _IDS_AT_ONCE):
            some = scores.filter(
                evaluation__submission__in=list(counting)[first : first + _IDS_AT_ONCE]
            )
            rows += list(some.values_list("evaluation__submission", "value", "result", "resamples"))
        rows.sort(key=lambda row: (-self.merit(row[1]), counting[row[0]].at, row[0]))
        entries = [self._entry(counting[pk], part, result) for pk, _, result, _ in rows]
        if rows:
            values = np.array([row[1] for row in rows], dtype=float)
            self._rank(
                entries, self.sign * values, self.sign * resamples_of(row[3] for row in rows)
            )
        sample = rows[0][2] if rows else {}
        return {
            "metrics": self.spec["metrics"],
            "targets": self.spec["targets"],
            "labels": self.labels.number,
            "sample": {name: sample.get(name) for name in ("items", "groups", "resampled")},
            "entries": entries,
            "timeline": [] if board == FINAL else self._timeline(candidates),
        }

    def _counting(self, candidates: list[Candidate]) -> dict[int, Candidate]:
        """One entry for each team and baseline. Only public scores are looked at, and the earlier wins a tie."""
        counts, kept = (
            self.phase.counts,
            dict[tuple[int | None, int | None], tuple[tuple[bool, float], Candidate]](),
        )
        for candidate in candidates:
            claim = (
                candidate.chosen and counts == Phase.Counts.CHOSEN,
                self.merit(candidate.value),
            )
            held = kept.get(owner := (candidate.team, candidate.run))
            if held is None or counts == Phase.Counts.LAST or claim > held[0]:
                kept[owner] = claim, candidate
        return {candidate.submission: candidate for _, candidate in kept.values()}

    def _entry(self, candidate: Candidate, part: str, result: dict[str, Any]) -> Entry:
        score = shown_score(part, result, self.spec["metrics"], Detail.BY_TARGET)
        entry: Entry = {
            "rank": None,
            "rank_interval": None,
            "score": score.score,
            "interval": score.interval,
            "metrics": score.metrics,
            "targets": score.targets,
            "beats_baseline": None,
            "official": False,
            "team": candidate.team,
            "run": candidate.run,
            "submission": candidate.submission,
            "submitted_at": candidate.at.isoformat(timespec="seconds"),
        }
        if candidate.team:
            own = {
                "system": None,
                "attempts": self.attempts[candidate.team],
                "organizer": candidate.team in self.unranked,
            }
            return entry | own | team_fields(self.teams[candidate.team])
        run = self.runs[candidate.run or 0]
        about = {"name": run.title, "method": "", "paper_url": "", "code_url": ""}
        return entry | about | {"system": run.system, "attempts": None, "organizer": False}

    def _rank(self, entries: list[Entry], values: Floats, resamples: Floats) -> None:
        scored = [place for place, entry in enumerate(entries) if entry["score"] is not None]
        ranked = [
            place for place in scored if entries[place]["team"] and not entries[place]["organizer"]
        ]
        first_with: dict[float, int] = {}
        for rank, (place, bounds) in enumerate(
            zip(ranked, rank_bounds(resamples[ranked]), strict=True), 1
        ):
            entry = entries[place]
            entry["rank"] = first_with.setdefault(entry["score"], rank)
            entry["rank_interval"] = entry["interval"] and [
                min(bounds[0], entry["rank"]),
                max(bounds[1], entry["rank"]),
            ]
        official = next(
            (p for p in scored if entries[p]["system"] and SYSTEMS[entries[p]["system"]].paper),
            None,
        )
        if official is None:
            return
        entries[official]["official"] = True
        gains = (values[ranked] - values[official]).astype(resamples.dtype)
        verdicts = significant_gains(gains, resamples[ranked] - resamples[official])
        for place, beats in zip(ranked, verdicts.tolist(), strict=True):
            entries[place]["beats_baseline"] = beats

    def _timeline(self, candidates: list[Candidate]) -> list[dict[str, Any]]:
        """Each time that a ranked team raised the best score."""
        records, best = [], -np.inf
        for candidate in candidates:
            if (
                candidate.team
                and candidate.team not in self.unranked
                and self.merit(candidate.value) > best
            ):
                best = self.merit(candidate.value)
                at = candidate.at.isoformat(timespec="seconds")
                records.append({"at": at, "score": shown(candidate.value), "team": candidate.team})
        return [record | {"name": self.teams[record["team"]].name} for record in records]  # type: ignore[index]

"""Read stored boards, as far as the viewer may."""

import json
import threading
from dataclasses import dataclass

from cachetools import LRUCache
from django.http import Http404

from affectboard_scoring.metrics import METRICS

from ..challenges.models import Phase, Track
from ..challenges.visibility import Detail, sight
from ..core.errors import Invalid
from ..participation.teams import name_key
from ..submissions.scores import one_number
from .models import Board
from .standings import Entry, Standings

_parsed: LRUCache[tuple[str, int, bool], tuple[int, dict[str, Standings]]] = LRUCache(maxsize=32)
_lock = threading.Lock()


@dataclass(frozen=True)
class Shown:
    """Shared between requests: treat it as read-only."""

    phase: Phase
    track: Track
    name: str
    standings: Standings

    @property
    def entries(self) -> list[Entry]:
        return self.standings["entries"]

    @property
    def metric(self) -> str:
        return self.standings["metrics"][0]

    @property
    def official(self) -> Entry | None:
        return next((entry for entry in self.entries if entry["official"]), None)

    def find(self, field: str, value: int | None) -> Entry | None:
        return (
            next((entry for entry in self.entries if entry[field] == value), None)
            if value
            else None
        )

    def column(self, sort: str) -> tuple[str, str]:
        """The group and name of the column that `sort` asks for; by default the ranking metric."""
        if sort.startswith("target:") and sort[7:] in self.standings["targets"]:
            return "targets", sort[7:]
        if sort and sort not in self.standings["metrics"]:
            by_target = ", or by target:NAME" if self.standings["targets"] else ""
            raise Invalid(f"Sort by {', '.join(self.standings['metrics'])}{by_target}.")
        return "metrics", sort or self.metric

    def listing(self, sort: str = "", search: str = "") -> list[Entry]:
        entries = self.entries
        if wanted := name_key(search):
            entries = [
                entry
                for entry in entries
                if wanted in name_key(f"{entry['name']}\0{entry['method'][:200]}")
            ]
        group, name = self.column(sort)
        if (group, name) == ("metrics", self.metric):
            return entries
        sign = METRICS[name if group == "metrics" else self.metric].sign
        return sorted(
            entries,
            key=lambda entry: (entry[group][name] is None, -sign * (entry[group][name] or 0)),
        )


def board_for(phase: Phase, track: Track, organizer: bool, name: str = "") -> Shown | None:
    """None if the phase shows this viewer no board."""
    seen = sight(phase, organizer)
    allowed, detailed = seen.boards, seen.counting_detail > Detail.ONE_NUMBER
    if not allowed:
        return None
    if name and name not in allowed:
        raise Http404
    boards = Board.objects.filter(phase=phase, track=track)
    if (found := boards.values_list("pk", "built").first()) is None:
        return None
    key = (phase.challenge.secret, found[0], detailed)
    with _lock:
        if key not in _parsed or _parsed[key][0] != found[1]:
            built, text = boards.values_list("built", "standings").get()
            _parsed[key] = built, _parse(text, detailed)
        standings = _parsed[key][1].get(name or allowed[0])
    return None if standings is None else Shown(phase, track, name or allowed[0], standings)


def _parse(text: str, detailed: bool) -> dict[str, Standings]:
    """Without `detailed`, the details are gone before anything can show them or sort by them."""
    boards: dict[str, Standings] = json.loads(text)
    if not detailed:
        for board in boards.values():
            metric = board["metrics"][0]
            board |= {"metrics": [metric], "targets": []}
            for entry in board["entries"]:
                entry |= one_number(metric, entry["score"], entry["interval"])
    return boards

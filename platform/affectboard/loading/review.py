"""How the boards would move if waiting labels took over."""

import threading
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field

from cachetools import LRUCache, cached

from ..challenges.combinations import Combination, combinations_in
from ..challenges.models import LabelVersion, Phase
from ..challenges.visibility import deciding_board_name
from ..leaderboards.analysis import deciding_board
from ..leaderboards.combiner import Combiner
from ..leaderboards.entries import Entry, Ranking
from ..leaderboards.ranker import Ranker
from ..leaderboards.reading import Subject

_MOST_LISTED = 200


@dataclass
class Moves:
    """Of the board that decides a track or a combination of tracks."""

    phase: Phase
    subject: Subject
    entries: int
    changes: int
    moved: list[tuple[Entry | None, Entry]]  # the first ones, as each stands now and as it would
    gains: list[str] = field(default_factory=list)  # tracks that join a combination at the switch

    @property
    def part(self) -> str:
        if self.phase.private_share:
            return f"the private part of the {self.phase.split} split, which decides the ranking"
        return f"the whole {self.phase.split} split"


@cached(
    LRUCache(maxsize=4),
    key=lambda labels: (labels.challenge.secret, labels.challenge.revision, labels.pk),
    lock=threading.Lock(),
)
def rank_moves(labels: LabelVersion) -> list[Moves]:
    """Once all is rescored. It is shared between requests until a board or a rule changes."""
    return list(_all_moves(labels))


def _all_moves(labels: LabelVersion) -> Iterator[Moves]:
    """Published phases keep their scores."""
    for phase in labels.challenge.phases.filter(published_at=None):
        name = deciding_board_name(phase)
        tracks = [track for track in phase.own_tracks() if track.slug in labels.tracks]
        after = {track.slug: Ranker(phase, track, labels).ranking(name) for track in tracks}
        for combination in combinations_in(phase):
            if after.keys() >= set(combination.tracks):
                moves = _moves(phase, combination, _combined(phase, combination, labels, after))
                moves.gains = _gains(combination, labels)
                yield moves
        yield from (_moves(phase, track, after[track.slug]) for track in tracks)


def _combined(
    phase: Phase, combination: Combination, labels: LabelVersion, tracks: dict[str, Ranking]
) -> Ranking:
    name = deciding_board_name(phase)
    switched = copy(phase)  # never saved; the combiner reads the resamples of its labels
    switched.final_labels = labels
    combiner = Combiner(switched, combination)
    combiner.stored = {slug: {name: tracks[slug]} for slug in combination.tracks}
    return combiner.rankings()[name]


def _gains(combination: Combination, labels: LabelVersion) -> list[str]:
    defined = labels.challenge.loaded.get("boards", [])
    later = [slug for one in defined if one["slug"] == combination.slug for slug in one["tracks"]]
    return [slug for slug in later if slug in labels.tracks and slug not in combination.tracks]


def _moves(phase: Phase, subject: Subject, after: Ranking) -> Moves:
    now = deciding_board(phase, subject)
    before = {entry.owner: entry for entry in (now.entries if now else [])}
    pairs = [(before.get(entry.owner), entry) for entry in after.entries]
    moved = [
        (old, new)
        for old, new in pairs
        if not old or (old.rank, old.score) != (new.rank, new.score)
    ]
    return Moves(phase, subject, len(pairs), len(moved), moved[:_MOST_LISTED])

"""Read what is stored, as far as its sources are released. Organizers see no more than that."""

from dataclasses import dataclass

import msgspec
from django.utils import timezone

from ..challenges.models import Challenge, DataFile
from ..challenges.releases import release_of
from ..runtime.errors import Missing
from .facts import FEWEST_IN_PUBLIC, Facts, Item, SplitCounts
from .models import Glance, TrackGlance

WITHHELD, NOT_RELEASED, UNKNOWN = "withheld", "not released", "unknown"
NO_TOTAL = "n/a"

Cell = str | int


@dataclass(frozen=True)
class Status:
    """Of a track that is not described yet."""

    stage: str = ""  # empty unless a process is at work
    error: str = ""


def status_of(labels_id: int) -> Status:
    glance = Glance.objects.filter(labels=labels_id).first()
    if glance is None:
        return Status()
    at_work = glance.due_at is not None and glance.due_at > timezone.now()
    return Status(glance.stage if at_work else "", glance.error)


def released_files(challenge: Challenge, labels_id: int) -> dict[str, DataFile]:
    phases = list(challenge.phases.all())
    files = DataFile.objects.filter(labels=labels_id)
    return {file.name: file for file in files if release_of(file, phases).released}


@dataclass(frozen=True)
class Described:
    pk: int
    facts: Facts
    released: set[str]  # the names of downloads

    @property
    def is_released(self) -> bool:
        """If not, nothing may be shown."""
        return self.facts.needs in self.released

    def counts(self, with_rare_values: bool) -> tuple[list[str], list[list[Cell]]]:
        """The header and the rows of the table by split."""
        facts, splits = self.facts, self.facts.splits
        rows = [self._row("Items", [split.items for split in splits])]
        if any(split.frames for split in splits):
            rows.append(self._row("Frames", [split.frames or 0 for split in splits]))
        seconds = [self._seconds(split) for split in splits]
        if any(isinstance(cell, int) for cell in seconds):
            title, *cells = self._row("Duration (h:mm:ss)", seconds)
            rows.append([title, *map(_clock, cells)])
        if facts.group:
            groups = [one.groups or (WITHHELD if one.withheld else UNKNOWN) for one in splits]
            rows.append(self._row(f"{facts.group} (distinct)", groups, adds_up=False))
        for attribute in facts.attributes:
            for value in attribute.values if with_rare_values else attribute.common_values:
                cells = [value.counts.get(split.name, WITHHELD) for split in splits]
                title = f"{attribute.name}: {value.name}"
                rows.append(self._row(title, cells, adds_up=not facts.group))
        return ["Count", *(split.name.capitalize() for split in splits), "Total"], rows

    def counts_note(self, with_rare_values: bool) -> str:
        if not self.facts.attributes:
            return ""
        unit = f"distinct values of {self.facts.group}" if self.facts.group else "items"
        note = f"An attribute counts {unit}."
        if not with_rare_values:
            note += f" Values with a count below {FEWEST_IN_PUBLIC} are not named."
        return note

    def _seconds(self, split: SplitCounts) -> Cell:
        if not self.released.issuperset(split.seconds_need):
            return NOT_RELEASED
        return UNKNOWN if split.seconds is None else round(split.seconds)

    def _row(self, title: str, cells: list[Cell], adds_up: bool = True) -> list[Cell]:
        """There is no total beside a hidden cell, which it would give away.

        Nor is there one of speakers, who may be in several splits.
        """
        shown = [
            cell if self.released.issuperset(split.needs) else NOT_RELEASED
            for split, cell in zip(self.facts.splits, cells, strict=True)
        ]
        known = [cell for cell in shown if isinstance(cell, int)]
        return [title, *shown, sum(known) if adds_up and known == shown else NO_TOTAL]


def _clock(seconds: Cell) -> str:
    if isinstance(seconds, str):
        return seconds
    return f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def described(challenge: Challenge, labels_id: int, track: str) -> Described | None:
    rows = TrackGlance.objects.filter(glance__labels=labels_id, slug=track)
    if found := rows.values_list("pk", "facts").first():
        facts = msgspec.json.decode(found[1], type=Facts)
        return Described(found[0], facts, set(released_files(challenge, labels_id)))
    return None


def find_item(challenge: Challenge, pk: int, number: int) -> tuple[str, Item]:
    """With its track's slug. `pk` names the very map, so an old tab never gets another item."""
    rows = TrackGlance.objects.filter(pk=pk, glance__labels=challenge.labels_id or 0)
    slug, text = rows.values_list("slug", "items").first() or ("", "[]")
    items = msgspec.json.decode(text, type=list[msgspec.Raw])
    if number >= len(items):
        raise Missing("That item is not on the map. If the data was corrected, reload the page.")
    return slug, msgspec.json.decode(items[number], type=Item)

"""Create or update a challenge from a bundle. A reload keeps what was edited in the console."""

from typing import Any, cast

import msgspec
from django.db import transaction

from affectboard_scoring.challenge.definition import PhaseDefinition
from affectboard_scoring.challenge.overview import columns_note, media_note
from affectboard_scoring.data.splits import Splits

from ..accounts.models import User
from ..challenges.changes import locked, log
from ..challenges.exposure import exposure
from ..challenges.models import Challenge, LabelVersion, Phase
from ..challenges.seals import seal_warnings
from ..participation.licences import draft_licence, publish_licence
from ..participation.models import Signature
from ..runtime.errors import Conflict
from .boards import adopt_boards
from .bundle import Bundle
from .labels import offer_labels
from .merging import Merger
from .papers import load_papers
from .phases import board_rules, delete_phase, rules_changed, save_phase
from .website import load_website

_CHALLENGE_FIELDS = ("title", "draft", "team_size", "licence_mode")


def load(
    bundle: Bundle,
    actor: User | None,
    overwrite: bool = False,
    preview: bool = False,
    must_be_new: bool = False,
) -> tuple[Challenge, list[str]]:
    """Returns the challenge, and in words what changed and what it exposes.

    A preview changes nothing.
    """
    if not preview:
        bundle.store()
    with transaction.atomic():
        challenge, new = Challenge.objects.get_or_create(slug=bundle.definition.slug)
        if must_be_new and not new:
            raise Conflict(f"The slug {challenge.slug} was taken a moment ago.")
        with locked(challenge):
            changes = _Load(challenge, bundle, actor, overwrite, new).run(preview)
        transaction.set_rollback(preview)
    return challenge, changes


class _Load:
    def __init__(
        self, challenge: Challenge, bundle: Bundle, actor: User | None, overwrite: bool, new: bool
    ) -> None:
        self.challenge = challenge
        self.bundle = bundle
        self.actor = actor
        self.overwrite = overwrite
        self.new = new
        self.definition = bundle.definition
        self.merger = Merger(overwrite)
        self.changes = self.merger.changes
        self.kept = self.merger.kept
        self.in_use = Signature.objects.filter(licence__challenge=challenge).exists()

    def run(self, preview: bool) -> list[str]:
        challenge = self.challenge
        rules = board_rules(challenge)
        values = self._challenge_values()
        if self.new:
            self.changes.append(f"New challenge: {self.definition.title}.")
            if self.actor:  # made in the console, so it starts as a draft
                challenge.organizers.add(self.actor)
        self.merger.merge(challenge, "Challenge", values, self.new)
        if self.new and self.actor:
            challenge.draft = True
        earlier_eula = challenge.loaded.get("eula")
        challenge.loaded["eula"] = self.bundle.eula
        if self.overwrite:
            challenge.loaded.pop("removed_phases", None)
        self._describe_tracks()
        self._describe_boards()
        challenge.save(update_fields=[*values, "loaded"])
        self._licence(earlier_eula)
        self._drop_phases()
        self.changes += offer_labels(self.actor, challenge, self.bundle, at_once=not self.in_use)
        self._tracks()
        adopt_boards(challenge)
        self._phases()
        if not challenge.phases.exists():
            raise Conflict(
                "No phase would be left: the folder's were removed in the console. "
                "Overwrite, or add one."
            )
        load_papers(self.actor, challenge, self.definition.papers, self.merger, self.new)
        rules_changed(challenge, rank=not preview and board_rules(challenge) != rules)
        broken_links = load_website(challenge, self.bundle, self.merger, self.new)
        if self.changes:
            log(challenge, self.actor, "loaded the folder", " ".join(self.changes))
        said = (self.changes or ["Nothing changed."]) + self.kept
        notes = [
            *self.bundle.scorer_notes,
            columns_note(self.bundle.unused_columns),
            media_note(self.bundle.missing_media),
            *seal_warnings(challenge),
            exposure(challenge, self.bundle.read),
        ]
        return [*said, *broken_links, *filter(None, notes)]

    def _challenge_values(self) -> dict[str, Any]:
        """Who may see the challenge, and how they get in, changes only if the folder asks."""
        values = {name: getattr(self.definition, name) for name in _CHALLENGE_FIELDS}
        values["description"] = self.bundle.description
        if values["licence_mode"] is None:
            del values["licence_mode"]
        if values["draft"] == self.challenge.loaded.get("draft"):
            del values["draft"]
        return values

    def _licence(self, before: str | None) -> None:
        challenge = self.challenge
        text = self.bundle.eula
        current = challenge.licences.exclude(published_at=None).first()
        drafts = challenge.licences.filter(published_at=None)
        if current and current.text == text:
            drafts.delete()
        elif current is None or (not self.in_use and (self.overwrite or current.text == before)):
            number = publish_licence(self.actor, challenge, text, sign_again=False).number
            self.changes.append(f"Licence version {number} is in force.")
        elif (text != before or self.overwrite) and not drafts.filter(text=text).exists():
            number = draft_licence(challenge, text).number
            self.changes.append(
                f"The changed licence waits as version {number}: publish it in the console."
            )

    def _describe_tracks(self) -> None:
        """A new track may have to wait for its labels, so what the folder says of it is kept."""
        self.challenge.loaded["tracks"] = {
            track.slug: {
                "title": track.title,
                "published": msgspec.to_builtins(track.published),
                "position": position,
            }
            for position, track in enumerate(self.definition.tracks)
        }

    def _describe_boards(self) -> None:
        boards = msgspec.to_builtins(self.definition.boards)
        if boards != self.challenge.loaded.get("boards", self.challenge.boards):
            slugs = ", ".join(board["slug"] for board in boards) or "none"
            self.changes.append(f"The folder's combined boards are now: {slugs}.")
        self.challenge.loaded["boards"] = boards

    def _tracks(self) -> None:
        described = self.challenge.loaded["tracks"]
        for track in self.challenge.tracks.filter(slug__in=list(described)):
            values = dict(described[track.slug])
            track.position = values.pop("position")
            self.merger.merge(track, f"Track {track.slug}", values, new=not track.loaded)
            track.save()

    def _drop_phases(self) -> None:
        """Those that came from the folder and have left it. Phases made in the console stay."""
        in_folder = [phase.slug for phase in self.definition.phases]
        for phase in self.challenge.phases.exclude(slug__in=in_folder):
            if phase.loaded:
                delete_phase(phase)
                self.changes.append(f"The phase {phase.slug} is removed.")

    def _needs_waiting_data(self, phase: PhaseDefinition) -> bool:
        """With nothing to submit to, it would still release the downloads of its split."""
        in_force = cast(LabelVersion, self.challenge.labels).specs
        own = [spec for slug, spec in in_force.items() if not phase.tracks or slug in phase.tracks]
        return not any(phase.split in spec.splits for spec in own)

    def _hands_out_later(self, split: str) -> bool:
        """The folder's rules may then be too lax for labels that are still withheld."""
        in_force = self.challenge.labels
        still_withheld = in_force is not None and in_force.withholds(split)
        return still_withheld and not Splits(self.definition.data).withholds(split)

    def _phases(self) -> None:
        for position, definition in enumerate(self.definition.phases):
            phase = self.challenge.phases.filter(slug=definition.slug).first()
            if phase and phase.published_at:
                continue
            if phase is None and definition.slug in self.challenge.loaded.get("removed_phases", []):
                continue
            if phase is None and self._needs_waiting_data(definition):
                self.kept.append(
                    f"The phase {definition.slug} is not added yet, since it needs the data "
                    "that waits. Switch to that data, then load the folder again."
                )
                continue
            if phase and self._hands_out_later(definition.split):
                self.kept.append(
                    f"The phase {definition.slug} keeps its rules while its labels are withheld. "
                    "Switch to the data that waits, then load the folder again."
                )
                continue
            if phase is None:
                phase = Phase(challenge=self.challenge, slug=definition.slug)
                self.changes.append(f"New phase: {definition.slug}.")
            values = msgspec.structs.asdict(definition)
            del values["slug"]
            self.merger.merge(phase, f"Phase {phase.slug}", values, new=phase.pk is None)
            phase.position = position
            try:
                save_phase(phase)
            except Conflict as conflict:
                raise Conflict(f"Phase {phase.slug}: {conflict} Nothing was changed.") from None

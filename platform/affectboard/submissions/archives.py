"""Take an archive apart by track, and hand each part to `intake`."""

import io
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import IO, NamedTuple, cast

from affectboard_scoring import Problem, Refusal
from affectboard_scoring.contract.problems import listed, refuse_if_any
from affectboard_scoring.scorer.archives import Sorted, packed, sort_archive
from affectboard_scoring.tables.members import Member, packing

from ..accounts.models import User
from ..challenges.access import current_phase, find_track, named_phase, phase_for
from ..challenges.models import Challenge, LabelVersion, Phase, Track
from ..challenges.seals import takes_files
from ..participation.ledger import Balance, Ledger
from ..runtime.errors import Denied, Invalid
from . import intake
from .answers import Answers
from .intake import Checked, Sent, Upload
from .models import Submission


@dataclass(frozen=True)
class Archive:
    """An `Upload` that names no track."""

    user: User
    challenge: Challenge
    file: IO[bytes]
    name: str
    size: int
    received_at: datetime
    phase: str = ""
    description: str = ""
    answers: Answers = field(default_factory=dict)

    @classmethod
    def of(cls, upload: Upload) -> "Archive":
        own = ("track", "early_copy")
        common = {name: value for name, value in vars(upload).items() if name not in own}
        return cls(challenge=upload.track.challenge, **common)

    def for_track(self, track: Track) -> Upload:
        common = {name: value for name, value in vars(self).items() if name != "challenge"}
        return Upload(track=track, **common)


class Unused(NamedTuple):
    name: str
    reason: str


@dataclass(frozen=True)
class Contents:
    ledger: Ledger
    phase: Phase
    by_track: dict[Track, list[Member]]  # of the phase's tracks
    unused: list[Unused]


@dataclass(frozen=True)
class Part:
    """What the check says of one track's files."""

    track: Track
    files: list[str]
    balance: Balance
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    repeat_of: Submission | None = None
    obstacle: str | None = None

    @property
    def cost(self) -> int:
        """In attempts. What costs none is a repeat, or cannot be submitted."""
        return 0 if self.problems or self.repeat_of or self.obstacle else 1


@dataclass(frozen=True)
class Review:
    phase: Phase
    parts: list[Part]
    unused: list[Unused]
    obstacle: str | None  # why the parts that can be submitted cannot all be


def look_into(archive: Archive) -> Contents:
    """Raises `Refusal` for an archive that is damaged, or holds nothing for the phase."""
    with intake.turn_of(archive.user):
        return _contents(archive)


def review(archive: Archive) -> Review:
    """Check each track's files for free."""
    with intake.turn_of(archive.user):
        contents = _contents(archive)
        parts = [_reviewed(archive, contents, track) for track in contents.by_track]
    obstacle = None
    if ready := [part.track for part in parts if part.cost]:
        try:
            intake.require_acceptable(contents.ledger, contents.phase, ready, archive.received_at)
        except Denied as denied:
            obstacle = str(denied)
    return Review(contents.phase, parts, contents.unused, obstacle)


def submit(archive: Archive, slugs: list[str] | None) -> list[Sent]:
    """To all of these tracks, or to none. With None, every table in the archive must be sent."""
    with intake.turn_of(archive.user):
        contents = _contents(archive)
        problems = []
        if slugs is None:
            tracks = list(contents.by_track)
            problems = _as_problems(contents.unused, "Or name the tracks to submit to.")
        else:
            tracks = _chosen(archive.challenge, contents, slugs)
        files: list[tuple[Upload, Checked]] = []
        for track in tracks:
            upload = _upload(archive, contents, track)
            try:
                files.append((upload, intake.check_in_turn(upload)))
            except Refusal as refusal:
                problems += [
                    replace(one, cause=f"{track.title}: {one.cause}") for one in refusal.problems
                ]
        refuse_if_any(problems)
        return intake.submit_together(files)


def other_tracks(upload: Upload, phase: Phase) -> list[Track]:
    """Those of the phase for which an archive that was sent to one track holds files."""
    others = [track for track in phase.own_tracks() if track != upload.track]
    upload.file.seek(0)
    if not others or not packing(upload.file.read(512)):
        return []
    try:
        with intake.turn_of(upload.user):
            found = _sorted(Archive.of(upload), phase)
    except Refusal:
        return []  # the track's own check has said why
    return [track for track in others if track.slug in found.by_track]


def _chosen(challenge: Challenge, contents: Contents, slugs: list[str]) -> list[Track]:
    if not slugs:
        raise Invalid("Choose at least one track.")
    chosen = {find_track(challenge, slug) for slug in set(slugs)}
    for track in chosen - set(contents.by_track):
        phase_for(track, contents.phase.slug)
        raise Invalid(f"The archive holds no file for “{track.title}”.")
    return [track for track in contents.by_track if track in chosen]


def _sorted(archive: Archive, phase: Phase) -> Sorted:
    """Among the tracks of other phases too, so that their files are not taken for this one's."""
    specs = cast(LabelVersion, archive.challenge.labels).specs
    manifests = {
        track.slug: intake.manifest_in_force(track, phase)
        for track in archive.challenge.tracks.all()
        if phase.split in specs[track.slug].splits
    }
    archive.file.seek(0)
    return sort_archive(manifests, archive.file, archive.name)


def _contents(archive: Archive) -> Contents:
    ledger = Ledger(intake.entitled_team(archive.user, archive.challenge))
    phases = list(archive.challenge.phases.all())
    if archive.phase:
        phase = named_phase(phases, archive.phase)
    else:
        phase = current_phase(phases, archive.received_at, ledger.extensions)
    found = _sorted(archive, phase)
    # Phases with different tracks may be open side by side.
    fitting = [one for one in phases if any(map(one.has, found.by_track))]
    if not archive.phase and fitting and phase not in fitting:
        phase = current_phase(fitting, archive.received_at, ledger.extensions)
        found = _sorted(archive, phase)

    tracks = {track.slug: track for track in archive.challenge.tracks.all()}
    unused = [Unused(name, _why_unused(slugs, phase)) for name, slugs in found.unused]
    by_track = {}
    for slug, files in found.by_track.items():
        if phase.has(slug):
            by_track[tracks[slug]] = files
        else:
            reason = f"It is for “{tracks[slug].title}”, which is not in the phase “{phase.title}”."
            unused += [Unused(file.name or archive.name, reason) for file in files]
    if not by_track:
        others = [one for one in phases if one.split != phase.split and takes_files(one)]
        if meant := [one for one in others if _serves(archive, one)]:
            other = current_phase(meant, archive.received_at, ledger.extensions)
            raise intake.OtherPhase(_as_problems(unused), other, ledger, archive.received_at)
        raise Refusal(*_as_problems(unused))
    return Contents(ledger, phase, by_track, unused)


def _serves(archive: Archive, phase: Phase) -> bool:
    try:
        return any(map(phase.has, _sorted(archive, phase).by_track))
    except Refusal:
        return False


def _why_unused(slugs: list[str], phase: Phase) -> str:
    if not slugs:
        return (
            f"It has no track's name, and no track's columns with ids of the {phase.split} split. "
            "Upload it on its track's own page to see what is wrong."
        )
    if len(slugs) == 1:
        return f"It could be for {slugs[0]}, but another file is more clearly that track's."
    return f"It could be for any of {listed(slugs, 10)}. Call it after its track."


def _as_problems(unused: list[Unused], advice: str = "") -> list[Problem]:
    return [
        Problem("unused_file", f"{listed([name])} is not used", f"{reason} {advice}".strip())
        for name, reason in unused[:20]
    ]


def _upload(archive: Archive, contents: Contents, track: Track) -> Upload:
    """The track's files, as if they had been uploaded on their own."""
    whole = replace(archive.for_track(track), phase=contents.phase.slug)
    files = contents.by_track[track]
    if not files[0].name:  # one table, and no archive
        return whole
    data = packed(files)
    name = f"{archive.name.rpartition('.')[0] or archive.name}-{track.slug}.zip"
    return replace(whole, file=io.BytesIO(data), name=name, size=len(data))


def _reviewed(archive: Archive, contents: Contents, track: Track) -> Part:
    names = [file.name or archive.name for file in contents.by_track[track]]
    part = Part(track, names, contents.ledger.balance(contents.phase, track, archive.received_at))
    upload = _upload(archive, contents, track)
    try:
        checked = intake.check_in_turn(upload)
    except Refusal as refusal:
        return replace(part, problems=refusal.problems)
    obstacle = intake.obstacle(checked, upload)
    return replace(part, warnings=checked.warnings, repeat_of=checked.repeat_of, obstacle=obstacle)

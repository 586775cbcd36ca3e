"""Check a prediction file for free, and record it against an attempt."""

import logging
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import IO, NamedTuple, cast

from affectboard_scoring import ChallengeError, Problem, Refusal
from affectboard_scoring.contract.arrays import Floats
from affectboard_scoring.data.manifest import Manifest
from affectboard_scoring.scorer.predictions import check_file
from affectboard_scoring.tables.unpack import too_large

from ..accounts.models import User
from ..challenges.access import current_phase, is_organizer, phase_for, phases_of
from ..challenges.changes import locked
from ..challenges.models import Challenge, LabelVersion, Phase, Track
from ..challenges.seals import require_files, takes_files
from ..challenges.stored import manifest_for_checks
from ..participation.ledger import Ledger
from ..participation.licences import require_admitted
from ..participation.models import Team
from ..participation.teams import require_qualified, require_team
from ..runtime import storage
from ..runtime.errors import CapReached, Denied, Unavailable
from ..runtime.rates import Rate
from ..runtime.text import clean_line
from . import handover
from .answers import Answers, completed, fields_in
from .early_copy import EarlyCopy, stored_meanwhile
from .evaluation import queue_evaluations
from .models import STANDING, Status, Submission
from .scorer_failures import require_few_failures

logger = logging.getLogger(__name__)
CHECKS = Rate("checked or submitted files", 120, "minute")
# More uploads at once would only share the same cores, and each holds its parsed file in memory.
_turn = threading.Semaphore(2)


@dataclass(frozen=True)
class Upload:
    user: User
    track: Track
    file: IO[bytes]
    name: str
    size: int
    received_at: datetime  # the end of the upload, which is what a deadline is held against
    phase: str = ""  # by default, the one that is open
    description: str = ""
    answers: Answers = field(default_factory=dict)
    early_copy: EarlyCopy | None = None


@dataclass(frozen=True)
class Checked:
    ledger: Ledger
    phase: Phase
    labels: LabelVersion
    fingerprint: str
    warnings: list[Problem]
    repeat_of: Submission | None
    values: Floats | None = None  # for `handover`


class OtherPhase(Refusal):
    """The file holds the items of another phase than the one that it was checked for."""

    def __init__(self, problems: list[Problem], phase: Phase, ledger: Ledger, at: datetime) -> None:
        self.open_phase: Phase | None = phase
        fix = (
            "To send it there, choose that phase on the page, "
            f"or add --phase {phase.slug} to the command (phase={phase.slug} in the API)."
        )
        try:
            ledger.require_open(phase, at)
        except Denied as denied:
            self.open_phase, fix = None, str(denied)
        cause = f"It seems to be meant for the phase “{phase.title}”"
        super().__init__(*problems, Problem("other_phase", cause, fix))


def entitled_team(user: User, challenge: Challenge) -> Team:
    require_admitted(user, challenge)
    team = require_team(user, challenge)
    require_qualified(team)
    return team


def earlier_sending(team: Team, track: Track, phase: Phase, fingerprint: str) -> Submission | None:
    same = team.submissions.filter(track=track, phase=phase, fingerprint=fingerprint)
    return same.exclude(status=Status.FAILED).order_by("pk").first()


def superseded(repeat: Submission) -> list[Problem]:
    """A repeat is no new entry, so it does not become the last one."""
    others = Submission.objects.filter(
        team=repeat.team_id, track=repeat.track_id, phase=repeat.phase_id
    )
    last = (
        others.filter(phase__counts=Phase.Counts.LAST, status__in=STANDING)
        .order_by("received_at")
        .last()
    )
    if last in (None, repeat):
        return []
    cause = f"The last entry counts in this phase, and that is still submission {last and last.pk}"
    fix = "To make these predictions count, change a value slightly and spend an attempt."
    if repeat.is_code:
        fix = "To make this code count, change the zip slightly and spend an attempt."
    return [Problem("not_last", cause, fix)]


@contextmanager
def turn_of(user: User) -> Iterator[None]:
    """Read one upload in here, however many tracks it is for."""
    with _turn:
        CHECKS.spend(user.pk)
        yield


def manifest_in_force(track: Track, phase: Phase) -> Manifest:
    """Every check of a file starts here, so a phase that takes none refuses it here."""
    require_files(phase)
    try:
        return manifest_for_checks(cast(LabelVersion, track.challenge.labels), track, phase)
    except OSError as error:
        raise Unavailable(
            "The site cannot read its files just now. Nothing was spent; try again."
        ) from error


def check(upload: Upload) -> Checked:
    """Raises `Refusal` for a faulty file. Nothing is stored or spent, and no label is read."""
    with turn_of(upload.user):
        return check_in_turn(upload)


def check_in_turn(upload: Upload) -> Checked:
    challenge = upload.track.challenge
    ledger = Ledger(entitled_team(upload.user, challenge))
    phase = phase_for(upload.track, upload.phase, upload.received_at, ledger.extensions)
    labels = cast(LabelVersion, challenge.labels)
    manifest = manifest_in_force(upload.track, phase)
    if upload.size > manifest.limits.size:
        raise too_large(manifest.limits.size)
    upload.file.seek(0)
    try:
        predictions = check_file(manifest, upload.file)
    except ChallengeError as error:
        raise Unavailable(f"The site cannot check this track just now. {error}") from error
    except Refusal as refusal:
        if not any(problem.code == "other_split" for problem in refusal.problems):
            raise
        meant = [one for one in phases_of(upload.track) if one.split != phase.split]
        meant = [one for one in meant if takes_files(one) and _has_items_of(upload, one)]
        if not meant:
            raise
        other = current_phase(meant, upload.received_at, ledger.extensions)
        if other.on_test_set and not (upload.phase or phase.on_test_set):
            # Test predictions while only validation is open: what their sender needs to hear is
            # that it is too late.
            return check_in_turn(replace(upload, phase=other.slug))
        raise OtherPhase(refusal.problems, other, ledger, upload.received_at) from None
    fingerprint = predictions.fingerprint
    repeat_of = earlier_sending(ledger.team, upload.track, phase, fingerprint)
    warnings = predictions.warnings + (superseded(repeat_of) if repeat_of else [])
    return Checked(
        ledger, phase, labels, fingerprint, warnings, repeat_of, handover.portable(predictions)
    )


def _has_items_of(upload: Upload, phase: Phase) -> bool:
    """And of no other split, whatever else may be wrong with it."""
    upload.file.seek(0)
    try:
        check_file(manifest_in_force(upload.track, phase), upload.file)
    except Refusal as refusal:
        return all(one.code not in ("other_split", "too_large") for one in refusal.problems)
    return True


def require_acceptable(ledger: Ledger, phase: Phase, tracks: list[Track], at: datetime) -> None:
    """The phase is open, and the team has an attempt for each of these tracks."""
    ledger.require_open(phase, at)
    shared_cap = phase.cap_scope == Phase.CapScope.CHALLENGE
    for track in tracks:
        require_few_failures(ledger.team, phase, track)
        try:
            ledger.require_attempt(phase, track, at)
        except CapReached as reached:
            if shared_cap or len(tracks) == 1:
                raise
            raise CapReached(f"{track.title}: {reached}") from None
    if shared_cap:
        balance = ledger.balance(phase, tracks[0], at)
        for left, when in ((balance.left, ""), (balance.left_today, " today")):
            if left is not None and left < len(tracks):
                raise CapReached(
                    f"These tracks cost {len(tracks)} attempts, and your team has {left} "
                    f"left{when} for all tracks together. Choose fewer tracks."
                )


def obstacle(checked: Checked, upload: Upload) -> str | None:
    """Why this valid file could not be submitted now."""
    try:
        require_acceptable(checked.ledger, checked.phase, [upload.track], upload.received_at)
    except Denied as denied:
        return None if checked.repeat_of else str(denied)
    return None


class Sent(NamedTuple):
    submission: Submission
    new: bool


def submit(upload: Upload) -> Sent:
    """A repeat gets the earlier submission, even at the cap or too late."""
    with (
        turn_of(upload.user),
        stored_meanwhile(_new_name(upload), upload.file, upload.size) as copy,
    ):
        return submit_together([(replace(upload, early_copy=copy), check_in_turn(upload))])[0]


def _new_name(upload: Upload) -> str:
    return f"submissions/{upload.track.challenge.slug}/{uuid.uuid4().hex}"


def submit_together(files: list[tuple[Upload, Checked]]) -> list[Sent]:
    """All or none of one sender's files, for different tracks of one phase."""
    first, checked = files[0]
    description = clean_line(first.description, "description", 500, required=False)
    sent = {one.track: Sent(its.repeat_of, False) for one, its in files if its.repeat_of}
    if new := [(one, its) for one, its in files if not its.repeat_of]:
        tracks = [one.track for one, _ in new]
        require_acceptable(checked.ledger, checked.phase, tracks, first.received_at)
        answers = completed(fields_in(checked.phase), first.answers, {})
        sent |= _record(_stored_drafts(new, description, answers))
    return [sent[one.track] for one, _ in files]


def file_name(name: str) -> str:
    return clean_line(name[-150:], "file's name", required=False) or "predictions.csv"


def _stored_drafts(
    files: list[tuple[Upload, Checked]], description: str, answers: Answers
) -> list[Submission]:
    """Unsaved submissions. Each file is safe before a record names it, and no lock waits for it."""
    drafts = [
        Submission(
            track=upload.track,
            phase=checked.phase,
            user=upload.user,
            checked_against=checked.labels,
            file_name=file_name(upload.name),
            description=description,
            answers=answers,
            size=upload.size,
            fingerprint=checked.fingerprint,
            warnings=[str(warning) for warning in checked.warnings],
            received_at=upload.received_at,
        )
        for upload, checked in files
    ]
    with _discarding_at_fault(drafts):
        for draft, (upload, checked) in zip(drafts, files, strict=True):
            early = upload.early_copy
            draft.stored = early.claim() if early else storage.put(_new_name(upload), upload.file)
            handover.leave(draft.stored, checked.values)
    return drafts


@contextmanager
def _discarding_at_fault(drafts: list[Submission]) -> Iterator[None]:
    try:
        yield
    except Exception:
        for draft in drafts:
            if draft.stored:
                storage.discard(draft.stored)
        raise


def _record(drafts: list[Submission]) -> dict[Track, Sent]:
    first = drafts[0]
    user, challenge = cast(User, first.user), first.track.challenge
    sent = {}
    # Files are discarded only before the commit: once that is sent, the records may exist even if
    # the reply is lost.
    with locked(challenge, shared=True), _discarding_at_fault(drafts):
        team = locked_team(entitled_team(user, challenge))
        for draft in drafts:
            draft.phase = phase_for(draft.track, draft.phase.slug)
            require_files(draft.phase)
            if earlier := earlier_sending(team, draft.track, draft.phase, draft.fingerprint):
                storage.discard(draft.stored)
                sent[draft.track] = Sent(earlier, False)
        new = [draft for draft in drafts if draft.track not in sent]
        ledger = Ledger(team)
        if new:
            require_acceptable(ledger, first.phase, [one.track for one in new], first.received_at)
        for draft in new:
            draft.team, draft.by_organizer = team, is_organizer(user, challenge)
            draft.save()
            ledger.spend(draft.phase, draft.track, draft.pk, draft.received_at)
            queue_evaluations(draft)
            sent[draft.track] = Sent(draft, True)
    for draft in new:
        logger.info(
            "Submission %s to %s/%s is recorded", draft.pk, challenge.slug, draft.track.slug
        )
    return sent


def locked_team(team: Team) -> Team:
    list(Team.objects.select_for_update(no_key=True).filter(pk=team.pk).values_list("pk"))
    return team

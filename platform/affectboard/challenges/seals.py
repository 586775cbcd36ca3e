"""Keep back the inputs of a split on which teams' code runs.

A seal outlasts its phase, so no edit or reload releases anything. Only `lift_seal` does.
"""

from affectboard_scoring.contract.problems import counted, listed

from ..accounts.models import User
from ..runtime.errors import Conflict
from .changes import locked, log
from .models import Challenge, DataFile, LabelVersion, Phase
from .releases import releases

_HOW_TO_LIFT = "release them in the console, under Code"


class TakesCode(Conflict):
    code = "takes_code"


def takes_files(phase: Phase) -> bool:
    return not phase.takes_code and phase.split not in phase.challenge.sealed_splits


def require_files(phase: Phase) -> None:
    if phase.takes_code:
        text = (
            f"The phase “{phase}” takes code, not prediction files. Send a zip with a program "
            "called run, which the site runs on the inputs."
        )
        others = filter(takes_files, phase.challenge.phases.all())
        if other := next((one for one in others if one.state() == "open"), None):
            text += f" A file can go to the phase “{other}” (--phase {other.slug})."
        raise TakesCode(text)
    if not takes_files(phase):
        raise Conflict(f"The organizers have not released the inputs of the phase “{phase}” yet.")


def seal_splits(challenge: Challenge) -> None:
    """After any change to its phases, under its lock."""
    phases = list(challenge.phases.all())
    of_code = [phase for phase in phases if phase.takes_code and phase.withholds_labels]
    sealed = {*challenge.sealed_splits, *(one.split for one in of_code if not one.published_at)}
    taking_code = {phase.split: phase for phase in of_code if phase.split in sealed}
    for phase in phases:
        if (other := taking_code.get(phase.split)) and not (phase.takes_code or phase.published_at):
            lift = f", or first {_HOW_TO_LIFT}" if other.published_at else ""
            raise Conflict(
                f"The phase {other.slug} takes code, so the {phase.split} inputs are not released, "
                f"but the phase {phase.slug} needs them. Let it take code too, or give it "
                f"another split{lift}. Nothing was changed."
            )
    if sealed != set(challenge.sealed_splits):
        challenge.sealed_splits = sorted(sealed)
        challenge.save(update_fields=["sealed_splits"])
    if sealed:
        for labels in challenge.label_versions.filter(state__in=LabelVersion.LIVE):
            _require_unshared(challenge, labels)


def _require_unshared(challenge: Challenge, labels: LabelVersion) -> None:
    """A download that holds sealed inputs is kept back, so participants must not need it."""
    sealed = challenge.sealed_splits
    entered = {phase.split for phase in challenge.phases.all() if takes_files(phase)}
    splits = {split for spec in labels.specs.values() for split in spec.splits}
    withheld = set(filter(labels.withholds, splits))
    for file in labels.files.filter(extra=False).exclude(shares_with=[]):
        held = set(filter(file.holds_inputs_of, withheld))
        needed = held & entered or not any(map(file.is_of, withheld))
        if needed and (split := next((one for one in sealed if one in held), None)):
            raise Conflict(
                f"The {split} inputs must be kept back for teams' code, but participants need "
                f"{file.name}, which holds some of them. First switch to data in which each item "
                "is in only one split, in all tracks. Once the folder has the phase that takes "
                "code, affectboard check names those items. Nothing was changed."
            )


def require_seals_kept(labels: LabelVersion) -> None:
    """The inputs of a split whose labels are handed out lie among the training data."""
    for split in labels.challenge.sealed_splits:
        if not labels.withholds(split):
            raise Conflict(
                f"The new data would hand out the {split} split, whose inputs are kept back for "
                f"teams' code. Keep it withheld, or first {_HOW_TO_LIFT}."
            )
    _require_unshared(labels.challenge, labels)


def why_sealed(challenge: Challenge, split: str) -> Phase | None:
    """A phase for whose sake the seal must stay."""
    unfinished = challenge.phases.filter(split=split, published_at=None)
    return unfinished.filter(takes=Phase.Takes.CODE).first()


def lift_seal(organizer: User, challenge: Challenge, split: str) -> None:
    """From then on, its inputs are released like those of any other split."""
    with locked(challenge):
        if split not in challenge.sealed_splits:
            raise Conflict("Those inputs are no longer kept back, so nothing was changed.")
        if phase := why_sealed(challenge, split):
            raise Conflict(f"The phase “{phase}” takes code on them. Publish its results first.")
        challenge.sealed_splits.remove(split)
        challenge.save(update_fields=["sealed_splits"])
        log(challenge, organizer, "released inputs", f"of the {split} split")


def seal_warnings(challenge: Challenge) -> list[str]:
    """For organizers, in sentences."""
    if not challenge.sealed_splits:
        return []
    found = []
    for split in challenge.sealed_splits:
        if people := people_who_have(challenge, split):
            found.append(
                f"The {split} inputs were handed out before: "
                f"{counted(people, 'participant has', 'participants have')} downloaded them. "
                "Taking code blinds nobody on this split, so consider a new test set."
            )
        unfinished = challenge.phases.filter(split=split, published_at=None)
        if phase := unfinished.filter(takes=Phase.Takes.FILES).first():
            found.append(
                f"The {split} inputs are still kept back, since a phase took code on them. "
                f"Nobody can enter “{phase}” until you {_HOW_TO_LIFT}."
            )
    if own := [one.file.name for one in releases(challenge) if one.sealed and one.file.extra]:
        found.append(
            f"Participants do not get {listed(own)}. A download of yours is kept back if it holds "
            "files of a split on which code runs, or waits for a phase on that split."
        )
    return found


def people_who_have(challenge: Challenge, split: str) -> int:
    """How many participants have downloaded inputs of that split."""
    files = DataFile.objects.filter(labels__challenge=challenge)
    digests = {file.sha256 for file in files if file.holds_inputs_of(split)}
    downloads = challenge.downloads.filter(sha256__in=digests)
    others = downloads.exclude(user__in=challenge.organizers.all())
    return others.order_by().values("user").distinct().count()

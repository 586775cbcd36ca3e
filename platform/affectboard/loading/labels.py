"""Corrected labels: a new version waits while all is rescored, and then takes over at once."""

from copy import copy

import msgspec
from django.db.models import Max, QuerySet

from ..accounts.models import User
from ..challenges.changes import locked, log, notify
from ..challenges.models import Challenge, LabelVersion
from ..challenges.seals import require_seals_kept
from ..participation.licences import signers
from ..programs.again import run_on_new_inputs
from ..runtime.errors import Conflict
from ..submissions.failures import fail
from ..submissions.models import STANDING, Evaluation, Status, Submission
from ..submissions.scores import mark_seen_scores
from .boards import adopt_boards
from .bundle import Bundle
from .differences import Edition, differences, only_rules_differ
from .phases import require_scoreable, rules_changed

State = LabelVersion.State


def waiting_labels(challenge: Challenge) -> LabelVersion | None:
    return challenge.label_versions.filter(state=State.WAITING).first()


def _rescored(challenge: Challenge) -> QuerySet[Submission]:
    """Published phases keep the labels that they were published with."""
    unpublished = Submission.objects.filter(phase__challenge=challenge, phase__published_at=None)
    return unpublished.filter(status__in=STANDING).exclude(stored="")


def offer_labels(
    actor: User | None, challenge: Challenge, bundle: Bundle, at_once: bool
) -> list[str]:
    """Under the challenge's lock. Returns what changed, in words."""
    changes = _offer(actor, challenge, bundle, at_once)
    labels = waiting_labels(challenge) or challenge.labels  # whichever has the bundle's data now
    if labels and bundle.kept:
        latest = labels.folders.first()
        if latest is None or latest.stored != bundle.kept.stored:
            kept = copy(bundle.kept)
            kept.labels = labels
            kept.save()
    return changes


def _offer(actor: User | None, challenge: Challenge, bundle: Bundle, at_once: bool) -> list[str]:
    waiting = waiting_labels(challenge)
    in_force = Edition.of(challenge.labels)
    offered = Edition(bundle.tracks, bundle.archives)
    changes = []
    if waiting:
        if not differences(Edition.of(waiting), offered):
            return []
        discard_labels(actor, waiting)
        changes.append(f"Labels {waiting.title}, which was waiting, is discarded.")
    if not (found := differences(in_force, offered)):
        return changes
    rules = only_rules_differ(in_force, offered)
    same_labels = bool(rules)
    highest = challenge.label_versions.aggregate(number=Max("number", default=0))["number"]
    labels = challenge.label_versions.create(
        number=challenge.labels.number if challenge.labels and same_labels else highest + 1,
        same_labels=same_labels,
        tracks=msgspec.to_builtins(bundle.tracks),
    )
    for archive in map(copy, bundle.archives):
        archive.labels = labels
        archive.save()
    _require_usable(labels)
    changes += found
    to_score = (
        _rescored(challenge)
        .filter(track__slug__in=list(labels.tracks))
        .values_list("pk", "track__slug")
    )
    own = {slug: bool(spec.scorer) for slug, spec in labels.specs.items()}
    Evaluation.objects.bulk_create(
        Evaluation(submission_id=pk, labels=labels, message_at=None, own_scorer=own[slug])
        for pk, slug in to_score
    )
    if at_once:
        _put_in_force(labels)
        news = f"The new {rules} are" if same_labels else f"Labels version {labels.number} is"
        return [*changes, f"{news} in force."]
    if same_labels:
        return [*changes, f"The new {rules} wait: review the ranks and switch in the console."]
    advice = "review it and switch in the console"
    return [*changes, f"The changed data waits as labels version {labels.number}: {advice}."]


def _require_usable(labels: LabelVersion) -> None:
    challenge = labels.challenge
    require_seals_kept(labels)
    for phase in challenge.phases.all():
        require_scoreable(phase, labels)
    published = challenge.phases.exclude(published_at=None).exists()
    for track in challenge.tracks.exclude(slug__in=list(labels.tracks)):
        if published or track.submissions.exclude(team=None).exists():
            raise Conflict(
                f"The track {track.slug} has entries or results, so it cannot be removed."
            )


def _put_in_force(labels: LabelVersion) -> None:
    challenge = labels.challenge
    for track in challenge.tracks.exclude(slug__in=list(labels.tracks)):
        track.runs.all().delete()
        track.delete()
    for slug in labels.tracks:
        _add_track(challenge, slug)
    for slug, described in challenge.loaded.get("tracks", {}).items():
        challenge.tracks.filter(slug=slug).update(position=described["position"])
    mark_seen_scores(challenge)
    challenge.label_versions.filter(state=State.IN_FORCE).update(state=State.REPLACED)
    challenge.label_versions.filter(pk=labels.pk).update(state=State.IN_FORCE)
    challenge.labels = labels
    challenge.save(update_fields=["labels"])
    for phase in challenge.phases.all():
        withheld = labels.withholds(phase.split)
        challenge.phases.filter(pk=phase.pk).update(withholds_labels=withheld)
    run_on_new_inputs(labels)
    for status in STANDING:
        _rescored(challenge).filter(evaluations__labels=labels, evaluations__status=status).update(
            status=status
        )
    failed = labels.evaluations.filter(status=Status.FAILED, submission__in=_rescored(challenge))
    fail(challenge, failed)


def _add_track(challenge: Challenge, slug: str) -> None:
    described = challenge.loaded.get("tracks", {}).get(slug, {})
    values = {"title": described.get("title", slug), "published": described.get("published", [])}
    position = challenge.tracks.count()
    challenge.tracks.get_or_create(
        slug=slug, defaults=values | {"loaded": values, "position": position}
    )


def unfinished(labels: LabelVersion) -> int:
    """Scored submissions that have no score by these labels yet."""
    return labels.evaluations.filter(status=Status.QUEUED, submission__status=Status.SCORED).count()


def switch_labels(organizer: User, labels: LabelVersion) -> None:
    challenge = labels.challenge
    with locked(challenge):
        if labels != waiting_labels(challenge):
            raise Conflict(f"Labels {labels.title} no longer waits.")
        if left := unfinished(labels):
            raise Conflict(f"{left} submissions are still being rescored. Switch in a moment.")
        _require_usable(labels)
        rules = only_rules_differ(Edition.of(challenge.labels), Edition.of(labels))
        _put_in_force(labels)
        adopt_boards(challenge)
        rules_changed(challenge)
        log(challenge, organizer, "switched the labels", f"to {labels.title}")
        if rules:
            subject = f"The {rules} have changed"
            text = f"The organizers have changed the {rules}, and all entries are rescored."
        else:
            subject = "The data was corrected"
            text = (
                "The organizers have corrected the data. Entries are rescored, "
                "and the downloads may have changed."
            )
        notify(challenge, signers(challenge), subject, text)


def discard_labels(actor: User | None, labels: LabelVersion) -> None:
    with locked(labels.challenge):
        waiting = LabelVersion.objects.filter(pk=labels.pk, state=State.WAITING)
        if not waiting.update(state=State.DISCARDED):
            raise Conflict(f"Labels {labels.title} no longer waits.")
        labels.evaluations.filter(status=Status.QUEUED).delete()
        log(labels.challenge, actor, "discarded labels", labels.title)

"""Licence versions, signatures, and whether a person is admitted."""

import html
import logging
import uuid
from dataclasses import dataclass

from django.core.files.uploadedfile import UploadedFile
from django.db.models import Max, QuerySet
from django.db.models.functions import Coalesce
from django.urls import reverse
from django.utils import timezone

from ..accounts.models import User
from ..challenges.access import Viewer, is_organizer
from ..challenges.changes import locked, log, notify
from ..challenges.models import Challenge
from ..runtime import storage
from ..runtime.appearance import clean_name, visible
from ..runtime.errors import Conflict, Denied, Invalid
from ..runtime.rates import Rate
from ..runtime.text import clean_line, utc_text
from .identity import same_person
from .mailboxes import mailbox_of
from .models import LicenceVersion, Signature

logger = logging.getLogger(__name__)
SIGNATURES = Rate("signatures", 20, "day")
_NOT_ADMITTED = {
    "unsigned": "Sign this challenge's licence first.",
    "outdated": "The licence has changed. Sign the new version first.",
    "pending": "Your signature waits for an organizer's approval.",
    "refused": "An organizer refused your signature. The licence page says why.",
    "revoked": "An organizer revoked your signature. The licence page says why.",
}
_NO_ORGANIZER = (
    "Your signature waits for approval, but this challenge has no organizer yet. "
    "Ask whoever runs the site to name one."
)


@dataclass(frozen=True)
class Admission:
    state: str  # "admitted", or a key of _NOT_ADMITTED
    signature: Signature | None = None

    @property
    def admitted(self) -> bool:
        return self.state == "admitted"

    @property
    def may_sign(self) -> bool:
        return self.state not in ("admitted", "pending")

    @property
    def obstacle(self) -> str:
        if self.state == "pending" and self.signature:
            organizers = self.signature.licence.challenge.organizers
            return _NOT_ADMITTED["pending"] if organizers.exists() else _NO_ORGANIZER
        return _NOT_ADMITTED.get(self.state, "")


def current_licence(challenge: Challenge) -> LicenceVersion:
    return challenge.licences.exclude(published_at=None).latest("number")


def oldest_valid_number(challenge: Challenge) -> int:
    breaking = challenge.licences.filter(sign_again=True)
    return breaking.aggregate(number=Max("number", default=0))["number"]


def newest_signatures(challenge: Challenge) -> QuerySet[Signature]:
    return Signature.objects.filter(licence__challenge=challenge, newest=True)


def _valid_signatures(challenge: Challenge) -> QuerySet[Signature]:
    return newest_signatures(challenge).filter(licence__number__gte=oldest_valid_number(challenge))


def admitted(challenge: Challenge) -> QuerySet[Signature]:
    return _valid_signatures(challenge).filter(status=Signature.Status.APPROVED)


def waiting(challenge: Challenge) -> QuerySet[Signature]:
    """Those that an approval would admit."""
    return _valid_signatures(challenge).filter(status=Signature.Status.PENDING)


def outdated(challenge: Challenge) -> QuerySet[Signature]:
    """Those whose signers must sign the new licence."""
    old = newest_signatures(challenge).filter(licence__number__lt=oldest_valid_number(challenge))
    return old.exclude(status__in=Signature.TURNED_AWAY)


def other_account(user: User, challenge: Challenge) -> User | None:
    """Another account under which this person has signed, and which still exists."""
    theirs = newest_signatures(challenge).filter(same_person(challenge, user)).exclude(user=user)
    signature = theirs.select_related("user").first()
    return signature.user if signature else None


def turned_away(user: User, challenge: Challenge) -> str:
    """The status, if the last word on this person, under any account, was to refuse or revoke."""
    last = (
        Signature.objects.filter(same_person(challenge, user), licence__challenge=challenge)
        .exclude(status=Signature.Status.PENDING)
        .order_by(Coalesce("decided_at", "signed_at"), "pk")
        .last()
    )
    return last.status if last and last.status in Signature.TURNED_AWAY else ""


def admission_of(viewer: Viewer, challenge: Challenge) -> Admission:
    if not isinstance(viewer, User):
        return Admission("unsigned")
    signature = newest_signatures(challenge).filter(user=viewer).select_related("licence").first()
    if signature is None:
        return Admission("unsigned")
    if signature.status in Signature.TURNED_AWAY:
        return Admission(signature.status, signature)
    if signature.licence.number < oldest_valid_number(challenge):
        return Admission("outdated", signature)
    return Admission(
        "admitted" if signature.status == Signature.Status.APPROVED else "pending", signature
    )


def require_admitted(viewer: Viewer, challenge: Challenge) -> None:
    if not (found := admission_of(viewer, challenge)).admitted:
        raise Denied(found.obstacle)


def sign(
    user: User,
    challenge: Challenge,
    version: int,
    name: str,
    affiliation: str,
    document: "UploadedFile[bytes] | None" = None,
) -> Signature:
    name = clean_name(name, "name")
    affiliation = clean_name(affiliation, "affiliation")
    if user.vouched_for not in ("", challenge.slug):
        raise Denied(
            "Your address was confirmed for another challenge only. "
            "Reset your password by mail to prove it."
        )
    SIGNATURES.spend(user.pk)
    with locked(challenge):
        licence = current_licence(challenge)
        before = admission_of(user, challenge)
        if version != licence.number:
            raise Conflict(
                f"The licence is now at version {licence.number}. Read that one, then sign."
            )
        if before.signature and not before.may_sign:
            return before.signature
        if not before.signature:
            _require_only_account(user, challenge)
        signature = Signature(name=name, affiliation=affiliation, method=Signature.Method.ONLINE)
        if challenge.licence_mode == Challenge.LicenceMode.COUNTERSIGNED:
            _attach(signature, challenge, document)
        # Signing again, even under a new account, must not undo an organizer's refusal.
        online = challenge.licence_mode == Challenge.LicenceMode.ONLINE
        at_once = online and not turned_away(user, challenge)
        signature.status = Signature.Status.APPROVED if at_once else Signature.Status.PENDING
        record_signature(signature, user, licence)
        log(challenge, user, "signed the licence", f"version {licence.number}, {signature.status}")
        if not at_once:
            _ask_for_approval(challenge, signature)
    return signature


def _require_only_account(user: User, challenge: Challenge) -> None:
    if (other := other_account(user, challenge)) is None:
        return
    # An address is named only to someone who has proved that they read its mail.
    reads_it = mailbox_of(other.email) == mailbox_of(user.email) and not user.vouched_for
    account = f"the account {other.email}" if reads_it else "another account"
    raise Conflict(
        f"One mailbox is one person, and yours has already signed here under {account}. "
        "Use that account, or delete it first; its spent attempts then follow you."
    )


def _ask_for_approval(challenge: Challenge, signature: Signature) -> None:
    organizers = list(challenge.organizers.all())
    if not organizers:
        logger.warning(
            "A signature waits, but %s has no organizer. Name one: load_challenge --organizer",
            challenge.slug,
        )
    text = f"{signature.name} ({signature.affiliation}) has signed the licence. Approve it here:"
    page = reverse("console_decide", args=[challenge.slug, signature.pk])
    notify(challenge, organizers, "A signature waits for approval", text, page)


def _attach(
    signature: Signature, challenge: Challenge, document: "UploadedFile[bytes] | None"
) -> None:
    if document is None or b"%PDF-" not in document.read(1024):
        raise Invalid("Attach the countersigned licence as a PDF file.")
    signature.method = Signature.Method.DOCUMENT
    signature.document_size = document.size or 0
    signature.document = storage.put(
        f"signatures/{challenge.slug}/{uuid.uuid4().hex}.pdf", document
    )


def record_signature(signature: Signature, user: User, licence: LicenceVersion) -> None:
    newest_signatures(licence.challenge).filter(user=user).update(newest=False)
    signature.user, signature.licence = user, licence
    signature.save()


def decide(organizer: User, signature: Signature, status: str, reason: str = "") -> None:
    """Approve, refuse or revoke."""
    challenge = signature.licence.challenge
    reason = clean_line(reason, "reason", 1000, required=status != Signature.Status.APPROVED)
    allowed_from: dict[str, tuple[str, ...]] = {
        Signature.Status.APPROVED: (
            Signature.Status.PENDING,
            Signature.Status.REFUSED,
            Signature.Status.REVOKED,
        ),
        Signature.Status.REFUSED: (Signature.Status.PENDING,),
        Signature.Status.REVOKED: (Signature.Status.APPROVED,),
    }
    with locked(challenge):
        signature.refresh_from_db()
        if not signature.newest or signature.status not in allowed_from.get(status, ()):
            raise Conflict(
                f"That signature is {signature.status if signature.newest else 'replaced'} by now."
            )
        _record_decision(organizer, challenge, signature, status, reason)


def approve_waiting(organizer: User, challenge: Challenge, pks: list[int]) -> list[Signature]:
    """Approve those that still wait, so that a colleague's refusal in the meantime stands."""
    with locked(challenge):
        signatures = list(waiting(challenge).filter(pk__in=pks).select_related("user", "licence"))
        for signature in signatures:
            _record_decision(organizer, challenge, signature, Signature.Status.APPROVED)
    return signatures


def _record_decision(
    organizer: User, challenge: Challenge, signature: Signature, status: str, reason: str = ""
) -> None:
    detail = f"version {signature.licence.number}, from {signature.status} to {status}. {reason}"
    signature.status = status
    signature.reason = reason
    signature.decided_at = timezone.now()
    signature.save()
    log(challenge, organizer, f"{status} a signature", detail.strip(), signature.user)
    text = f"An organizer has {status} your signature of the licence."
    if admission_of(signature.user, challenge).state == "outdated":
        text += f" {_NOT_ADMITTED['outdated']}"
    if reason:
        text += f"\n\nReason: {reason}"
    notify(challenge, [signature.user], f"Your signature was {status}", text)


def draft_licence(challenge: Challenge, text: str) -> LicenceVersion:
    """Make `text` the version that waits to be published. Call it under the challenge's lock."""
    if not any(character.isalnum() for character in visible(html.unescape(text))):
        raise Invalid("The licence is blank. Write the terms that participants sign.")
    challenge.licences.filter(published_at=None).delete()
    number = challenge.licences.aggregate(number=Max("number", default=0))["number"] + 1
    return challenge.licences.create(number=number, text=text)


def publish_licence(
    organizer: User | None, challenge: Challenge, text: str, sign_again: bool
) -> LicenceVersion:
    text = text.replace("\r\n", "\n")
    with locked(challenge):
        before = challenge.licences.exclude(published_at=None).first()
        licence = draft_licence(challenge, text)
        licence.published_at = timezone.now()
        licence.sign_again = sign_again
        licence.save()
        remark = f" in place of version {before.number}" if before else ""
        if sign_again:
            remark += ", to be signed again"
        log(challenge, organizer, "published a licence", f"version {licence.number}{remark}")
        if sign_again:
            notice = (
                "The licence has changed. Sign the new version to keep downloading and submitting."
            )
            notify(challenge, signers(challenge), "Please sign the new licence", notice)
    return licence


def signers(challenge: Challenge) -> QuerySet[User]:
    """Everyone who is admitted or waits to be."""
    valid = newest_signatures(challenge).filter(
        status__in=[Signature.Status.APPROVED, Signature.Status.PENDING]
    )
    return User.objects.filter(signatures__in=valid, is_active=True)


def signed_copy(signature: Signature) -> str:
    licence = signature.licence
    return (
        f"{licence.challenge.title}: licence, version {licence.number}\n\n"
        f"Name: {signature.name}\nAffiliation: {signature.affiliation or 'not given'}\n"
        f"Signed: {utc_text(signature.signed_at)} ({signature.get_method_display()})\n"
        f"Status: {signature.status}\n\n{'-' * 72}\n\n{licence.text}"
    )


def require_data_access(viewer: Viewer, challenge: Challenge) -> None:
    if not is_organizer(viewer, challenge):
        require_admitted(viewer, challenge)

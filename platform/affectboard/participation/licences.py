"""Licence versions, signatures, and whether a person is admitted."""

import uuid
from dataclasses import dataclass

from django.core.files.uploadedfile import UploadedFile
from django.db.models import Max, QuerySet
from django.urls import reverse
from django.utils import timezone

from ..accounts.models import User
from ..challenges.access import Viewer
from ..challenges.changes import locked, log, notify
from ..challenges.models import Challenge
from ..core import storage
from ..core.errors import Conflict, Denied, Invalid
from ..core.rates import Rate
from ..core.text import clean_line, utc_text
from .identity import address_digest, same_person
from .models import LicenceVersion, Signature

SIGNATURES = Rate("signatures", 20, "day")
_NOT_ADMITTED = {
    "unsigned": "Sign this challenge's licence first.",
    "outdated": "The licence has changed. Sign the new version first.",
    "pending": "Your signature waits for an organizer's approval.",
    "refused": "An organizer refused your signature. The licence page says why.",
    "revoked": "An organizer revoked your signature. The licence page says why.",
}


@dataclass(frozen=True)
class Standing:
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
        return _NOT_ADMITTED.get(self.state, "")


def current_licence(challenge: Challenge) -> LicenceVersion:
    return challenge.licences.exclude(published_at=None).latest("number")


def oldest_valid_number(challenge: Challenge) -> int:
    return challenge.licences.filter(sign_again=True).aggregate(number=Max("number", default=0))[
        "number"
    ]


def newest_signatures(challenge: Challenge) -> QuerySet[Signature]:
    return Signature.objects.filter(licence__challenge=challenge, newest=True)


def standing(viewer: Viewer, challenge: Challenge) -> Standing:
    if not isinstance(viewer, User):
        return Standing("unsigned")
    signature = newest_signatures(challenge).filter(user=viewer).select_related("licence").first()
    if signature is None:
        return Standing("unsigned")
    if signature.status in (Signature.Status.REFUSED, Signature.Status.REVOKED):
        return Standing(signature.status, signature)
    if signature.licence.number < oldest_valid_number(challenge):
        return Standing("outdated", signature)
    return Standing(
        "admitted" if signature.status == Signature.Status.APPROVED else "pending", signature
    )


def require_admitted(viewer: Viewer, challenge: Challenge) -> None:
    if not (found := standing(viewer, challenge)).admitted:
        raise Denied(found.obstacle)


def sign(
    user: User,
    challenge: Challenge,
    version: int,
    name: str,
    affiliation: str,
    document: "UploadedFile[bytes] | None" = None,
) -> Signature:
    name, affiliation = clean_line(name, "name"), clean_line(affiliation, "affiliation")
    if user.vouched_for not in ("", challenge.slug):
        raise Denied(
            "Your address was confirmed for another challenge only. Reset your password by mail to prove it."
        )
    SIGNATURES.spend(user.pk)
    with locked(challenge):
        licence, before = current_licence(challenge), standing(user, challenge)
        if version != licence.number:
            raise Conflict(
                f"The licence is now at version {licence.number}. Read that one, then sign."
            )
        if before.signature and not before.may_sign:
            return before.signature
        signature = Signature(name=name, affiliation=affiliation, method=Signature.Method.ONLINE)
        if challenge.licence_mode == Challenge.LicenceMode.COUNTERSIGNED:
            _attach(signature, challenge, document)
        # Signing again, even under a new account, must not undo an organizer's refusal.
        last = Signature.objects.filter(
            same_person(challenge, user), licence__challenge=challenge
        ).first()
        unhindered = last is None or last.status == Signature.Status.APPROVED
        at_once = challenge.licence_mode == Challenge.LicenceMode.ONLINE and unhindered
        signature.status = Signature.Status.APPROVED if at_once else Signature.Status.PENDING
        record_signature(signature, user, licence)
        log(challenge, user, "signed the licence", f"version {licence.number}")
        if not at_once:
            text = f"{name} ({affiliation}) has signed the licence and waits for your decision."
            review = reverse("console_people", args=[challenge.slug])
            notify(
                challenge,
                challenge.organizers.all(),
                "A signature waits for approval",
                text,
                review,
            )
    return signature


def _attach(
    signature: Signature, challenge: Challenge, document: "UploadedFile[bytes] | None"
) -> None:
    if document is None or b"%PDF-" not in document.read(1024):
        raise Invalid("Attach the countersigned licence as a PDF file.")
    signature.method, signature.document_size = Signature.Method.DOCUMENT, document.size or 0
    signature.document = storage.put(
        f"signatures/{challenge.slug}/{uuid.uuid4().hex}.pdf", document
    )


def record_signature(signature: Signature, user: User, licence: LicenceVersion) -> None:
    newest_signatures(licence.challenge).filter(user=user).update(newest=False)
    signature.user, signature.licence = user, licence
    signature.address_digest = address_digest(licence.challenge, user)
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
        signature.status, signature.reason, signature.decided_at = status, reason, timezone.now()
        signature.save()
        log(challenge, organizer, f"{status} a signature", reason, signature.user)
        text = (
            f"An organizer has {status} your signature of the licence."
            + f"\n\nReason: {reason}" * bool(reason)
        )
        notify(challenge, [signature.user], f"Your signature was {status}", text)


def draft_licence(challenge: Challenge, text: str) -> LicenceVersion:
    """Make `text` the version that waits to be published. Call it under the challenge's lock."""
    challenge.licences.filter(published_at=None).delete()
    number = challenge.licences.aggregate(number=Max("number", default=0))["number"] + 1
    return challenge.licences.create(number=number, text=text)


def publish_licence(
    organizer: User | None, challenge: Challenge, text: str, sign_again: bool
) -> LicenceVersion:
    text = text.replace("\r\n", "\n")
    with locked(challenge):
        licence = draft_licence(challenge, text)
        licence.published_at, licence.sign_again = timezone.now(), sign_again
        licence.save()
        log(
            challenge,
            organizer,
            "published a licence",
            f"version {licence.number}{', to be signed again' * sign_again}",
        )
        if sign_again:
            notice = (
                "The licence has changed. Sign the new version to keep downloading and submitting."
            )
            notify(challenge, signers(challenge), "Please sign the new licence", notice)
    return licence


def signers(challenge: Challenge) -> QuerySet[User]:
    """Everyone who is admitted or waits to be."""
    standing_ones = newest_signatures(challenge).filter(
        status__in=[Signature.Status.APPROVED, Signature.Status.PENDING]
    )
    return User.objects.filter(signatures__in=standing_ones, is_active=True)


def signed_copy(signature: Signature) -> str:
    licence = signature.licence
    return (
        f"{licence.challenge.title}: licence, version {licence.number}\n\n"
        f"Name: {signature.name}\nAffiliation: {signature.affiliation or 'not given'}\n"
        f"Signed: {utc_text(signature.signed_at)} ({signature.get_method_display()})\n"
        f"Status: {signature.status}\n\n{'-' * 72}\n\n{licence.text}"
    )

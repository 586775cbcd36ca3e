"""What an organizer should know of a signer before approving."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ..challenges.models import Challenge
from .identity import mailboxes_in
from .models import Signature

# Accented letters that Unicode does not take apart.
_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "\u0131": "i", "æ": "ae", "œ": "oe"}
)
_MOST_NAMED = 3


@dataclass(frozen=True)
class Reviewed:
    signature: Signature
    marks: list[str]


class _Signed(NamedTuple):
    pk: int
    user: int
    name: str
    status: str
    email: str
    active: bool

    def __str__(self) -> str:
        who = self.email if self.active else "a deleted account"
        return f"{who} ({self.status})"


def name_keys(name: str) -> set[str]:
    """Names that share a key are alike but for case, accents, spacing or the order of words."""
    letters = unicodedata.normalize("NFKD", name).casefold().translate(_PLAIN)
    words = "".join(
        letter if unicodedata.category(letter)[0] in "LMN" else " "
        for letter in letters
        if not unicodedata.combining(letter)
    ).split()
    orders = [words[first:] + words[:first] for first in range(len(words))]
    return {"".join(order) or name for order in [*orders, sorted(words)]}


def _naming(what: str, others: Iterable[_Signed]) -> list[str]:
    newest_by_account = {one.user: one for one in sorted(others)}
    named = [str(one) for one in newest_by_account.values()]
    if len(named) > _MOST_NAMED:
        named[_MOST_NAMED:] = [f"{len(named) - _MOST_NAMED:,} more"]
    return [f"{what} as {', '.join(named)}"] if named else []


def review(challenge: Challenge, signatures: Iterable[Signature]) -> list[Reviewed]:
    """The signatures with their marks, in two more queries however many there are."""
    signatures = list(signatures)
    if not signatures:
        return []
    everyone = Signature.objects.filter(licence__challenge=challenge)
    digests: dict[int, set[str]] = defaultdict(set)
    mailboxes = mailboxes_in(challenge).filter(user__in=everyone.values("user"))
    for user, digest in mailboxes.values_list("user", "digest"):
        digests[user].add(digest)
    by_name: dict[str, set[_Signed]] = defaultdict(set)
    by_mailbox: dict[str, set[_Signed]] = defaultdict(set)
    columns = ("pk", "user", "name", "status", "user__email", "user__is_active")
    for row in everyone.values_list(*columns):
        signed = _Signed._make(row)
        for key in name_keys(signed.name):
            by_name[key].add(signed)
        for digest in digests[signed.user]:
            by_mailbox[digest].add(signed)

    def marks(signature: Signature) -> list[str]:
        own = {one for digest in digests[signature.user_id] for one in by_mailbox[digest]}
        namesakes = {one for key in name_keys(signature.name) for one in by_name[key]}
        earlier = {one.status for one in own if one.pk != signature.pk}
        return [
            *(f"Was {status} before" for status in Signature.TURNED_AWAY if status in earlier),
            *_naming("Same mailbox", (one for one in own if one.user != signature.user_id)),
            *_naming("Same name", (n for n in namesakes - own if n.user != signature.user_id)),
        ]

    return [Reviewed(signature, marks(signature)) for signature in signatures]

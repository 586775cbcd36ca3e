"""What an organizer should know of a signer before approving."""

import re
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
_ASCII_WORD = re.compile(r"[a-z0-9]+")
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


def _words(name: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", name).casefold()
    if letters.isascii():
        return _ASCII_WORD.findall(letters)
    return "".join(
        letter if unicodedata.category(letter)[0] in "LMN" else " "
        for letter in letters.translate(_PLAIN)
        if not unicodedata.combining(letter)
    ).split()


def _letters(name: str) -> str:
    """Names that share a key have the same ones, which are quicker to find."""
    return "".join(sorted("".join(_words(name))))


def name_keys(name: str) -> set[str]:
    """Names that share a key are alike but for case, accents, spacing or the order of words."""
    words = _words(name)
    orders = [words[first:] + words[:first] for first in range(len(words))]
    return {"".join(order) or name for order in [*orders, sorted(words)]}


def _naming(what: str, others: Iterable[_Signed]) -> list[str]:
    newest_by_account = {one.user: one for one in sorted(others)}
    named = [str(one) for one in newest_by_account.values()]
    if len(named) > _MOST_NAMED:
        named[_MOST_NAMED:] = [f"{len(named) - _MOST_NAMED:,} more"]
    return [f"{what} as {', '.join(named)}"] if named else []


def review(challenge: Challenge, signatures: Iterable[Signature]) -> list[Reviewed]:
    """The signatures with their marks, in three more queries however many there are."""
    signatures = list(signatures)
    if not signatures:
        return []
    everyone = Signature.objects.filter(licence__challenge=challenge)
    digests: dict[int, set[str]] = defaultdict(set)
    shown = mailboxes_in(challenge).filter(user__in=[one.user_id for one in signatures])
    mailboxes = mailboxes_in(challenge).filter(digest__in=shown.values("digest"))
    for user, digest in mailboxes.values_list("user", "digest"):
        digests[user].add(digest)
    by_name: dict[str, set[_Signed]] = defaultdict(set)
    by_mailbox: dict[str, set[_Signed]] = defaultdict(set)
    columns = ("pk", "user", "name", "status", "user__email", "user__is_active")
    letters = {_letters(one.name) for one in signatures}
    related = [
        pk
        for pk, user, name in everyone.order_by().values_list("pk", "user", "name")
        if user in digests or _letters(name) in letters
    ]
    for row in Signature.objects.filter(pk__in=related).values_list(*columns):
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

"""Digests by which the spellings of one mailbox are recognised. They are stored: keep them."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress

from django.utils.encoding import punycode


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _untagged(address: str) -> str:
    name, _, domain = address.lower().rpartition("@")
    name = name.strip('"').replace("\\", "")
    with suppress(UnicodeError):  # no mail reaches such a domain
        domain = punycode(domain)
    return f"{name.partition('+')[0] or name}@{domain}"


def mailbox_of(address: str) -> str:
    """The address without what makes no difference to where its mail arrives."""
    name, _, domain = _untagged(address).rpartition("@")
    if domain in ("gmail.com", "googlemail.com"):
        return f"{name.replace('.', '')}@gmail.com"
    return f"{name}@{domain}"


def mailbox_digest(address: str) -> str:
    return _digest(f"mailbox/{mailbox_of(address)}")


def spelling_digests(address: str, challenge_secrets: Iterable[str]) -> set[str]:
    """What release 0.1.0 may have stored: a digest of the address as spelled, in each challenge."""
    spellings = {address.lower(), _untagged(address), mailbox_of(address)}
    return {_digest(f"{secret}/{one}") for secret in challenge_secrets for one in spellings}

"""Recognise a person in a challenge, even if they deleted their account and signed up again."""

import hashlib

from django.db.models import Q

from ..accounts.models import User
from ..challenges.models import Challenge


def address_digest(challenge: Challenge, user: User) -> str:
    return hashlib.sha256(f"{challenge.secret}/{user.email.lower()}".encode()).hexdigest()


def same_person(challenge: Challenge, user: User) -> Q:
    """For signatures and memberships."""
    return Q(user=user) | Q(address_digest=address_digest(challenge, user))

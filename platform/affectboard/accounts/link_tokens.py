"""The token in a link that sets a password."""

from collections.abc import Mapping
from typing import Any

from allauth.account.models import EmailAddress
from django.contrib.auth.tokens import PasswordResetTokenGenerator


class LinkTokens(PasswordResetTokenGenerator):
    """Like allauth's, a token ends when any of the account's addresses changes.

    allauth's takes two queries for each. This can be told the addresses, by the account's id.
    """

    def __init__(self, addresses: Mapping[int, list[str]] | None = None) -> None:
        super().__init__()
        self._addresses = addresses

    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        if self._addresses is None:
            addresses = EmailAddress.objects.filter(user=user).values_list("email", flat=True)
        else:
            addresses = self._addresses[user.pk]
        all_of_them = "|".join(sorted({user.email, *addresses}))
        return super()._make_hash_value(user, timestamp) + all_of_them

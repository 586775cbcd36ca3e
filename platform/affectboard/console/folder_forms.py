"""The forms that take a zipped challenge folder."""

from typing import Any

from django import forms

from ..accounts.models import User
from ..challenges.access import is_organizer
from ..challenges.models import Challenge
from ..runtime.errors import Denied
from ..runtime.sizes import CHALLENGE_ZIP_MB
from ..transfers.purposes import About, Purpose
from ..web.signed_in import SignedInRequest
from ..web.transfer_fields import TransferField


def require_staff(user: User) -> None:
    if not user.is_staff:
        raise Denied(
            "Only staff create challenges. "
            "The site's operator names them, with the command add_staff."
        )


def _may_send(user: User, challenge: Challenge | None, about: About, size: int) -> None:
    if challenge is None:
        require_staff(user)
    elif not is_organizer(user, challenge):
        raise Denied("Only its organizers send a challenge's folder.")


FOLDER = Purpose("folder", _may_send, CHALLENGE_ZIP_MB, passing=True)


class FolderForm(forms.Form):
    """For a new challenge if `challenge` is None."""

    def __init__(self, *sent: Any, request: SignedInRequest, challenge: Challenge | None) -> None:
        super().__init__(*sent)
        self.fields["file"] = TransferField(
            request,
            FOLDER,
            challenge,
            accept=".zip",
            label="The challenge folder, zipped",
            help_text=f"With challenge.toml and the test labels; up to {CHALLENGE_ZIP_MB:,} MB.",
        )
        if challenge:
            self.fields["overwrite"] = forms.BooleanField(
                required=False, label="Replace what was edited in the console"
            )

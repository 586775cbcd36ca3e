"""A form's field for a large file, which the page's script sends in parts before the form."""

import json
from collections.abc import Mapping
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.urls import reverse

from ..challenges.models import Challenge
from ..runtime.errors import Denied
from ..transfers import receiving
from ..transfers.models import Transfer
from ..transfers.purposes import About, Purpose
from .forms import received_at
from .signed_in import SignedInRequest


class TransferInput(forms.FileInput):
    template_name = "parts/transfer.html"

    def __init__(self, attrs: dict[str, str], address: str, begin: dict[str, Any]) -> None:
        super().__init__(attrs)
        self.address, self.begin = address, json.dumps(begin)
        self.arrived: Transfer | None = None  # kept if the form is refused for another reason

    def value_from_datadict(self, data: Mapping[str, Any], files: Any, name: str) -> Any:
        return files.get(name) or data.get(f"{name}-transfer")

    def use_required_attribute(self, initial: Any) -> bool:
        return self.arrived is None

    def get_context(self, name: str, value: Any, attrs: dict[str, Any] | None) -> dict[str, Any]:
        own = {"address": self.address, "begin": self.begin, "arrived": self.arrived}
        return super().get_context(name, value, attrs) | own


class TransferField(forms.Field):
    """It cleans to a finished `Transfer`. Without the script, the file comes with the form."""

    widget: TransferInput

    def __init__(
        self,
        request: SignedInRequest,
        purpose: Purpose,
        challenge: Challenge | None,
        about: About | None = None,
        accept: str = "",
        **options: Any,
    ) -> None:
        self._request, self._about = request, about or {}
        self._for = (request.user, purpose, challenge)
        address = (
            reverse("api:begin_transfer", args=[challenge.slug])
            if challenge
            else reverse("api:begin_site_transfer")
        )
        begin = {"purpose": purpose.name, "about": self._about}
        widget = TransferInput({"accept": accept} if accept else {}, address, begin)
        super().__init__(widget=widget, error_messages={"required": "Choose a file."}, **options)

    def to_python(self, value: Any) -> Transfer | None:
        try:
            self.widget.arrived = self._transfer(value) if value else None
        except Denied as denied:
            raise forms.ValidationError(str(denied)) from None
        return self.widget.arrived

    def _transfer(self, value: Any) -> Transfer:
        if isinstance(value, UploadedFile):
            ended_at = received_at(self._request)
            return receiving.receive_whole(
                *self._for, self._about, value.name or "", value, ended_at
            )
        return receiving.finished(*self._for, forms.IntegerField().clean(value))

"""Forms that edit stored values. They save only what was changed, and never undo a newer edit.

The page carries a digest of each value that it showed. A field that still matches its digest was
left alone. One that was changed is saved only if the stored value matches the digest too.
"""

import hashlib
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from datetime import datetime
from typing import Any
from urllib.parse import parse_qsl, urlencode

from django import forms
from django.http import HttpRequest

from ..runtime.errors import Conflict
from ..runtime.text import utc_text
from .forms import accepted

Values = Mapping[str, Any]
_LAST_SAVE = "last_saved_form"


class EditForm(forms.Form):
    """Its stored values are those in `initial`. Save it with `edited`."""

    saved_as_shown: tuple[str, ...] = ()  # fields that count as changed even if left alone

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.shown = dict(parse_qsl(self.data.get("shown", "")))

    def full_clean(self) -> None:
        for name in self._stored_fields():
            if self.shown and name not in self.shown:  # the page is older than this field
                self.fields[name].disabled = True
        super().full_clean()

    def shown_text(self) -> str:
        """For the page's hidden field."""
        return urlencode(self.shown or self.digests(self.initial))

    def changes(self, stored: Values, saved_before: Mapping[str, str]) -> dict[str, Any]:
        """The values to save, of a valid form. Raises Conflict, and marks the fields in it.

        `saved_before` has the digests of what this same page has saved, before a Back.
        """
        self.shown = self.shown or self.digests(self.initial)
        now = self.digests(stored)
        typed = self.digests(self.cleaned_data)
        changes = {name: self.cleaned_data[name] for name in self.fields if name not in stored}
        conflicts = []
        for name in now:
            known = {typed[name], self.shown[name]}
            if typed[name] != self.shown[name]:
                known.add(saved_before.get(name, ""))
            elif name not in saved_before and name not in self.saved_as_shown:
                continue
            changes[name] = self.cleaned_data[name]
            if now[name] not in known:
                conflicts.append(f"“{self[name].label}”")
                self._mark_conflict(name, stored[name])
                self.shown[name] = now[name]  # now it is seen, so a second try replaces it
        if conflicts:
            raise Conflict(
                f"Nothing was saved: {', '.join(conflicts)} changed after you opened this page. "
                "What you typed is still below. Compare the two, and send the form again."
            )
        return changes

    def _mark_conflict(self, name: str, stored: Any) -> None:
        field = self.fields[name]
        vars(self[name])["conflict"] = {  # for parts/conflict.html
            "stored": _in_words(field, stored),
            "typed": _in_words(field, self.cleaned_data[name]),
            "long": isinstance(field.widget, forms.Textarea),
        }

    def _stored_fields(self) -> list[str]:
        return [
            name
            for name, field in self.fields.items()
            if name in self.initial and not field.disabled
        ]

    def digests(self, values: Values) -> dict[str, str]:
        return {
            name: _digest(_in_words(self.fields[name], values[name]))
            for name in self._stored_fields()
            if name in values
        }


def _in_words(field: forms.Field, value: Any) -> str:
    """Values that a form cannot tell apart read the same."""
    if isinstance(value, datetime):
        return utc_text(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return "; ".join(sorted(_in_words(field, one) for one in value))
    if isinstance(field, forms.ChoiceField):
        value = dict(field.widget.choices).get(value, value)
    text = "" if value is None else str(value)
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.strip() if getattr(field, "strip", False) else text


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def edited(
    request: HttpRequest,
    form: EditForm,
    lock: AbstractContextManager[object],
    read: Callable[[], Values],
    save: Callable[..., object],
) -> bool:
    """Like `accepted`, but under `lock`, `save` gets only what was changed and is free of
    conflict with the values that `read` gives."""
    if not form.is_valid():
        return False
    page = _digest(request.POST.get("csrfmiddlewaretoken", ""))  # each page has its own
    last = request.session.get(_LAST_SAVE, {})
    saved_before = last.get(page, {}) if "csrfmiddlewaretoken" in request.POST else {}

    def save_changes(**_: Any) -> None:
        changes = form.changes(read(), saved_before)
        save(**changes)
        saved = {name: value for name, value in read().items() if name in changes}
        request.session[_LAST_SAVE] = {page: saved_before | form.digests(saved)}

    with lock:
        return accepted(form, save_changes)

"""Bind a form to its request, and hand its values to a rule."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from django import forms
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest
from django.utils import timezone

from ..runtime.errors import Denied


class Renderer(TemplatesSetting):
    form_template_name = "parts/form_fields.html"


def text_area(rows: int) -> forms.Textarea:
    return forms.Textarea(attrs={"rows": rows})


def received_at(request: HttpRequest) -> datetime:
    """When the last byte of a form arrived, however long the request has waited since."""
    if request.method == "POST":
        request.POST.keys()  # reads the body
    moment: datetime = request.META.setdefault("affectboard.received_at", timezone.now())
    return moment


def posted(request: HttpRequest, form_class: type[forms.Form], /, **options: Any) -> Any:
    """The form, bound to what was sent if this is a POST."""
    if request.method == "POST":
        return form_class(request.POST, request.FILES, **options)
    return form_class(**options)


def accepted(form: forms.BaseForm, action: Callable[..., object]) -> bool:
    """Call a rule with a valid form's values.

    If it refuses, the form shows why and keeps what was typed.
    """
    if form.is_valid():
        with refusal_shown_in(form):
            action(**form.cleaned_data)
            return True
    return False


@contextmanager
def refusal_shown_in(form: forms.BaseForm) -> Iterator[None]:
    try:
        yield
    except Denied as denied:
        form.add_error(None, str(denied))

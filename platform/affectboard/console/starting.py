"""The pages of starting a challenge from label tables."""

import tempfile
from collections.abc import Callable
from typing import Any

import msgspec
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from affectboard_scoring import Refusal
from affectboard_scoring.challenge.definition_file import FILE_NAME

from ..drafting import starts
from ..drafting.models import Start
from ..errands.orders import Download, Order, Page
from ..runtime.errors import Denied
from ..runtime.rates import Rate
from ..web.downloads import attachment
from ..web.errands import run_errand
from ..web.forms import posted
from ..web.signed_in import SignedInRequest
from ..web.small_work import is_small
from . import start_errands
from .data import FOLDERS, new_challenge_page
from .folder_forms import require_staff
from .start_forms import ConfirmForm, TablesForm, TrialForm

CHECKS = Rate("checks of a new challenge", 300, "hour")


@login_required
def start(request: SignedInRequest) -> HttpResponseBase:
    require_staff(request.user)
    form = posted(request, TablesForm)
    problems = []
    if form.is_valid():
        try:
            FOLDERS.spend(request.user.pk)
            return _begin(request, form.cleaned_data["tables"])
        except Refusal as refusal:
            problems = refusal.problems
        except Denied as denied:
            form.add_error(None, str(denied))
    return new_challenge_page(request, tables_form=form, table_problems=problems)


def _begin(request: SignedInRequest, tables: list[Any]) -> HttpResponseBase:
    with tempfile.TemporaryFile(dir=settings.HOME / "scratch") as packed:
        start_errands.pack(tables, packed)
        order = Order(
            start_errands.begin,
            {"names": [table.name for table in tables]},
            title="Reading your tables",
            back=reverse("new_challenge"),
            file=packed,
            quick=is_small(None, sum(table.size for table in tables)),
        )
        return run_errand(request, order)


def _own_start(request: SignedInRequest, pk: int) -> Start:
    own = get_object_or_404(Start, pk=pk, user=request.user)
    require_staff(request.user)
    return own


def _page(request: SignedInRequest, own: Start, **sent: Any) -> HttpResponse:
    context: dict[str, Any] = {"start": own, "outcome": own.outcome}
    context |= {"form": ConfirmForm(start=own), "trial": TrialForm(start=own)}
    return render(request, "console/start.html", context | sent)


@login_required
def confirm(request: SignedInRequest, pk: int) -> HttpResponseBase:
    """Every button saves first, so none loses what was typed or scores by older choices."""
    own = _own_start(request, pk)
    if request.method != "POST":
        return _page(request, own)
    if request.POST.get("revision") != str(own.revision):
        messages.error(request, starts.STALE)
        return redirect(own)
    form = posted(request, ConfirmForm, start=own)
    trial = posted(request, TrialForm, start=own) if "try" in request.POST else TrialForm(start=own)
    try:
        if form.is_valid() and not trial.errors:
            CHECKS.spend(request.user.pk)
            return run_errand(request, _saving(own, form, trial))
    except Denied as denied:
        form.add_error(None, str(denied))
    return _page(request, own, form=form, trial=trial)


def _saving(own: Start, form: ConfirmForm, trial: TrialForm) -> Order:
    choices = form.choices()
    starts.require_free(choices.slug)  # here the form can still say so, and keep what was typed
    arguments = {
        "choices": msgspec.json.encode(choices).decode(),
        "terms": form.cleaned_data["terms"],
        "create": "create" in form.data,
    }
    file = None
    if trial.is_bound:
        file = trial.cleaned_data["file"]
        arguments["trial"] = [*trial.cleaned_data["scored_on"].split(), file.name if file else ""]
    return _order(own, start_errands.save, "Saving and checking", arguments, file)


def _order(
    own: Start,
    function: Callable[..., Page | Download],
    title: str,
    arguments: dict[str, Any],
    file: Any = None,
) -> Order:
    return Order(
        function,
        {"start_id": own.pk, "revision": own.revision, **arguments},
        title=title,
        back=own.get_absolute_url(),
        file=file,
        quick=is_small(None, own.size + (file.size if file else 0)),
    )


@login_required
def sample(request: SignedInRequest, pk: int, track: str, split: str) -> HttpResponseBase:
    own = _own_start(request, pk)
    CHECKS.spend(request.user.pk)
    arguments = {"track": track, "split": split}
    return run_errand(request, _order(own, start_errands.sample, "A generated sample", arguments))


@login_required
def definition(request: SignedInRequest, pk: int) -> HttpResponse:
    text = _own_start(request, pk).outcome.findings.definition
    return attachment(text, FILE_NAME, "text/plain; charset=utf-8")


@require_POST
@login_required
def discard(request: SignedInRequest, pk: int) -> HttpResponse:
    _own_start(request, pk).delete()
    messages.success(request, "The start and its tables are deleted.")
    return redirect("new_challenge")

"""The pages of starting a challenge from label tables."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from affectboard_scoring import Refusal
from affectboard_scoring.challenge.definition_file import FILE_NAME

from ..drafting import starts
from ..drafting.models import Start
from ..runtime.errors import Denied
from ..runtime.rates import Rate
from ..web.downloads import attachment
from ..web.forms import posted
from ..web.signed_in import SignedInRequest
from .access import done
from .data import FOLDERS, new_challenge_page
from .folder_forms import require_staff
from .start_forms import ConfirmForm, TablesForm, TrialForm

CHECKS = Rate("checks of a new challenge", 300, "hour")


@login_required
def start(request: SignedInRequest) -> HttpResponse:
    require_staff(request.user)
    form = posted(request, TablesForm)
    problems = []
    if form.is_valid():
        try:
            FOLDERS.spend(request.user.pk)
            files = [(file.name, file) for file in form.cleaned_data["tables"]]
            return redirect("start_confirm", starts.begin(request.user, files).pk)
        except Refusal as refusal:
            problems = refusal.problems
        except Denied as denied:
            form.add_error(None, str(denied))
    return new_challenge_page(request, tables_form=form, table_problems=problems)


def _own_start(request: SignedInRequest, pk: int) -> Start:
    own = get_object_or_404(Start, pk=pk, user=request.user)
    require_staff(request.user)
    return own


def _page(request: SignedInRequest, own: Start, **sent: Any) -> HttpResponse:
    context: dict[str, Any] = {"start": own, "outcome": own.outcome}
    context |= {"form": ConfirmForm(start=own), "trial": TrialForm(start=own)}
    return render(request, "console/start.html", context | sent)


@login_required
def confirm(request: SignedInRequest, pk: int) -> HttpResponse:
    """Every button saves first, so none loses what was typed or scores by older choices."""
    own = _own_start(request, pk)
    if request.method != "POST":
        return _page(request, own)
    if request.POST.get("revision") != str(own.revision):
        messages.error(request, starts.STALE)
        return redirect("start_confirm", pk)
    form = posted(request, ConfirmForm, start=own)
    try:
        if form.is_valid():
            return _saved(request, own, form)
    except Denied as denied:
        form.add_error(None, str(denied))
    return _page(request, own, form=form)


def _saved(request: SignedInRequest, before: Start, form: ConfirmForm) -> HttpResponse:
    CHECKS.spend(request.user.pk)
    after = starts.correct(before, form.choices(), form.cleaned_data["terms"])
    if after.outcome.problems:
        messages.info(request, "Your choices are saved, but they make no challenge yet.")
    elif after.outcome.questions != before.outcome.questions:
        messages.info(request, "Saved. The tracks or splits have changed, so look at them again.")
    elif "try" in request.POST:
        return _page(request, after, **_tried(request, after))
    elif "create" in request.POST:
        try:
            challenge = starts.create_draft(after)
        except Denied as denied:  # the page that was sent is an old one by now
            messages.error(request, str(denied))
        else:
            told = "The draft is created. Open it to the public under “Texts and phases”."
            return done(request, told, "console", challenge)
    else:
        messages.success(request, "Your choices are saved, and the tables pass every check.")
    return redirect("start_confirm", after.pk)


def _tried(request: SignedInRequest, own: Start) -> dict[str, Any]:
    form = posted(request, TrialForm, start=own)
    if not form.is_valid():
        return {"trial": form}
    file = form.cleaned_data["file"]
    track, split = form.cleaned_data["scored_on"].split()
    context = {"trial": form, "tried": file.name if file else "The generated sample"}
    try:
        return context | {"result": starts.try_prediction(own, track, split, file)}
    except Refusal as refusal:
        return context | {"trial_problems": refusal.problems}


@login_required
def sample(request: SignedInRequest, pk: int, track: str, split: str) -> HttpResponse:
    own = _own_start(request, pk)
    CHECKS.spend(request.user.pk)
    return attachment(starts.sample_file(own, track, split), f"sample-{track}-{split}.csv")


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

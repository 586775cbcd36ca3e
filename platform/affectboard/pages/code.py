"""Upload a zip of code, try it, and submit it."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db.models import Prefetch
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from affectboard_baselines import KIT_FILE
from affectboard_scoring import Refusal

from ..challenges.access import find_challenge, find_track
from ..challenges.models import Challenge, Phase, Track
from ..programs import reading, sending, zips
from ..programs.models import Code, Run
from ..runtime.errors import Denied
from ..submissions.answers import Unanswered
from ..submissions.intake import earlier_sending
from ..web.challenge_pages import challenge_page
from ..web.downloads import send_stored
from ..web.forms import posted, received_at
from ..web.paging import page_of
from ..web.signed_in import SignedInRequest
from ..web.transfer_fields import TransferField
from .submitting import phase_context, prefilled_answers, sent_answers


class DescriptionForm(forms.Form):
    description = forms.CharField(
        max_length=500, required=False, help_text="For your team and the organizers."
    )


def _address(view: str, track: Track, phase: Phase, *more: int) -> str:
    return f"{reverse(view, args=[track.challenge.slug, track.slug, *more])}?phase={phase.slug}"


def _context(request: SignedInRequest, challenge: Challenge, track_slug: str) -> dict[str, Any]:
    track = find_track(challenge, track_slug)
    context = phase_context(request, challenge, track)
    if ledger := context["ledger"]:
        context["balance"] = ledger.balance(context["phase"], track)
    return context | {"track": track, "allowance": reading.allowance(track)}


@login_required
def upload(request: SignedInRequest, slug: str, track: str) -> HttpResponse:
    arrived = received_at(request)
    challenge = find_challenge(request.user, slug)
    context = _context(request, challenge, track)
    found, phase, team = context["track"], context["phase"], context["team"]
    if not phase.takes_code:
        if request.method == "POST":
            messages.error(request, f"The phase “{phase}” takes no code, so nothing was kept.")
        return redirect(_address("submit", found, phase))
    form = posted(request, forms.Form)
    form.fields["zip"] = TransferField(
        request, zips.CODE_ZIP, challenge, label="Your code and its weights, zipped", accept=".zip"
    )
    status = 200
    if form.is_valid():
        try:
            code, _ = zips.receive(request.user, form.cleaned_data["zip"], arrived)
            return redirect(_address("submit_zip", found, phase, code.pk))
        except Refusal as refusal:
            context["problems"], status = refusal.problems, 422
        except Denied as denied:
            form.add_error(None, str(denied))
            status = denied.status
    if team:
        runs = Run.objects.filter(track=found).select_related("submission").defer("log")
        own = team.zips.prefetch_related(Prefetch("runs", runs.order_by("-pk")))
        context["page"] = page = page_of(request, own)
        context["rows"] = [_row(code, phase) for code in page]
        context["usage"] = zips.usage(team)
        context["has_kit"] = found.runs.filter(current=True, files__has_key=KIT_FILE).exists()
        context["obstacle"] = _objection(zips.require_use, team, timezone.now())
    return challenge_page(request, challenge, "programs/upload.html", status, form=form, **context)


def _row(code: Code, phase: Phase) -> dict[str, Any]:
    runs = list(code.runs.all())
    return {
        "code": code,
        "trial": next((run.status for run in runs if not run.submission), None),
        "sent": [run.submission for run in runs if run.submission and run.phase_id == phase.pk],
    }


@login_required
def one_zip(request: SignedInRequest, slug: str, track: str, pk: int) -> HttpResponse:
    """A POST submits it."""
    form = posted(request, DescriptionForm)
    challenge = find_challenge(request.user, slug)
    code = zips.own_code(request.user, challenge, pk)
    context = _context(request, challenge, track)
    found, phase, ledger = context["track"], context["phase"], context["ledger"]
    if not phase.takes_code:
        if request.method == "POST":
            messages.error(request, f"The phase “{phase}” takes no code, so nothing was spent.")
        return redirect(_address("submit", found, phase))
    asked = sent_answers(request, phase) if form.is_bound else prefilled_answers(phase, ledger.team)
    status = 200
    if form.is_valid():
        description, answers = form.cleaned_data["description"], asked.answers(asked.cleaned_data)
        try:
            sent = sending.submit_code(request.user, code, found, phase.slug, description, answers)
        except Unanswered:
            status = 422
        except Denied as denied:
            context["refusal"], status = str(denied), denied.status
        else:
            if not sent.new:
                messages.info(request, "This zip was already sent, so no attempt was spent.")
            return redirect(sent.submission)
    trial = sending.trials_of(ledger.team).filter(code=code, track=found).first()
    at = sending.counting_time(code, ledger, phase, timezone.now())
    context |= {
        "code": code,
        "form": form,
        "answers_form": asked,
        "trial": trial and reading.details_of(trial),
        "earlier": earlier_sending(ledger.team, found, phase, code.digest),
        "obstacle": _objection(sending.require_submittable, ledger, phase, found, at),
        "why_no_trial": _objection(sending.require_triable, ledger, phase),
        "spare": zips.spare(ledger.team.zips.filter(pk=pk)).exists(),
        "other_tracks": [one for one in phase.own_tracks() if one != found],
    }
    return challenge_page(request, challenge, "programs/zip.html", status, **context)


def _objection(rule: Any, *arguments: object) -> str:
    try:
        rule(*arguments)
    except Denied as denied:
        return str(denied)
    return ""


@require_POST
@login_required
def try_zip(request: SignedInRequest, slug: str, track: str, pk: int) -> HttpResponse:
    challenge = find_challenge(request.user, slug)
    code, found = zips.own_code(request.user, challenge, pk), find_track(challenge, track)
    trial, _ = sending.try_code(request.user, code, found, request.GET.get("phase", ""))
    return redirect(_address("submit_zip", found, trial.phase, pk))


@require_POST
@login_required
def delete_zip(request: SignedInRequest, slug: str, pk: int) -> HttpResponse:
    code = zips.own_code(request.user, find_challenge(request.user, slug), pk)
    zips.delete(code)
    messages.success(request, f"{code.file_name} is deleted.")
    return redirect("submissions", slug)


@require_safe
@login_required
def zip_file(request: SignedInRequest, slug: str, pk: int) -> HttpResponseBase:
    code = zips.readable_code(request.user, find_challenge(request.user, slug), pk)
    return send_stored(request, code.stored, code.file_name, code.size)

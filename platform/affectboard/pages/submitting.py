import re
from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from affectboard_scoring import Refusal
from affectboard_scoring.scorer.instructions import instructions

from ..challenges.access import (
    current_phase,
    find_challenge,
    find_track,
    named_phase,
    phase_for,
    phases_of,
)
from ..challenges.models import Challenge, Phase, Track
from ..participation.ledger import Ledger
from ..participation.licences import admission_of
from ..participation.models import Team
from ..participation.teams import team_of
from ..programs.reading import require_file, runs_for
from ..runtime.errors import Denied
from ..submissions import archives, choosing, intake, retrying, staging
from ..submissions.answers import Unanswered, fields_in, latest_answers
from ..submissions.models import CheckedFile, Status
from ..submissions.scores import find_submission, listing, scores_for
from ..web.answer_forms import AnswersForm
from ..web.challenge_pages import challenge_page
from ..web.downloads import send_stored
from ..web.forms import posted, received_at
from ..web.licensed_files import send_template
from ..web.paging import page_of
from ..web.replies import mark_acted
from ..web.signed_in import SignedInRequest
from .forms import UploadForm


def phase_context(
    request: SignedInRequest, challenge: Challenge, track: Track | None = None
) -> dict[str, Any]:
    team = team_of(request.user, challenge)
    phases = phases_of(track) if track else list(challenge.phases.all())
    slug = request.GET.get("phase", "")
    ledger = Ledger(team) if team else None
    extensions = ledger.extensions if ledger else None
    if track:
        phase = phase_for(track, slug, extensions=extensions)
    else:
        phase = named_phase(phases, slug) if slug else current_phase(phases, extensions=extensions)
    deadline = ledger.deadline(phase) if ledger else phase.closes
    return {
        "admission": admission_of(request.user, challenge),
        "team": team,
        "ledger": ledger,
        "phases": phases,
        "phase": phase,
        "deadline": deadline,
        "state": phase.state(extended_to=deadline),
    }


@require_safe
@login_required
def submissions(request: SignedInRequest, slug: str) -> HttpResponse:
    challenge = find_challenge(request.user, slug)
    context = phase_context(request, challenge)
    if ledger := context["ledger"]:
        context["tracks"] = [
            (track, ledger.balance(context["phase"], track))
            for track in context["phase"].own_tracks()
        ]
        found = listing(ledger.team.submissions.all())
        if just_sent := re.findall(r"[0-9]{1,9}", request.GET.get("sent", ""))[:500]:
            found = found.filter(pk__in=just_sent).order_by("track__position", "pk")
        context["just_sent"] = bool(just_sent)
        context["page"] = page = page_of(request, found)
        scores = scores_for(page, organizer=False)
        context["rows"] = [(submission, scores[submission.pk]) for submission in page]
        runs = runs_for(page, organizer=False)
        for submission in page:
            vars(submission)["shown_run"] = runs.get(submission.pk)
        context["waiting"] = any(submission.status == Status.QUEUED for submission in page)
    return challenge_page(request, challenge, "submissions/list.html", **context)


@login_required
def submit(request: SignedInRequest, slug: str, track: str) -> HttpResponse:
    form = posted(request, UploadForm)
    arrived = received_at(request)
    challenge = find_challenge(request.user, slug)
    found = find_track(challenge, track)
    context = phase_context(request, challenge, found)
    phase: Phase = context["phase"]
    if phase.takes_code and not form.is_bound:
        return redirect(f"{reverse('submit_code', args=[slug, found.slug])}?phase={phase.slug}")
    status = 200
    if form.is_valid():
        file = form.cleaned_data["file"]
        description = form.cleaned_data["description"]
        upload = intake.Upload(
            request.user, found, file, file.name, file.size, arrived, phase.slug, description
        )
        try:
            context |= _checked(upload)
            status = 422 if "problems" in context else 200
            context |= _offer_for_other_tracks(upload, phase, context.get("staged"))
        except Denied as denied:
            form.add_error(None, str(denied))
            status = denied.status
        context["file_name"] = intake.file_name(file.name)
    if ledger := context["ledger"]:
        context["balance"] = ledger.balance(phase, found)
        with suppress(Denied):  # the form is still of use
            manifest = intake.manifest_in_force(found, phase)
            context |= {"instructions": instructions(manifest), "name_in_archive": manifest.file}
    page = challenge_page(
        request, challenge, "submissions/submit.html", status, form=form, track=found, **context
    )
    return mark_acted(page, bool(context.get("staged")))


def refusal_context(refusal: Refusal) -> dict[str, Any]:
    meant = refusal.open_phase if isinstance(refusal, intake.OtherPhase) else None
    return {"problems": refusal.problems, "meant_phase": meant}


def _checked(upload: intake.Upload) -> dict[str, Any]:
    try:
        checked = intake.check(upload)
    except Refusal as refusal:
        return refusal_context(refusal)
    obstacle = intake.obstacle(checked, upload)
    staged = None if obstacle or checked.repeat_of else staging.stage(upload, checked.phase)
    asked = prefilled_answers(checked.phase, checked.ledger.team)
    return {"checked": checked, "obstacle": obstacle, "staged": staged, "answers_form": asked}


def prefilled_answers(phase: Phase, team: Team | None) -> AnswersForm:
    labels = fields_in(phase)
    return AnswersForm(labels=labels, answers=latest_answers(team) if labels and team else {})


def sent_answers(request: SignedInRequest, phase: Phase) -> AnswersForm:
    """Checked, but a fault stops nothing yet: a repeat needs no answers."""
    form = AnswersForm(request.POST, labels=fields_in(phase), answers={})
    form.full_clean()
    return form


def _offer_for_other_tracks(
    upload: intake.Upload, phase: Phase, staged: CheckedFile | None
) -> dict[str, Any]:
    others = archives.other_tracks(upload, phase)
    if not others:
        return {}
    archive = staged or staging.stage(archives.Archive.of(upload), phase)
    return {"other_tracks": others, "archive": archive}


@require_POST
@login_required
def confirm(request: SignedInRequest, slug: str, pk: int) -> HttpResponse:
    waiting = request.user.checked_files.filter(track__challenge=find_challenge(request.user, slug))
    checked = get_object_or_404(waiting, pk=pk)
    form = sent_answers(request, checked.phase)
    try:
        submission, new = staging.confirm(
            checked, received_at(request), form.answers(form.cleaned_data)
        )
    except Unanswered:
        return challenge_page(
            request,
            checked.phase.challenge,
            "papers/answers.html",
            422,
            form=form,
            heading=f"About {checked.file_name}",
            note="It still needs these answers. So far nothing was spent or submitted.",
            button="Submit",
        )
    except Refusal as refusal:
        raise Denied(
            f"The track has changed since the check, and nothing was spent. {refusal}"
        ) from None
    if not new:
        messages.info(
            request, "These predictions were already sent, so no further attempt was spent."
        )
    return redirect(submission)


@require_safe
@login_required
def template(request: SignedInRequest, slug: str, track: str) -> HttpResponse:
    return send_template(
        request.user,
        find_track(find_challenge(request.user, slug), track),
        request.GET.get("phase", ""),
    )


@require_safe
@login_required
def submission_file(request: SignedInRequest, pk: int) -> HttpResponseBase:
    submission, organizer = find_submission(request.user, pk)
    require_file(submission, organizer)
    return send_stored(request, submission.stored, submission.saved_as, submission.size)


@require_POST
@login_required
def choose(request: SignedInRequest, pk: int) -> HttpResponse:
    submission, _ = find_submission(request.user, pk)
    choosing.choose(request.user, submission)
    messages.success(request, "This is now the entry that counts.")
    return redirect(submission)


@require_POST
@login_required
def retry(request: SignedInRequest, pk: int) -> HttpResponse:
    submission, _ = find_submission(request.user, pk)
    retrying.retry(request.user, submission)
    return redirect(submission)

"""Upload one archive, see what it holds for each track, and submit to the chosen ones."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from affectboard_scoring import Refusal

from ..challenges.access import find_challenge
from ..challenges.models import Challenge, Phase
from ..participation.teams import team_of
from ..runtime.errors import Denied, Missing
from ..submissions import archives, intake, staging
from ..submissions.answers import Unanswered
from ..web.challenge_pages import challenge_page
from ..web.forms import posted, received_at
from ..web.signed_in import SignedInRequest
from .forms import ArchiveForm
from .submitting import phase_context, prefilled_answers, refusal_context, sent_answers


@login_required
def upload(request: SignedInRequest, slug: str) -> HttpResponse:
    form = posted(request, ArchiveForm)
    arrived = received_at(request)
    challenge = find_challenge(request.user, slug)
    context = phase_context(request, challenge)
    phase: Phase = context["phase"]
    status = 200
    if form.is_valid():
        file, description = form.cleaned_data["file"], form.cleaned_data["description"]
        archive = archives.Archive(
            request.user, challenge, file, file.name, file.size, arrived, phase.slug, description
        )
        try:
            archives.look_into(archive)
            return redirect("submit_review", slug, staging.stage(archive, phase).pk)
        except Refusal as refusal:
            context |= refusal_context(refusal) | {"file_name": intake.file_name(file.name)}
            status = 422
        except Denied as denied:
            form.add_error(None, str(denied))
            status = denied.status
    if context["team"]:
        context["names"] = [
            (track, intake.manifest_in_force(track, phase).file) for track in phase.own_tracks()
        ]
    return challenge_page(
        request, challenge, "submissions/archive.html", status, form=form, **context
    )


@login_required
def review(request: SignedInRequest, slug: str, pk: int) -> HttpResponse:
    arrived = received_at(request)
    challenge = find_challenge(request.user, slug)
    staged = request.user.checked_files.filter(phase__challenge=challenge, pk=pk).first()
    if staged is None:
        raise Missing("This upload is no longer kept. Upload the archive again.")
    if request.method == "POST":
        form = sent_answers(request, staged.phase)
        archive = staging.reopen(staged, arrived, form.answers(form.cleaned_data))
    else:
        form = prefilled_answers(staged.phase, team_of(request.user, challenge))
        archive = staging.reopen(staged, arrived)
    context: dict[str, Any] = {"staged": staged, "answers_form": form}
    status = 200
    if request.method == "POST":
        chosen = request.POST.getlist("tracks")
        try:
            return _show_sent(request, challenge, archives.submit(archive, chosen))
        except Unanswered:
            context |= {"fault": "The organizers need the answers below.", "chosen": chosen}
            status = 422
        except (Refusal, Denied) as fault:
            context |= {"fault": fault, "chosen": chosen}
            status = fault.status if isinstance(fault, Denied) else 422
    try:
        context |= _reviewed(archives.review(archive), context.get("chosen"))
    except Refusal as refusal:
        raise Denied(f"The tracks have changed since the upload. {refusal}") from None
    return challenge_page(request, challenge, "submissions/review.html", status, **context)


def _reviewed(found: archives.Review, chosen: list[str] | None) -> dict[str, Any]:
    ready = [part.track.slug for part in found.parts if part.cost]
    held = {part.track for part in found.parts}
    return {
        "review": found,
        "phase": found.phase,
        "ready": ready,
        "chosen": ready if chosen is None else chosen,
        "capped": found.phase.cap is not None or found.phase.daily_cap is not None,
        "shared_cap": found.phase.cap_scope == Phase.CapScope.CHALLENGE,
        "without_file": [track for track in found.phase.own_tracks() if track not in held],
    }


def _show_sent(
    request: SignedInRequest, challenge: Challenge, sent: list[intake.Sent]
) -> HttpResponse:
    if repeats := [one.submission.track.title for one in sent if not one.new]:
        messages.info(
            request, f"Already sent, so no further attempt was spent: {'; '.join(repeats)}."
        )
    numbers = ",".join(str(one.submission.pk) for one in sent)
    return redirect(f"{reverse('submissions', args=[challenge.slug])}?sent={numbers}")

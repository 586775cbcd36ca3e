from functools import partial
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST, require_safe

from ..accounts.models import User
from ..accounts.signed_in import SignedInRequest
from ..challenges.access import find_challenge, is_organizer
from ..challenges.changes import locked
from ..challenges.models import Challenge, DataFile
from ..challenges.pages import challenge_page
from ..core.downloads import attachment, send_stored
from ..core.edits import edited
from ..core.errors import Conflict
from ..core.pages import accepted, page_of, posted
from . import invitations, teams
from .data import send_data_file
from .forms import FoundForm, SignForm, TeamForm
from .ledger import Ledger, carried_by
from .licences import current_licence, sign, signed_copy, standing
from .models import Signature, Team


def licence(request: HttpRequest, slug: str) -> HttpResponse:
    challenge, user = find_challenge(request.user, slug), request.user
    current, found = current_licence(challenge), standing(user, challenge)
    form = None
    if isinstance(user, User) and found.may_sign:
        initial = {
            "version": current.number,
            "name": user.name,
            "affiliation": found.signature and found.signature.affiliation,
        }
        form = posted(
            request,
            SignForm,
            initial=initial,
            countersigned=challenge.licence_mode == "countersigned",
        )
        if accepted(form, lambda agree, **signed: sign(user, challenge, **signed)):
            messages.success(request, "Thank you: the licence is signed.")
            return redirect(challenge)
        if form.is_bound:  # the page now shows the current text, so that is what a second try signs
            form.data = form.data.copy()
            form.data["version"] = current.number
    return challenge_page(
        request, challenge, "participation/licence.html", licence=current, standing=found, form=form
    )


def find_signature(user: User, slug: str, pk: int) -> Signature:
    challenge = find_challenge(user, slug)
    signature = get_object_or_404(Signature, pk=pk, licence__challenge=challenge)
    if signature.user_id != user.pk and not is_organizer(user, challenge):
        raise Http404
    return signature


@require_safe
@login_required
def signature_copy(request: SignedInRequest, slug: str, pk: int) -> HttpResponse:
    text = signed_copy(find_signature(request.user, slug, pk))
    return attachment(text, f"{slug}-signed-licence.txt", "text/plain; charset=utf-8")


@require_safe
@login_required
def signature_document(request: SignedInRequest, slug: str, pk: int) -> HttpResponseBase:
    signature = find_signature(request.user, slug, pk)
    if not signature.document:
        raise Http404
    return send_stored(
        request, signature.document, f"{slug}-signature-{pk}.pdf", signature.document_size
    )


@require_safe
def data(request: HttpRequest, slug: str) -> HttpResponse:
    challenge = find_challenge(request.user, slug)
    files = DataFile.objects.filter(labels=challenge.labels_id or 0)
    return challenge_page(
        request,
        challenge,
        "participation/data.html",
        files=files,
        standing=standing(request.user, challenge),
    )


@require_safe
@login_required
def data_file(request: SignedInRequest, slug: str, name: str) -> HttpResponseBase:
    return send_data_file(request, request.user, find_challenge(request.user, slug), name)


def ledger_context(request: HttpRequest, team: Team) -> dict[str, Any]:
    ledger, tracks = Ledger(team), list(team.challenge.tracks.all())
    balances = [
        (
            phase,
            ledger.extensions.get(phase.pk),
            [(track, ledger.balance(phase, track)) for track in tracks],
        )
        for phase in team.challenge.phases.all()
    ]
    return {"team": team, "balances": balances, "lines": page_of(request, ledger.lines())}


def _shown_team(request: SignedInRequest, challenge: Challenge) -> Team | None:
    """The person's team, which for a form must be the one that its page showed."""
    own = teams.team_of(request.user, challenge)
    shown = request.GET.get("team", "")
    if request.method != "POST" or shown == (str(own.pk) if own else ""):
        return own
    now = f"You are now in the team “{own.name}”" if own else "You are no longer in a team"
    raise Conflict(f"{now}. That page was older, so nothing was done.")


@login_required
def team(request: SignedInRequest, slug: str) -> HttpResponse:
    challenge, user = find_challenge(request.user, slug), request.user
    offers = invitations.invitations_to(user, challenge)
    if (own := _shown_team(request, challenge)) is None:
        form = posted(request, FoundForm)
        if accepted(form, lambda name: teams.found_team(user, challenge, name)):
            messages.success(request, "Your team is founded.")
            return redirect("team", slug)
        carried = len(
            {
                attempt.submission_id
                for attempt in carried_by(user, challenge)
                if not attempt.returned_at
            }
        )
        template, found = "participation/no_team.html", standing(user, challenge)
        return challenge_page(
            request,
            challenge,
            template,
            form=form,
            invitations=offers,
            standing=found,
            carried=carried,
        )
    form = posted(request, TeamForm, initial=vars(own))
    # A former captain's new name is refused, not dropped in silence.
    form.fields["name"].disabled = own.captain_id != user.pk and "name" not in request.POST
    save = partial(teams.describe_team, user, challenge)
    if edited(
        request, form, locked(challenge), lambda: vars(_shown_team(request, challenge)), save
    ):
        messages.success(request, "Saved.")
        return redirect("team", slug)
    return challenge_page(
        request,
        challenge,
        "participation/team.html",
        form=form,
        captain=own.captain_id == user.pk,
        this_team=f"?team={own.pk}",
        invitations=offers,
        offers_made=own.offers_made.select_related("guest"),
        offers_received=own.offers_received.select_related("host"),
        **ledger_context(request, own),
    )


@require_POST
@login_required
def team_action(request: SignedInRequest, slug: str, action: str, pk: int = 0) -> HttpResponse:
    challenge = find_challenge(request.user, slug)
    with locked(challenge):
        if "team" in request.GET:  # an invitation or an offer names its own team
            _shown_team(request, challenge)
        outcome = _act(request, challenge, action, pk)
    messages.success(request, outcome)
    return redirect("team", slug)


def _act(request: SignedInRequest, challenge: Challenge, action: str, pk: int) -> str:
    user, email = request.user, request.POST.get("email", "")
    match action:
        case "invite":
            invitation = invitations.invite(user, challenge, email, "accepts_spent" in request.POST)
            return f"{invitation.email} is invited, and finds the invitation on this page."
        case "accept-invitation":
            return f"You are now in {invitations.accept_invitation(user, challenge, pk).name}."
        case "drop-invitation":
            invitations.drop_invitation(user, challenge, pk)
            return "The invitation is gone."
        case "offer-merge":
            offer = invitations.offer_merge(user, challenge, request.POST.get("team", ""))
            return f"The captain of {offer.guest.name} can now accept."
        case "accept-merge":
            return f"Your team is now part of {invitations.accept_merge(user, challenge, pk).name}."
        case "drop-merge":
            invitations.drop_merge(user, challenge, pk)
            return "The offer is gone."
        case "hand-over":
            teams.hand_over(user, challenge, email)
            return "The team has a new captain."
        case "dismiss":
            teams.dismiss(user, challenge, email)
            return "The member is removed."
        case "leave":
            teams.leave_team(user, challenge)
            return "You have left the team."
    raise Http404

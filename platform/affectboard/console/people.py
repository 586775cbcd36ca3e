from functools import partial

from django.db.models import Case, Count, Q, QuerySet, When
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST, require_safe

from ..challenges.models import Challenge
from ..participation import organizers, rulings
from ..participation.ledger import Ledger, describe
from ..participation.licences import newest_signatures, oldest_valid_number, waiting
from ..participation.models import Team
from ..participation.review import review
from ..web.challenge_pages import challenge_page, ledger_context
from ..web.forms import accepted
from ..web.paging import detailed_page_of
from ..web.search import matching
from ..web.signed_in import SignedInRequest
from .access import console, done
from .forms import AttemptsForm, DeadlineForm, PaperDeadlineForm, RosterForm


@console
def people(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    query = request.GET.get("q", "")
    found = matching(newest_signatures(challenge), query, "name", "affiliation", "user__email")
    waiting_first = Case(When(pk__in=waiting(challenge), then=0), default=1)
    page = detailed_page_of(
        request,
        found.order_by(waiting_first, "-pk"),
        lambda shown: shown.select_related("user", "licence"),
    )
    return challenge_page(
        request,
        challenge,
        "console/people.html",
        form=RosterForm(),
        page=page,
        reviewed=review(challenge, page),
        oldest_valid=oldest_valid_number(challenge),
        unverified=organizers.unverified(challenge)[:20],
    )


@require_POST
@console
def help_verify(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    override = "override" in request.POST
    organizers.help_verify(
        request, request.user, challenge, request.POST.get("email", ""), override
    )
    message = (
        "The person can now sign in and take part here."
        if override
        else "The mail is on its way again."
    )
    return done(request, message, "console_people", challenge)


@require_POST
@console
def add_organizer(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    invited = organizers.invite_organizer(request.user, challenge, request.POST.get("email", ""))
    message = f"{invited.email} is invited by mail, and becomes an organizer on accepting."
    return done(request, message, "console_people", challenge)


@require_POST
@console
def withdraw_invitation(request: SignedInRequest, challenge: Challenge, pk: int) -> HttpResponse:
    organizers.withdraw_invitation(request.user, challenge, pk)
    return done(request, "The invitation is withdrawn.", "console_people", challenge)


@require_POST
@console
def remove_organizer(request: SignedInRequest, challenge: Challenge, pk: int) -> HttpResponse:
    user = get_object_or_404(challenge.organizers, pk=pk)
    organizers.remove_organizer(request.user, challenge, user)
    if user == request.user:
        return redirect("home")
    return done(request, f"{user.email} is no longer an organizer.", "console_people", challenge)


@require_safe
@console
def teams(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    found = matching(challenge.teams.exclude(name_key=None), request.GET.get("q", ""), "name")
    page = detailed_page_of(request, found.order_by("name_key"), _with_counts)
    return challenge_page(request, challenge, "console/teams.html", page=page)


def _with_counts(teams: QuerySet[Team]) -> QuerySet[Team]:
    members = Count("memberships", filter=Q(memberships__left_at=None), distinct=True)
    return teams.select_related("captain").annotate(
        member_count=members, submission_count=Count("submissions", distinct=True)
    )


@console
def team(request: SignedInRequest, challenge: Challenge, pk: int) -> HttpResponse:
    found = get_object_or_404(challenge.teams, pk=pk)
    ruling = request.POST.get("ruling")
    attempts = AttemptsForm(
        request.POST if ruling == "attempts" else None, challenge=challenge, prefix="attempts"
    )
    deadline = DeadlineForm(
        request.POST if ruling == "deadline" else None, challenge=challenge, prefix="deadline"
    )
    paper = PaperDeadlineForm(
        request.POST if ruling == "paper" else None, challenge=challenge, prefix="paper"
    )
    qualifying = ruling in ("disqualify", "reinstate")
    if qualifying:
        rulings.set_disqualified(
            request.user, found, ruling == "disqualify", request.POST.get("reason", "")
        )
    if (
        qualifying
        or accepted(
            attempts, lambda **fields: rulings.grant_attempts(request.user, found, **fields)
        )
        or accepted(
            deadline, lambda **fields: rulings.extend_deadline(request.user, found, **fields)
        )
        or accepted(paper, partial(rulings.extend_paper_deadline, request.user, found))
    ):
        return done(
            request,
            "The decision is in the team's ledger, and mailed to it.",
            "console_team",
            challenge,
            pk,
        )
    former = found.memberships.values("user")
    moved = (
        challenge.teams.filter(memberships__user__in=former, memberships__left_at=None)
        .exclude(pk=pk)
        .distinct()
    )
    context = ledger_context(request, found)
    context["moved"] = moved
    context["paper_form"] = paper
    context["grants"] = [
        (grant, describe(grant))
        for grant in Ledger(found).grants
        if not (grant.phase and grant.phase.published_at)
    ]
    return challenge_page(
        request, challenge, "console/team.html", attempts=attempts, deadline=deadline, **context
    )

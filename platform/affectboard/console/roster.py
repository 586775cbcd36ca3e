"""A roster in the console: first what it would do, then a button to do that."""

import hashlib

from django.core import signing
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect

from affectboard_scoring import Refusal

from ..challenges.models import Challenge
from ..participation.organizers import MAILINGS
from ..participation.roster import enrol
from ..participation.roster_file import Row, read_roster
from ..participation.roster_outcome import summary
from ..runtime.errors import Invalid
from ..web.challenge_pages import challenge_page
from ..web.forms import posted
from ..web.signed_in import SignedInRequest
from .access import console, done
from .forms import RosterForm


def _salt(challenge: Challenge) -> str:
    return f"roster/{challenge.slug}"


def _previewed(challenge: Challenge, packed: str) -> tuple[list[Row], str]:
    try:
        rows, plan = signing.loads(packed, salt=_salt(challenge))
    except signing.BadSignature:
        raise Invalid("That preview cannot be read. Send the roster again.") from None
    return [Row(*row) for row in rows], plan


def _run(
    request: SignedInRequest, challenge: Challenge, rows: list[Row], agreed_plan: str = ""
) -> HttpResponse:
    """Keep what the rows did only if it is what the organizer has seen; else show it."""
    MAILINGS.spend(request.user.pk)
    with transaction.atomic():
        enrolled = enrol(request.user, challenge, rows, mail=bool(agreed_plan))
        steps = [(one.admission, one.placement) for one in enrolled]
        plan = hashlib.sha256(repr(steps).encode()).hexdigest()
        if plan == agreed_plan:
            return done(request, summary(enrolled), "console_people", challenge)
        transaction.set_rollback(True)
    return challenge_page(
        request,
        challenge,
        "console/roster.html",
        enrolled=enrolled,
        changed=bool(agreed_plan),
        previewed=signing.dumps([rows, plan], salt=_salt(challenge), compress=True),
    )


@console
def roster(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    if request.method != "POST":
        return redirect("console_people", challenge.slug)
    form = posted(request, RosterForm)
    problems = []
    try:
        if "previewed" in request.POST:
            form = RosterForm()
            return _run(request, challenge, *_previewed(challenge, request.POST["previewed"]))
        if form.is_valid():
            return _run(request, challenge, read_roster(form.cleaned_data["roster"]))
    except Refusal as refusal:
        problems = refusal.problems
    return challenge_page(request, challenge, "console/roster.html", form=form, problems=problems)

"""The page on which an organizer waits for long work."""

from django.contrib.auth.decorators import login_required
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.views.decorators.http import require_safe

from ..errands.asking import is_served, own_errand
from ..errands.orders import Page
from ..web.challenge_pages import challenge_page
from ..web.errands import go_to, problems_of, send_result
from ..web.signed_in import SignedInRequest


@require_safe
@login_required
def errand(request: SignedInRequest, pk: int) -> HttpResponse:
    own = own_errand(request.user, pk)
    if own.page:
        if "HX-Request" in request.headers:  # a poll would use up the messages
            return HttpResponse(headers={"HX-Refresh": "true"})
        return go_to(request, Page(**own.page))
    context = {"errand": own, "problems": problems_of(own), "served": is_served()}
    if own.challenge:
        return challenge_page(request, own.challenge, "console/errand.html", 200, **context)
    return render(request, "console/errand.html", context)


@require_safe
@login_required
def result(request: SignedInRequest, pk: int) -> HttpResponseBase:
    return send_result(request, own_errand(request.user, pk))

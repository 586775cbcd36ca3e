"""The door to the console."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect

from ..challenges.access import organized_challenge
from ..challenges.models import Challenge
from ..web.signed_in import SignedInRequest

View = Callable[..., HttpResponseBase]


def console(view: View) -> View:
    """Lets only the challenge's organizers in, and passes the challenge in place of its slug."""

    @login_required
    @wraps(view)
    def guarded(request: SignedInRequest, slug: str, **path: Any) -> HttpResponseBase:
        return view(request, organized_challenge(request.user, slug), **path)

    return guarded


def done(
    request: SignedInRequest, message: str, view: str, challenge: Challenge, *path: object
) -> HttpResponse:
    messages.success(request, message)
    return redirect(view, challenge.slug, *path)

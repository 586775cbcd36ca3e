from django.http import HttpResponse
from django.views.decorators.http import require_POST

from ..challenges.models import Challenge
from ..glance.jobs import try_again
from ..web.signed_in import SignedInRequest
from .access import console, done


@require_POST
@console
def try_glance_again(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    try_again(challenge)
    return done(request, "It will be tried again.", "data_glance", challenge)

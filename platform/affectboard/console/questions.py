"""What organizers do to questions and replies, from the questions' own pages."""

from django.http import HttpResponse
from django.views.decorators.http import require_POST

from ..challenges.models import Challenge
from ..questions import asking
from ..web.signed_in import SignedInRequest
from .access import console, done

_DONE = {
    "pin": "It now stands at the top of the list.",
    "unpin": "It is no longer pinned.",
    "hide": "It is hidden. Only its author and the organizers can read it.",
    "show": "It is no longer hidden.",
    "settle": "It no longer waits for an answer.",
}


@require_POST
@console
def mark_question(request: SignedInRequest, challenge: Challenge, pk: int) -> HttpResponse:
    mark = request.POST.get("mark", "")
    asking.mark_question(request.user, challenge, pk, mark)
    return done(request, _DONE[mark], "question", challenge, pk)


@require_POST
@console
def mark_reply(request: SignedInRequest, challenge: Challenge, pk: int) -> HttpResponse:
    mark = "hide" if request.POST.get("mark") == "hide" else "show"
    reply = asking.hide_reply(request.user, challenge, pk, hidden=mark == "hide")
    return done(request, _DONE[mark], "question", challenge, reply.question_id)

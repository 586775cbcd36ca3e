from django.http import HttpResponse

from ..challenges.models import Challenge
from ..participation.organizers import announce
from ..web.challenge_pages import challenge_page
from ..web.forms import accepted, posted
from ..web.paging import page_of
from ..web.signed_in import SignedInRequest
from .access import console, done
from .forms import AnnouncementForm


@console
def announcements(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    form = posted(request, AnnouncementForm)
    if accepted(form, lambda **fields: announce(request.user, challenge, **fields)):
        return done(
            request, "It is on the challenge's front page.", "console_announcements", challenge
        )
    page = page_of(request, challenge.announcements.all())
    return challenge_page(request, challenge, "console/announcements.html", form=form, page=page)

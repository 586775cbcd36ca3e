from typing import Any, cast

from django import forms
from django.http import HttpResponse
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from ..challenges.changes import locked
from ..challenges.models import Challenge
from ..questions import announcing
from ..web.challenge_pages import challenge_page
from ..web.edits import EditForm, edited
from ..web.forms import accepted, posted, text_area
from ..web.paging import page_of
from ..web.signed_in import SignedInRequest
from .access import console, done


class AnnouncementForm(EditForm):
    title = forms.CharField(max_length=200)
    text = forms.CharField(max_length=20_000, widget=text_area(6), help_text="Markdown.")
    track = forms.ChoiceField(
        required=False,
        label="For",
        help_text="A track's teams are those that have sent it a file. Only they get the mail, "
        "but everyone can read it on the front page.",
    )
    mail = forms.BooleanField(required=False, initial=True, label="Also mail it to them")

    def __init__(self, *args: Any, challenge: Challenge, **options: Any) -> None:
        super().__init__(*args, **options)
        tracks = [(track.slug, f"The teams of {track.title}") for track in challenge.tracks.all()]
        field = cast(forms.ChoiceField, self.fields["track"])
        field.choices = [("", "Everyone who has signed"), *tracks]


def _mailed(form: AnnouncementForm, count: int) -> str:
    if not form.cleaned_data["mail"]:
        return ""
    if not count:
        return " There was nobody to mail it to."
    return f" Mail is on its way to {count:,} {pluralize(count, 'person,people')}."


@console
def announcements(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    form = posted(request, AnnouncementForm, challenge=challenge)
    counts = []

    def announce(**fields: Any) -> None:
        counts.append(announcing.announce(request.user, challenge, **fields))

    if accepted(form, announce):
        message = f"It is on the challenge's front page.{_mailed(form, counts[0])}"
        return done(request, message, "console_announcements", challenge)
    page = page_of(request, challenge.announcements.select_related("track"))
    return challenge_page(request, challenge, "console/announcements.html", form=form, page=page)


@console
def edit(request: SignedInRequest, challenge: Challenge, pk: int) -> HttpResponse:
    def stored() -> dict[str, str]:
        found = announcing.find_announcement(challenge, pk)
        track = found.track.slug if found.track else ""
        return {"title": found.title, "text": found.text, "track": track}

    def save(**fields: Any) -> None:
        counts.append(announcing.edit_announcement(request.user, challenge, pk, **fields))

    counts: list[int] = []
    form = posted(request, AnnouncementForm, challenge=challenge, initial=stored())
    form.fields["mail"].initial = False
    if edited(request, form, locked(challenge), stored, save):
        return done(
            request, f"Saved.{_mailed(form, counts[0])}", "console_announcements", challenge
        )
    return challenge_page(request, challenge, "console/announcement.html", form=form)


@require_POST
@console
def withdraw(request: SignedInRequest, challenge: Challenge, pk: int) -> HttpResponse:
    announcing.withdraw_announcement(request.user, challenge, pk)
    message = "It is off the front page. Mail that was sent cannot be called back."
    return done(request, message, "console_announcements", challenge)

"""Edit a challenge's pages, pictures and front page."""

from functools import partial
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from affectboard_scoring.challenge.website_definition import LONGEST_CITATION, LONGEST_SUMMARY
from affectboard_scoring.challenge.website_files import LONGEST_PAGE, PICTURE_ENDINGS
from affectboard_scoring.challenge.website_pictures import LARGEST_PICTURE_MB

from ..challenges.changes import locked
from ..challenges.models import Challenge
from ..loading.editing import edit_challenge
from ..web.challenge_pages import challenge_page
from ..web.edits import EditForm, edited
from ..web.forms import accepted, posted, text_area
from ..web.signed_in import SignedInRequest
from ..website import editing
from ..website.contents import Contents
from ..website.pictures import add_picture, remove_picture
from .access import console, done


def _markdown_field() -> forms.CharField:
    return forms.CharField(
        max_length=LONGEST_PAGE,
        required=False,
        strip=False,
        widget=text_area(18),
        help_text="Markdown, with tables and $maths$. Link to a page as [the rules](rules.md), "
        "and show a picture as ![what it shows](name.png).",
    )


class DescriptionForm(EditForm):
    description = _markdown_field()


class PageForm(EditForm):
    title = forms.CharField(max_length=200)
    text = _markdown_field()


class FactsForm(EditForm):
    summary = forms.CharField(
        max_length=LONGEST_SUMMARY,
        required=False,
        widget=text_area(2),
        help_text="It stands under the title, and in the preview of a link.",
    )
    logo = forms.ChoiceField(required=False)
    banner = forms.ChoiceField(required=False, help_text="A wide picture, about 1600 by 400.")
    organizers = forms.CharField(
        max_length=60_000,
        required=False,
        widget=text_area(4),
        help_text="One a line: name | affiliation | https://example.org. Only the name is needed.",
    )
    contact = forms.CharField(
        max_length=300, required=False, help_text="An e-mail address or a web address."
    )
    dates = forms.CharField(
        max_length=30_000,
        required=False,
        label="Key dates",
        widget=text_area(4),
        help_text="One a line: “Workshop | 2027-10-17”, or “Registration ends | 2027-07-01 23:59 "
        "AoE”. Leave out the dates of phases and papers, which the site adds.",
    )
    citation = forms.CharField(
        max_length=LONGEST_CITATION,
        required=False,
        label="How to cite",
        widget=text_area(6),
        help_text="BibTeX or plain words, shown as typed.",
    )

    def __init__(self, *args: Any, pictures: list[str], **options: Any) -> None:
        super().__init__(*args, **options)
        choices = [("", "None"), *((path, path) for path in pictures)]
        for name in ("logo", "banner"):
            self.fields[name].choices = choices  # type: ignore[attr-defined]


class PictureForm(forms.Form):
    file = forms.FileField(
        label="Picture",
        widget=forms.FileInput({"accept": ",".join(PICTURE_ENDINGS)}),
        help_text=f"PNG, JPEG, GIF, WebP or SVG, up to {LARGEST_PICTURE_MB} MB. Whoever sees the "
        "challenge can see it. It replaces one that you uploaded under the same name.",
    )


@console
def website(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    contents = Contents(challenge)
    read = partial(editing.fact_values, challenge)
    save = partial(editing.edit_facts, request.user, challenge)
    form = posted(request, FactsForm, pictures=list(contents.pictures), initial=read())
    if edited(request, form, locked(challenge), read, save):
        return done(request, "Saved.", "console_website", challenge)
    return challenge_page(
        request,
        challenge,
        "console/website.html",
        form=form,
        contents=contents,
        pages=list(zip([None, *contents.pages], contents.pages, strict=False)),
        broken_links=contents.broken_links(),
    )


@console
def description(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    def read() -> dict[str, Any]:
        return {"description": challenge.description}

    save = partial(edit_challenge, request.user, challenge)
    form = posted(request, DescriptionForm, initial=read())
    if "preview" not in request.POST and edited(request, form, locked(challenge), read, save):
        return done(request, "The description is saved.", "console_website", challenge)
    contents = Contents(challenge)
    text = _typed(form, "description")
    return challenge_page(
        request,
        challenge,
        "console/website_page.html",
        heading="The front page's description",
        form=form,
        contents=contents,
        preview=contents.description(text),
        broken_links=contents.broken_links_in(text, contents.website.description_path),
    )


@console
def page(request: SignedInRequest, challenge: Challenge, pk: int | None = None) -> HttpResponse:
    def read() -> dict[str, Any]:
        return {} if pk is None else vars(editing.find_page(challenge, pk))

    stored = read()
    save = partial(editing.edit_page, request.user, challenge, pk)
    form = posted(request, PageForm, initial=stored)
    if "preview" not in request.POST and edited(request, form, locked(challenge), read, save):
        return done(request, "The page is saved.", "console_website", challenge)
    contents = Contents(challenge)
    text, path = _typed(form, "text"), stored.get("path", "")
    return challenge_page(
        request,
        challenge,
        "console/website_page.html",
        heading="A new page" if pk is None else f"The page “{stored['title']}”",
        pk=pk,
        form=form,
        contents=contents,
        preview=contents.under_title(_typed(form, "title").strip(), text, path),
        broken_links=contents.broken_links_in(text, path),
    )


def _typed(form: forms.Form, name: str) -> str:
    """What the field shows, unless it was refused."""
    return "" if form[name].errors else (form[name].value() or "").replace("\r\n", "\n")


@require_POST
@console
def move_page(request: SignedInRequest, challenge: Challenge, pk: int, before: int) -> HttpResponse:
    editing.move_page(request.user, challenge, pk, before)
    return redirect("console_website", challenge.slug)


@require_POST
@console
def remove_page(request: SignedInRequest, challenge: Challenge, pk: int) -> HttpResponse:
    editing.remove_page(request.user, challenge, pk)
    return done(request, "The page is removed.", "console_website", challenge)


@console
def pictures(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    def add(file: Any) -> None:
        path, new = add_picture(request.user, challenge, file)
        messages.success(request, f"{path} is {'added' if new else 'replaced'}.")

    form = posted(request, PictureForm)
    if accepted(form, add):
        return redirect("console_pictures", challenge.slug)
    return challenge_page(
        request, challenge, "console/pictures.html", form=form, pictures=challenge.pictures.all()
    )


@require_POST
@console
def drop_picture(request: SignedInRequest, challenge: Challenge, pk: int) -> HttpResponse:
    remove_picture(request.user, challenge, pk)
    return done(request, "The picture is removed.", "console_pictures", challenge)

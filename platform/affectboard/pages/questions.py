"""The pages of questions and answers, and the choice of mail."""

from functools import partial

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import redirect_to_login
from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_safe

from ..accounts.models import User
from ..challenges.access import find_challenge
from ..questions import asking, mailing
from ..questions.models import Question
from ..runtime.errors import Missing
from ..web.challenge_pages import challenge_page
from ..web.edits import EditForm, edited
from ..web.forms import accepted, posted, text_area
from ..web.paging import PAGE_SIZE, detailed_page_of, page_of
from ..web.search import matching
from ..web.signed_in import SignedInRequest

_MARKDOWN = "Markdown, with maths between dollar signs."


class QuestionForm(forms.Form):
    title = forms.CharField(max_length=200, label="Your question, in one line")
    text = forms.CharField(
        max_length=asking.LONGEST_TEXT, widget=text_area(7), label="Details", help_text=_MARKDOWN
    )
    private = forms.BooleanField(
        required=False,
        label="Ask the organizers alone",
        help_text="Otherwise anyone can read it, with your name. Quote no licensed data in public.",
    )

    def keep_private(self) -> None:
        field = self.fields["private"]
        field.initial = field.disabled = True
        field.help_text = "You can ask in public once you are admitted."


class ReplyForm(forms.Form):
    text = forms.CharField(
        max_length=asking.LONGEST_TEXT, widget=text_area(5), label="Your reply", help_text=_MARKDOWN
    )


class MailForm(EditForm):
    announcements = forms.BooleanField(required=False, label="Mail me announcements")
    questions = forms.BooleanField(
        required=False,
        label="Mail me about questions",
        help_text="You hear of replies where you have written. Organizers hear of every question.",
    )


@require_safe
def questions(request: HttpRequest, slug: str) -> HttpResponse:
    challenge = find_challenge(request.user, slug)
    found = asking.readable_questions(request.user, challenge)
    if request.GET.get("show") == "unanswered":
        found &= asking.unanswered(challenge)
    found = matching(found, request.GET.get("q", ""), "title", "text")
    page = detailed_page_of(request, found, _with_replies)
    return challenge_page(request, challenge, "questions/list.html", page=page)


def _with_replies(found: QuerySet[Question]) -> QuerySet[Question]:
    replies = Count("replies", filter=Q(replies__hidden=False))
    return found.annotate(reply_count=replies).select_related("author").defer("text")


@login_required
def ask(request: SignedInRequest, slug: str) -> HttpResponse:
    challenge = find_challenge(request.user, slug)
    form = posted(request, QuestionForm)
    # A disabled box is not sent, so the page itself says that it showed one.
    was_private = "private_only" in request.POST
    if was_private or not asking.may_write_in_public(request.user, challenge):
        form.keep_private()
    asked = []
    if accepted(form, lambda **fields: asked.append(asking.ask(request.user, challenge, **fields))):
        return redirect(asked[0])
    return challenge_page(request, challenge, "questions/ask.html", form=form)


def question(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    challenge = find_challenge(request.user, slug)
    user = request.user if isinstance(request.user, User) else None
    if user is None and request.method == "POST":
        return redirect_to_login(request.path)
    try:
        found = asking.find_question(request.user, challenge, pk)
    except Missing:
        if user is None:  # it may be their own, and they have followed a link in a mail
            return redirect_to_login(request.get_full_path())
        raise
    replies = asking.readable_replies(request.user, found).select_related("author")
    form = posted(request, ReplyForm)
    if user and accepted(form, partial(asking.reply, user, challenge, pk)):
        last_page = (replies.count() - 1) // PAGE_SIZE + 1
        return redirect(f"{found.get_absolute_url()}?page={last_page}#last")
    return challenge_page(
        request,
        challenge,
        "questions/question.html",
        question=found,
        page=page_of(request, replies),
        form=form,
        obstacle=asking.obstacle_to_reply(request.user, found),
    )


@login_required
def mail_choices(request: SignedInRequest, slug: str) -> HttpResponse:
    challenge = find_challenge(request.user, slug)
    stored = partial(mailing.choices_of, request.user, challenge)
    form = posted(request, MailForm, initial=stored())
    save = partial(mailing.choose, request.user, challenge)
    if edited(request, form, transaction.atomic(), stored, save):
        messages.success(request, "Saved.")
        return redirect("mail_choices", slug)
    return challenge_page(request, challenge, "questions/mail.html", form=form)

"""A team's paper, and its answers about a submission."""

from contextlib import nullcontext
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.http import require_POST, require_safe

from ..challenges.access import find_challenge
from ..challenges.changes import locked
from ..challenges.models import Challenge, Phase
from ..papers import handing_in
from ..papers.models import Paper
from ..participation.licences import admission_of
from ..participation.models import Team
from ..participation.teams import team_of
from ..runtime.errors import Conflict
from ..runtime.sizes import DOCUMENT_MB
from ..submissions import answers
from ..submissions.models import Submission
from ..submissions.scores import find_submission
from ..web.answer_forms import AnswersForm
from ..web.challenge_pages import challenge_page
from ..web.downloads import send_stored
from ..web.edits import edited
from ..web.forms import posted, received_at
from ..web.signed_in import SignedInRequest


class PaperForm(AnswersForm):
    for_team = forms.IntegerField(widget=forms.HiddenInput, required=False)
    file = forms.FileField(
        allow_empty_file=True,
        label="The paper",
        help_text=f"A PDF of up to {DOCUMENT_MB} MB. Only your team and the organizers see it.",
        widget=forms.FileInput(attrs={"accept": ".pdf"}),
    )
    title = forms.CharField(max_length=handing_in.LONGEST_TITLE, label="Its title")

    def __init__(self, *args: Any, team: Team, paper: Paper | None, **options: Any) -> None:
        super().__init__(
            *args,
            labels=team.challenge.team_fields,
            answers=paper.answers if paper else {},
            initial={"title": paper.title if paper else ""},
            **options,
        )
        self.fields["for_team"].initial = team.pk
        if paper:
            self.fields["file"].required = False
            self.fields["file"].label = "A new PDF"


def _handed_in(request: SignedInRequest, form: PaperForm, challenge: Challenge, team: Team) -> bool:
    def read() -> dict[str, str]:
        stored = handing_in.paper_of(team) or Paper()
        return {"title": stored.title} | form.values(stored.answers)

    def save(for_team: int | None, file: Any, title: str | None = None, **values: str) -> None:
        if for_team not in (None, team.pk):
            raise Conflict(
                f"You have joined “{team}” since you opened this page, so nothing was handed in. "
                "Open the page again."
            )
        at = received_at(request)
        handing_in.hand_in(request.user, challenge, at, file, title, form.answers(values))

    # The rule takes the lock itself, once the file is stored.
    return edited(request, form, nullcontext(), read, save)


@login_required
def paper(request: SignedInRequest, slug: str) -> HttpResponse:
    received_at(request)
    challenge = find_challenge(request.user, slug)
    team = team_of(request.user, challenge)
    found = handing_in.paper_of(team) if team else None
    form = posted(request, PaperForm, team=team, paper=found) if team else None
    if team and form and _handed_in(request, form, challenge, team):
        with_file = form.cleaned_data["file"]
        messages.success(request, "The paper is handed in." if with_file else "Saved.")
        return redirect("paper", slug)
    return challenge_page(
        request,
        challenge,
        "papers/paper.html",
        team=team,
        admission=admission_of(request.user, challenge),
        paper=found,
        due=handing_in.due_for(challenge, team),
        form=form,
        limited=challenge.phases.exclude(paper_rule=Phase.PaperRule.NONE),
    )


@require_safe
@login_required
def paper_file(request: SignedInRequest, pk: int) -> HttpResponseBase:
    found = handing_in.find_paper(request.user, pk)
    return send_stored(request, found.stored, found.file_name, found.size, found.sha256)


def answers_form(request: SignedInRequest, submission: Submission) -> Any:
    labels = answers.fields_in(submission.phase)
    return posted(request, AnswersForm, labels=labels, answers=submission.answers)


@require_POST
@login_required
def submission_answers(request: SignedInRequest, pk: int) -> HttpResponse:
    submission, _ = find_submission(request.user, pk)
    answers.require_own(request.user, submission)
    challenge = submission.phase.challenge
    form = answers_form(request, submission)
    if not form.labels:
        raise Conflict("The organizers ask nothing about this submission, so nothing was saved.")

    def read() -> dict[str, str]:
        submission.refresh_from_db(fields=["answers"])
        return form.values(submission.answers)

    def save(**values: str) -> None:
        answers.correct_answers(request.user, submission, form.answers(values))

    if edited(request, form, locked(challenge), read, save):
        messages.success(request, "The answers are saved.")
        return redirect(submission)
    heading = f"About submission {submission.pk}"
    return challenge_page(
        request, challenge, "papers/answers.html", form=form, heading=heading, button="Save"
    )

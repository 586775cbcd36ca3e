"""The call for papers, and who has answered it."""

from functools import partial
from typing import Any, cast

from django import forms
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.http import HttpResponse, HttpResponseBase
from django.views.decorators.http import require_safe

from ..challenges.changes import locked
from ..challenges.models import Challenge, Phase
from ..papers import call
from ..papers.handing_in import current_papers
from ..papers.models import Paper
from ..publishing.exports import EXPORTS
from ..runtime.text import spreadsheet_csv
from ..runtime.zipping import Stored
from ..submissions.answers import unanswered
from ..submissions.models import Submission
from ..web.challenge_pages import challenge_page
from ..web.downloads import send_zip
from ..web.edits import EditForm, edited
from ..web.forms import posted, text_area
from ..web.paging import page_of
from ..web.search import matching
from ..web.signed_in import SignedInRequest
from .access import console, done
from .forms import InstantField


class CallForm(EditForm):
    paper_deadline = InstantField(
        required=False,
        help_text="The last moment at which an upload may end. Empty: no papers are asked for.",
    )
    team_fields = forms.CharField(
        required=False,
        max_length=5_000,
        widget=text_area(3),
        label="Each team must state",
        help_text="With its paper. One field on a line, such as “Authors”.",
    )
    submission_fields = forms.CharField(
        required=False,
        max_length=5_000,
        widget=text_area(3),
        label="Each submission must state",
        help_text="In phases on a test set. One field on a line, such as “Outside data”.",
    )
    limited_phases = forms.MultipleChoiceField(
        required=False,
        widget=forms.CheckboxSelectMultiple,
        label="Phases that need a paper",
        help_text="A team without one stays on their boards, but loses its rank at the paper "
        "deadline, or when you publish if that comes first.",
    )

    def __init__(self, *args: Any, challenge: Challenge, **options: Any) -> None:
        super().__init__(*args, **options)
        phases = challenge.phases.filter(published_at=None).values_list("slug", "title")
        field = cast(forms.ChoiceField, self.fields["limited_phases"])
        field.choices = list(phases)
        field.error_messages["invalid_choice"] = "The phase %(value)s is published or removed."
        if not phases and not self.data.get("limited_phases"):
            del self.fields["limited_phases"]


def _teams(challenge: Challenge) -> QuerySet[Any]:
    """Those that are gone have no name key."""
    return challenge.teams.exclude(name_key=None).annotate(
        has_paper=Exists(Paper.objects.filter(team=OuterRef("pk"), current=True)),
        has_entries=Exists(Submission.objects.filter(team=OuterRef("pk"))),
    )


@console
def papers(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    read = partial(call.call_of, challenge)
    form = posted(request, CallForm, challenge=challenge, initial=read())
    if edited(
        request, form, locked(challenge), read, partial(call.edit_call, request.user, challenge)
    ):
        return done(request, "Saved.", "console_papers", challenge)
    challenge.refresh_from_db()  # a refused edit must not show as if it were stored
    teams = _teams(challenge)
    counts = teams.aggregate(teams=Count("pk"), papers=Count("pk", filter=Q(has_paper=True)))
    show = request.GET.get("show", "")
    if show in ("in", "missing"):
        teams = teams.filter(has_paper=show == "in")
    teams = matching(teams, request.GET.get("q", ""), "name")
    page = page_of(request, teams.select_related("captain").order_by("name_key"))
    by_team = {one.team_id: one for one in current_papers(challenge).filter(team__in=list(page))}
    rows = [
        (team, paper, paper and unanswered(challenge.team_fields, paper.answers))
        for team in page
        for paper in [by_team.get(team.pk)]
    ]
    fixed = challenge.phases.exclude(published_at=None).exclude(paper_rule=Phase.PaperRule.NONE)
    return challenge_page(
        request,
        challenge,
        "papers/console.html",
        form=form,
        counts=counts,
        show=show,
        page=page,
        rows=rows,
        fixed=fixed,
    )


@require_safe
@console
def all_papers(request: SignedInRequest, challenge: Challenge) -> HttpResponseBase:
    folder = f"{challenge.slug}-papers"
    members: dict[str, str | Stored] = {
        f"{folder}/papers.csv": "\ufeff" + spreadsheet_csv(EXPORTS["papers"](challenge))
    }
    for paper in current_papers(challenge).order_by("pk"):
        members[f"{folder}/{paper.file_name}"] = Stored(paper.stored)
    return send_zip(members, f"{folder}.zip")

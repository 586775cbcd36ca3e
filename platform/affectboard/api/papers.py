from datetime import datetime
from typing import Any

from django.http import HttpResponseBase
from ninja import File, Form, Router, Schema, UploadedFile

from ..challenges.access import find_challenge
from ..papers import handing_in
from ..participation.teams import require_team
from ..web.downloads import send_stored
from ..web.forms import received_at
from ..web.signed_in import SignedInRequest
from .answers import parsed_answers
from .schemas import ERRORS

router = Router(tags=["Papers"])


class Paper(Schema):
    id: int
    title: str
    answers: dict[str, str]
    size: int
    sha256: str
    received_at: datetime


class PaperStanding(Schema):
    deadline: datetime | None
    paper: Paper | None
    unanswered_fields: list[str]
    unanswered_submissions: list[int]


@router.get("/challenges/{slug:slug}/paper", response={200: PaperStanding, **ERRORS})
def get_paper(request: SignedInRequest, slug: str) -> Any:
    """Your team's paper, if it has handed one in, and the answers that it still owes."""
    team = require_team(request.user, find_challenge(request.user, slug))
    owed = handing_in.owed_by(team)
    return {
        "deadline": owed.due.at,
        "paper": handing_in.paper_of(team),
        "unanswered_fields": team.challenge.team_fields if owed.paper else owed.team_fields,
        "unanswered_submissions": owed.submissions,
    }


@router.post("/challenges/{slug:slug}/paper", response={200: PaperStanding, **ERRORS})
def hand_in_paper(
    request: SignedInRequest,
    slug: str,
    file: File[UploadedFile | None] = None,
    title: Form[str] = "",
    answers: Form[str] = "",
) -> Any:
    """Hand in or replace your team's PDF. What you leave out stays as it was.

    `answers` is a JSON object with a text for each of the challenge's `team_fields`.
    """
    ended_at = received_at(request)
    challenge = find_challenge(request.user, slug)
    given = parsed_answers(answers)
    handing_in.hand_in(request.user, challenge, ended_at, file, title or None, given)
    return get_paper(request, slug)


@router.get("/papers/{int:id}/file", response={200: None, 206: None, 416: None, **ERRORS})
def get_paper_file(request: SignedInRequest, id: int) -> HttpResponseBase:
    """The PDF, for its team and the organizers."""
    paper = handing_in.find_paper(request.user, id)
    return send_stored(request, paper.stored, paper.file_name, paper.size, paper.sha256)

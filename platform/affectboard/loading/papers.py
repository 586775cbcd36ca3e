"""Bring a folder's call for papers into its challenge."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from affectboard_scoring.challenge.papers_definition import PapersDefinition

from ..accounts.models import User
from ..challenges.models import Challenge
from ..papers.call import call_of, edit_call
from .merging import Merger

_NO_CALL: dict[str, Any] = {
    "deadline": None,
    "team_fields": [],
    "submission_fields": [],
    "needed_in": [],
}


@dataclass
class _Call:
    """Stands in for a row, since the call is spread over the challenge and its phases."""

    deadline: datetime | None
    team_fields: list[str]
    submission_fields: list[str]
    needed_in: list[str]
    loaded: dict[str, Any]


def load_papers(
    actor: User | None,
    challenge: Challenge,
    given: PapersDefinition | None,
    merger: Merger,
    new: bool,
) -> None:
    """A folder that has never had [papers] leaves the console's call alone."""
    if given is None and "papers" not in challenge.loaded:
        return
    values = {name: getattr(given or PapersDefinition(), name) for name in _NO_CALL}
    loaded = _NO_CALL | challenge.loaded.get("papers", {})
    unpublished = list(challenge.phases.filter(published_at=None).values_list("slug", flat=True))
    for one in (values, loaded):
        one["needed_in"] = [slug for slug in unpublished if slug in one["needed_in"]]
    before = call_of(challenge)
    fields = challenge.team_fields, challenge.submission_fields
    call = _Call(before["paper_deadline"], *fields, before["limited_phases"], loaded)
    merger.merge(call, "Papers", values, new)
    challenge.loaded["papers"] = call.loaded
    challenge.save(update_fields=["loaded"])
    wanted = {
        "paper_deadline": call.deadline,
        "team_fields": "\n".join(call.team_fields),
        "submission_fields": "\n".join(call.submission_fields),
        "limited_phases": call.needed_in,
    }
    if wanted != before:
        edit_call(actor, challenge, **wanted)

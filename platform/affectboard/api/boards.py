from typing import Any

from django.http import HttpRequest
from msgspec import structs
from ninja import Router, Schema

from ..challenges.access import find_challenge
from ..leaderboards.reading import combined_boards
from .auth import ANYONE
from .schemas import ERRORS

router = Router(tags=["Submissions and leaderboards"])


class CombinedBoard(Schema):
    slug: str
    title: str
    phase: str
    tracks: list[str]
    combine: str
    formula: str | None
    higher_is_better: bool


@router.get(
    "/challenges/{slug:slug}/boards", auth=ANYONE, response={200: list[CombinedBoard], **ERRORS}
)
def list_boards(request: HttpRequest, slug: str) -> Any:
    """The boards that combine several tracks, once for each phase that has them.

    `combine` is mean, mean_rank or formula. A board's entries are read like a track's.
    """
    return [
        structs.asdict(combination) | {"phase": phase.slug}
        for phase in find_challenge(request.user, slug).phases.all()
        for combination in combined_boards(phase).values()
    ]

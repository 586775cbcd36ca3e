"""Hand in a team's paper, and say what a team still owes."""

import hashlib
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import IO, cast

from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from ..accounts.models import User
from ..challenges.access import is_organizer, require_visible
from ..challenges.changes import boards_changed, locked, log, notify
from ..challenges.models import Challenge, Phase
from ..participation.ledger import Ledger
from ..participation.models import Team
from ..participation.teams import team_of
from ..runtime import storage
from ..runtime.errors import Conflict, Denied, Invalid, Missing, TooLarge
from ..runtime.rates import Rate
from ..runtime.sizes import DOCUMENT_MB
from ..runtime.text import clean_line, utc_text
from ..submissions.answers import changed_answers, completed, lacking_answers, unanswered
from ..submissions.intake import entitled_team
from .models import Paper

HAND_INS = Rate("changes to a paper", 30, "hour")
LONGEST_TITLE = 300
_END = 1 << 16  # the last bytes, among which a whole PDF has its closing mark


def current_papers(challenge: Challenge) -> QuerySet[Paper]:
    return Paper.objects.filter(team__challenge=challenge, current=True).select_related("team")


def paper_of(team: Team) -> Paper | None:
    return team.papers.filter(current=True).first()


def find_paper(user: User, pk: int) -> Paper:
    """Only for its team and the organizers."""
    if paper := Paper.objects.filter(pk=pk).select_related("team__challenge").first():
        challenge = require_visible(user, paper.team.challenge)
        if paper.team == team_of(user, challenge) or is_organizer(user, challenge):
            return paper
    raise Missing("Your team has no such paper.")


def _read_pdf(file: IO[bytes]) -> bytes:
    file.seek(0)
    data = file.read(DOCUMENT_MB * 1_000_000 + 1)
    if len(data) > DOCUMENT_MB * 1_000_000:
        raise TooLarge(f"The paper is larger than the limit of {DOCUMENT_MB} MB.")
    if not data:
        raise Invalid("The file is empty. Export the paper as a PDF again.")
    if data.startswith((b"PK", b"\xd0\xcf\x11\xe0")):
        raise Invalid("That is a Word file or an archive, not a PDF. Export the paper as a PDF.")
    if b"%PDF-" not in data[:1024]:
        raise Invalid("That file is not a PDF, whatever its name. Export the paper as a PDF.")
    if b"%%EOF" not in data[-_END:]:
        raise Invalid("The PDF is cut short. Export or download it again, and send it whole.")
    return data


@dataclass(frozen=True)
class Due:
    """When a team's paper is due."""

    at: datetime | None
    extended: bool

    @property
    def is_ahead(self) -> bool:
        return self.at is not None and timezone.now() <= self.at


def due_for(challenge: Challenge, team: Team | None) -> Due:
    common = challenge.paper_deadline
    at = Ledger(team).paper_deadline if team and common else common
    return Due(at, at != common)


def _require_in_time(team: Team, at: datetime) -> None:
    if (deadline := Ledger(team).paper_deadline) is None:
        raise Denied("This challenge asks for no papers.")
    if at > deadline:
        raise Denied(
            f"Papers were due at {utc_text(deadline)}, "
            f"and this arrived at {utc_text(at)}. Nothing was changed."
        )


def hand_in(
    user: User,
    challenge: Challenge,
    at: datetime,
    file: IO[bytes] | None = None,
    title: str | None = None,
    answers: Mapping[str, str] | None = None,
) -> Paper:
    """`at` is the end of the upload. What is not given stays as it was handed in before."""
    entitled_team(user, challenge)
    HAND_INS.spend(user.pk)
    data = None if file is None else _read_pdf(file)
    sha256 = hashlib.sha256(data).hexdigest() if data else ""

    def plan() -> tuple[Paper | None, Paper]:
        team = entitled_team(user, challenge)
        before = paper_of(team)
        if not before:
            _require_in_time(team, at)
            if not data:
                raise Invalid("Attach the paper as a PDF.")
        draft = Paper(team=team, user=user, sha256=sha256, size=len(data or b""), received_at=at)
        kept = before or draft
        draft.title = clean_line(kept.title if title is None else title, "title", LONGEST_TITLE)
        draft.answers = completed(challenge.team_fields, answers or {}, kept.answers)
        if before and (_is_new_file(before, draft) or _changes(before, draft)):
            _require_in_time(team, at)  # a repeat is no change, and so is never late
        return before, draft

    # The file is safe before a record names it, and no lock waits for it.
    stored = ""
    if _is_new_file(*plan()):
        stored = storage.put(f"papers/{challenge.slug}/{uuid.uuid4().hex}.pdf", cast(bytes, data))
    with locked(challenge):
        try:
            before, draft = plan()
            if _is_new_file(before, draft) and not stored:
                raise Conflict("Your team has just handed in another PDF. Send yours again.")
        except Denied:
            if stored:
                storage.discard(stored)
            raise
        if before and not stored:
            return _describe(before, draft)
        draft.stored = stored
        return _record(draft)


def _is_new_file(before: Paper | None, draft: Paper) -> bool:
    return before is None or draft.sha256 not in ("", before.sha256)


def _changes(before: Paper, draft: Paper) -> str:
    title = changed_answers({"title": before.title}, {"title": draft.title})
    return "; ".join(filter(None, [title, changed_answers(before.answers, draft.answers)]))


def _describe(paper: Paper, draft: Paper) -> Paper:
    if changes := _changes(paper, draft):
        paper.title, paper.answers = draft.title, draft.answers
        paper.save(update_fields=["title", "answers"])
        log(paper.team.challenge, draft.user, "described a paper", f"{paper.team}: {changes}")
    return paper


def _record(paper: Paper) -> Paper:
    team = paper.team
    challenge = team.challenge
    replaced = team.papers.filter(current=True).update(current=False)
    paper.save()
    action = "replaced a paper" if replaced else "handed in a paper"
    log(challenge, paper.user, action, f"{team}: “{paper.title}”")
    if not replaced and challenge.phases.filter(paper_rule=Phase.PaperRule.APPLIED).exists():
        boards_changed.send(None, challenge=challenge)
    notify(
        challenge,
        team.members(),
        f"The paper of {team} has arrived",
        f"{paper.user.name} handed in “{paper.title}” at {utc_text(paper.received_at)}."
        + (" It replaces the earlier PDF." if replaced else ""),
        reverse("paper", args=[challenge.slug]),
    )
    return paper


@dataclass(frozen=True)
class Owed:
    paper: bool
    needed_in: list[Phase]  # those that rank no team without it
    team_fields: list[str]  # asked since the paper was handed in
    submissions: list[int]  # those that lack an answer
    due: Due


def owed_by(team: Team) -> Owed:
    challenge = team.challenge
    paper = paper_of(team)
    lacks_paper = bool(challenge.paper_deadline) and not paper
    limited = challenge.phases.filter(published_at=None).exclude(paper_rule=Phase.PaperRule.NONE)
    due = due_for(challenge, team)
    still_asked = challenge.team_fields if due.is_ahead else []
    return Owed(
        lacks_paper,
        list(limited) if lacks_paper else [],
        unanswered(still_asked, paper.answers) if paper else [],
        lacking_answers(team),
        due,
    )

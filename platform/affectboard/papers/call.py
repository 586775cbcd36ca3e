"""The call for papers: what organizers ask, by when, and which rankings depend on it."""

from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from affectboard_scoring.challenge.papers_definition import LONGEST_LABEL, MOST_FIELDS

from ..accounts.models import User
from ..challenges.changes import boards_changed, locked, log, what_changed
from ..challenges.models import Challenge, Phase
from ..challenges.zones import zone_name, zone_named
from ..participation.models import Ruling, Team
from ..runtime.errors import Conflict, Invalid
from ..runtime.text import clean_line
from ..submissions.answers import label_key
from ..submissions.models import STANDING

Rule = Phase.PaperRule


def call_of(challenge: Challenge) -> dict[str, Any]:
    """By the names that `edit_call` takes. Fields are text, with one label on a line."""
    deadline = challenge.paper_deadline
    limited = challenge.phases.filter(published_at=None).exclude(paper_rule=Rule.NONE)
    return {
        "paper_deadline": deadline and deadline.astimezone(zone_named(challenge.paper_zone)),
        "team_fields": "\n".join(challenge.team_fields),
        "submission_fields": "\n".join(challenge.submission_fields),
        "limited_phases": list(limited.values_list("slug", flat=True)),
    }


def _labels(text: str) -> list[str]:
    lines = (clean_line(line, "field's name", LONGEST_LABEL, False) for line in text.splitlines())
    labels = list(filter(None, lines))
    if len(labels) > MOST_FIELDS:
        raise Invalid(f"Ask for at most {MOST_FIELDS} fields in each list.")
    if len(set(map(label_key, labels))) < len(labels):
        raise Invalid("A field stands twice in one list.")
    if any("=" in label for label in labels):
        raise Invalid("A field's name cannot hold “=”, which ends it on the command line.")
    return labels


def edit_call(organizer: User | None, challenge: Challenge, **changes: Any) -> None:
    """Changes what is given. A published phase keeps its rule."""
    with locked(challenge):
        before = call_of(challenge)
        wanted = before | changes
        challenge.paper_deadline = deadline = wanted["paper_deadline"]
        challenge.paper_zone = zone_name(deadline) if deadline else "UTC"
        challenge.team_fields = _labels(wanted["team_fields"])
        challenge.submission_fields = _labels(wanted["submission_fields"])
        limited = wanted["limited_phases"]
        if not deadline and (limited or challenge.team_fields):
            raise Invalid(
                "Set a paper deadline. Without one, teams can hand in neither a paper nor the "
                "fields that go with it."
            )
        if published := challenge.phases.filter(slug__in=limited).exclude(published_at=None).last():
            raise Conflict(f"The results of “{published}” are published, so its ranking stays.")
        challenge.save(
            update_fields=["paper_deadline", "paper_zone", "team_fields", "submission_fields"]
        )
        rule = Rule.ANNOUNCED if challenge.takes_papers() else Rule.APPLIED
        for phase in challenge.phases.filter(published_at=None):
            _set_rule(phase, rule if phase.slug in limited else Rule.NONE)
        if detail := what_changed(before, call_of(challenge)):
            log(challenge, organizer, "edited the call for papers", detail.replace("\n", ", "))


def _set_rule(phase: Phase, rule: str) -> None:
    if rule != phase.paper_rule:
        phase.paper_rule = rule
        phase.save(update_fields=["paper_rule"])
        boards_changed.send(None, challenge=phase.challenge)


def apply_rule(phase: Phase) -> None:
    """Under the challenge's lock. From now on, a team without a paper has no rank."""
    if phase.paper_rule == Rule.ANNOUNCED:
        _set_rule(phase, Rule.APPLIED)


def apply_due_rules() -> None:
    """Boards are stored, so someone must tell them that a deadline has passed."""
    due = Phase.objects.filter(
        paper_rule=Rule.ANNOUNCED, published_at=None, challenge__paper_deadline__lt=timezone.now()
    )
    for challenge in Challenge.objects.filter(pk__in=due.values("challenge")):
        with locked(challenge):
            for phase in due.filter(challenge=challenge):
                apply_rule(phase)


def teams_without_paper(challenge: Challenge) -> QuerySet[Team]:
    return challenge.teams.exclude(papers__current=True)


def entrants_without_paper(phase: Phase) -> QuerySet[Team]:
    """The teams that have entered the phase, and that its rule leaves unranked."""
    entered = phase.submissions.filter(status__in=STANDING).exclude(team=None).values("team")
    lacking = teams_without_paper(phase.challenge)
    return lacking.filter(pk__in=entered, disqualified_at=None)


def still_due(challenge: Challenge, teams: QuerySet[Team]) -> datetime | None:
    """The last deadline for a paper of these teams, if that is ahead."""
    grants = Ruling.objects.filter(team__in=teams, kind=Ruling.Kind.PAPER_DEADLINE)
    withdrawn = Ruling.objects.exclude(withdraws=None).values("withdraws")
    newest = dict(grants.exclude(pk__in=withdrawn).order_by("pk").values_list("team", "closes"))
    last = max(filter(None, [challenge.paper_deadline, *newest.values()]), default=None)
    return last if last and last > timezone.now() else None

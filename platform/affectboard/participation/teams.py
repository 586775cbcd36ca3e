"""Founding, describing, joining and leaving a team."""

import unicodedata

from django.db.models import Exists, F, Max, OuterRef, Q, QuerySet, Subquery
from django.urls import reverse
from django.utils import timezone

from ..accounts.models import User
from ..challenges.access import Viewer
from ..challenges.changes import boards_changed, locked, log, notify, what_changed
from ..challenges.models import Challenge
from ..runtime.appearance import clean_name, look_key, visible
from ..runtime.errors import Conflict, Denied, Invalid
from ..runtime.rates import Rate
from ..runtime.text import clean_line, clean_link
from .carrying import by_track, in_words
from .identity import same_person
from .ledger import Ledger, carried_by
from .licences import require_admitted
from .models import Attempt, Invitation, Membership, MergeOffer, Team

TEAM_CHANGES = Rate("changes to a team", 60, "hour")


def team_of(viewer: Viewer, challenge: Challenge) -> Team | None:
    if not isinstance(viewer, User):
        return None
    return challenge.teams.filter(memberships__user=viewer, memberships__left_at=None).first()


def team_page(challenge: Challenge) -> str:
    return reverse("team", args=[challenge.slug])


def require_team(viewer: Viewer, challenge: Challenge) -> Team:
    if (team := team_of(viewer, challenge)) is None:
        raise Denied("Create or join a team first. A team of one is fine.")
    return team


def require_captain(user: User, challenge: Challenge) -> Team:
    if (team := require_team(user, challenge)).captain_id != user.pk:
        raise Denied("Only the team's captain can do that.")
    return team


def require_qualified(team: Team) -> None:
    if team.disqualified_at:
        raise Denied(f"The team “{team.name}” is disqualified. Its ledger says why.")


def name_key(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())[:400]


def team_named(challenge: Challenge, name: str) -> Team:
    """One that has members."""
    name = clean_line(name, "team's name")
    team = challenge.teams.filter(name_key=name_key(name)).exclude(captain=None).first()
    if team is None:
        raise Invalid(f"There is no team called “{name}”.")
    return team


def clean_team_name(name: str) -> str:
    return clean_name(name, "team's name", 60)


def _give_name(team: Team, name: str) -> None:
    team.name = clean_team_name(name)
    team.name_key = name_key(team.name)
    team.look_key = look_key(team.name)
    others = team.challenge.teams.exclude(pk=team.pk).exclude(name_key=None)
    same_letters = Q(name_key__in=[team.name_key, name_key(visible(team.name))])
    if twin := others.filter(same_letters | Q(look_key=team.look_key)).first():
        raise Conflict(
            f"There is already a team called “{twin}”. Choose a name that looks different, "
            "or ask its captain to invite you."
        )


def new_team(challenge: Challenge, name: str) -> Team:
    team = Team(challenge=challenge)
    _give_name(team, name)
    team.save()
    return team


def found_team(user: User, challenge: Challenge, name: str) -> Team:
    TEAM_CHANGES.spend(user.pk)
    with locked(challenge):
        require_admitted(user, challenge)
        # Its last member may take its name again.
        abandoned_by(user, challenge).update(name_key=None)
        team = new_team(challenge, name)
        carried = in_words(by_track(add_member(team, user)))
        log(challenge, user, "founded a team", f"{team}. Carried attempts: {carried}.")
    return team


def _emptied_by(user: User, challenge: Challenge) -> QuerySet[Team]:
    """Empty teams of which this person was the last member."""
    last_to_leave = (
        Membership.objects.filter(team=OuterRef("team")).order_by("-left_at").values("pk")[:1]
    )
    theirs = Membership.objects.filter(
        same_person(challenge, user), challenge=challenge, pk=Subquery(last_to_leave)
    )
    return challenge.teams.filter(captain=None, disqualified_at=None, pk__in=theirs.values("team"))


def abandoned_by(user: User, challenge: Challenge) -> QuerySet[Team]:
    """Those of them that have entries."""
    with_entries = _emptied_by(user, challenge).filter(submissions__isnull=False)
    return challenge.teams.filter(pk__in=with_entries.values("pk"))


def require_merging_time(challenge: Challenge) -> None:
    for phase in challenge.phases.filter(post_challenge=False):
        if phase.on_test_set and phase.state() == "closed":
            raise Conflict(
                f"“{phase.title}” is closed. "
                "Entries cannot change teams until its results are published."
            )


def move_entries(target: Team, source: Team) -> None:
    """Move entries and rulings. A choice, paper, method or link counts unless `target` has one."""
    rival_choice = target.submissions.filter(
        chosen=True, phase=OuterRef("phase"), track=OuterRef("track")
    )
    source.submissions.filter(Exists(rival_choice)).update(chosen=False)
    source.submissions.update(team=target)
    source.zips.update(team=target)
    source.rulings.update(team=target)
    if target.papers.exists():
        source.papers.update(current=False)
    source.papers.update(team=target)
    target.method = target.method or source.method
    target.paper_url = target.paper_url or source.paper_url
    target.code_url = target.code_url or source.code_url
    target.save(update_fields=["method", "paper_url", "code_url"])


def add_member(team: Team, user: User) -> list[Attempt]:
    """Under the challenge's lock. Returns the attempts that the person brings to the team."""
    challenge = team.challenge
    if current := team_of(user, challenge):
        raise Conflict(
            f"{user.email} is already in the team “{current.name}”, and must leave it first."
        )
    earlier = Membership.objects.filter(same_person(challenge, user), challenge=challenge)
    latest = earlier.order_by("left_at").last()
    if latest and earlier.filter(left_at=None).exclude(team=team).exists():
        raise Conflict(
            f"One mailbox is one person, and that of {user.email} is already in a team here, "
            "under another account."
        )
    if latest and earlier.filter(left_at__gte=F("team__disqualified_at")).exists():
        raise Denied(f"{user.email} was in a disqualified team, and cannot take part in another.")
    require_qualified(team)
    members = team.members().count()
    if members >= challenge.team_size:
        raise Conflict(f"The team “{team.name}” is full: the limit is {challenge.team_size}.")
    brought = _bring_past(team, user, latest, alone=not members) if latest else []
    if not members:
        team.captain = user
        team.save(update_fields=["captain"])
    team.memberships.create(challenge=challenge, user=user)
    Invitation.objects.filter(team__challenge=challenge, email=user.email).delete()
    _mark_boards_changed(team)
    return brought


def _bring_past(team: Team, user: User, latest: Membership, alone: bool) -> list[Attempt]:
    """Entries that the person left behind, and the attempts that their earlier teams had spent."""
    # Entries follow their last member, or one person could leave a trail of ranked teams.
    for abandoned in abandoned_by(user, team.challenge):
        if not alone or team.submissions.exists():
            require_merging_time(team.challenge)
        move_entries(team, abandoned)
        Team.objects.filter(pk=abandoned.pk).update(name_key=None)
    # Someone who founds their team again keeps its method and links, even before a first entry.
    if alone and (former := _emptied_by(user, team.challenge).filter(pk=latest.team_id).first()):
        move_entries(team, former)
    ledger = Ledger(team)
    brought = ledger.take_on(carried_by(user, team.challenge))
    if not alone:  # someone who starts alone may be over the cap, and then simply has nothing left
        ledger.require_within_caps(brought, f"The attempts that {user.email} carries")
    return brought


def remove_member(team: Team, user: User) -> None:
    """Under the challenge's lock. The longest-standing member follows a captain who leaves."""
    team.memberships.filter(user=user, left_at=None).update(
        left_at=timezone.now(), last_attempt_id=team.attempts.aggregate(last=Max("pk"))["last"]
    )
    if team.captain_id == user.pk:
        team.captain = team.members().first()
    if team.captain is None:
        team.invitations.all().delete()
        MergeOffer.objects.filter(Q(host=team) | Q(guest=team)).delete()
        if not team.submissions.exists():
            team.name_key = None
    team.save(update_fields=["captain", "name_key"])
    _mark_boards_changed(team)


def depart(team: Team, user: User, news: str) -> None:
    """Like `remove_member`, and those who stay get the news."""
    was_captain = team.captain_id == user.pk
    remove_member(team, user)
    tell_of_departure(team, news, team.captain if was_captain else None)


def tell_of_departure(team: Team, news: str, new_captain: User | None, more: str = "") -> None:
    subject = f"A member has left {team}"
    if new_captain:
        subject = f"{new_captain.name} now leads {team}"
        news += f" {new_captain.name} is now its captain."
    notify(team.challenge, team.members(), subject, news + more, team_page(team.challenge))


def _mark_boards_changed(team: Team) -> None:
    if team.submissions.exists():
        boards_changed.send(None, challenge=team.challenge)


def leave_team(user: User, challenge: Challenge) -> None:
    with locked(challenge):
        team = require_team(user, challenge)
        depart(team, user, f"{user.name} has left the team.")
        log(challenge, user, "left a team", team.name)


def _teammate(team: Team, email: str) -> User:
    email = clean_line(email, "e-mail address", 254).lower()
    member = team.members().filter(email=email).first()
    if member is None:
        raise Invalid("Nobody in your team has that address.")
    return member


def hand_over(captain: User, challenge: Challenge, email: str) -> None:
    TEAM_CHANGES.spend(captain.pk)
    with locked(challenge):
        team = require_captain(captain, challenge)
        team.captain = member = _teammate(team, email)
        team.save(update_fields=["captain"])
        log(challenge, captain, "handed over a team", team.name, member)
        notify(
            challenge,
            [member],
            f"You now lead {team.name}",
            f"{captain.name} has made you the team's captain.",
        )


def dismiss(captain: User, challenge: Challenge, email: str) -> None:
    with locked(challenge):
        team = require_captain(captain, challenge)
        member = _teammate(team, email)
        depart(team, member, f"{captain.name} has removed {member.name} from the team.")
        log(challenge, captain, "removed a member", f"from {team}", member)
        carried = in_words(by_track(carried_by(member, challenge)))
        notify(
            challenge,
            [member],
            f"You are no longer in {team.name}",
            f"{captain.name} removed you from the team. Carried attempts: {carried}.",
            team_page(challenge),
        )


def _description(team: Team) -> dict[str, str]:
    return {"method": team.method, "paper": team.paper_url, "code": team.code_url}


def describe_team(
    user: User,
    challenge: Challenge,
    name: str | None = None,
    method: str | None = None,
    paper_url: str | None = None,
    code_url: str | None = None,
) -> Team:
    """Change what is given. Any member may describe the team; only the captain renames it."""
    TEAM_CHANGES.spend(user.pk)
    with locked(challenge):
        team = require_team(user, challenge)
        if name is not None and name != (old_name := team.name):
            require_captain(user, challenge)
            _give_name(team, name)
            log(challenge, user, "renamed a team", f"{old_name} to {team.name}")
        before = _description(team)
        if method is not None:
            team.method = clean_line(method, "method", 300, required=False)
        if paper_url is not None:
            team.paper_url = clean_link(paper_url, "link to the paper")
        if code_url is not None:
            team.code_url = clean_link(code_url, "link to the code")
        team.save()
        if changes := what_changed(before, _description(team)):
            log(challenge, user, "described a team", f"{team}: {changes}")
        _mark_boards_changed(team)
    return team

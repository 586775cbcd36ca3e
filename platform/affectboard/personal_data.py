"""Export and delete an account."""

import json
import uuid
from dataclasses import dataclass
from typing import Any

from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount
from django.apps import apps
from django.core.serializers.json import DjangoJSONEncoder
from django.db import transaction
from django.db.models import Q

from .accounts.addresses import forget_credentials
from .accounts.models import User
from .challenges.changes import locked, log
from .challenges.models import Challenge
from .participation.identity import forget_mailboxes
from .participation.licences import signed_copy
from .participation.models import Invitation, OrganizerInvitation
from .participation.organizers import remove_organizer
from .participation.teams import depart, team_of
from .programs.zips import spare
from .questions.asking import forget_private_questions
from .runtime.errors import Conflict, Denied
from .runtime.models import OutgoingMail
from .runtime.rates import Rate
from .submissions.scores import scores_for
from .submissions.staging import discard
from .transfers import discarding

DELETIONS = Rate("tries at deleting an account", 5, "hour")


@dataclass(frozen=True)
class Section:
    """A list in the export: some columns of the rows that are linked to the person."""

    model: str
    links: str  # names, apart by spaces. `email` links by the address, any other by the account
    columns: str

    def rows(self, user: User) -> list[dict[str, Any]]:
        theirs = Q(pk__in=[])
        for link in self.links.split():
            if link != "email":
                theirs |= Q(**{link: user})
            elif not user.vouched_for:  # or an organizer could read what was sent to any address
                theirs |= Q(email=user.email)
        found = apps.get_model(self.model)._default_manager.filter(theirs)
        return list(found.order_by("pk").values(*self.columns.split()))


# Each model that has a link to a person stands in one of the next three. A test sees to that.
SECTIONS = {
    "addresses": Section("account.EmailAddress", "user", "email verified primary"),
    "two_factor": Section("mfa.Authenticator", "user", "type created_at last_used_at"),
    "tokens": Section("accounts.ApiToken", "user", "name scope created_at used_at"),
    "teams": Section(
        "participation.Membership", "user", "challenge__slug team__name joined_at left_at"
    ),
    "captain_of": Section("participation.Team", "captain", "challenge__slug name"),
    "invitations": Section(
        "participation.Invitation", "email", "team__challenge__slug team__name created_at"
    ),
    "invitations_to_organize": Section(
        "participation.OrganizerInvitation", "email invited_by", "challenge__slug email created_at"
    ),
    "downloads": Section("participation.Download", "user", "challenge__slug name at"),
    "checked_files": Section(
        "submissions.CheckedFile",
        "user",
        "phase__challenge__slug phase__slug track__slug file_name description created_at",
    ),
    "code": Section("programs.Code", "user", "team__challenge__slug file_name size received_at"),
    "papers": Section("papers.Paper", "user", "team__challenge__slug title answers received_at"),
    "folder_uploads": Section("organizing.FolderUpload", "user", "challenge__slug created_at"),
    "uploads": Section("transfers.Transfer", "user", "challenge__slug name size last_byte_at"),
    "long_jobs": Section("errands.Errand", "user", "challenge__slug title created_at"),
    "unfinished_challenges": Section("drafting.Start", "user", "name changed_at"),
    "questions": Section(
        "questions.Question", "author", "challenge__slug title text private created_at"
    ),
    "replies": Section("questions.Reply", "author", "question__challenge__slug text created_at"),
    "mail_choices": Section(
        "questions.MailChoice", "user", "challenge__slug questions announcements"
    ),
    "actions": Section("challenges.LogEntry", "actor subject", "challenge__slug action at"),
}
WRITTEN_OUT = {  # by `export_account` itself
    "accounts.User",
    "socialaccount.SocialAccount",
    "challenges.Challenge",
    "participation.Signature",
    "submissions.Submission",
}
NEEDLESS = {
    "participation.Mailbox": "It holds only digests of the person's addresses.",
    "core.OutgoingMail": "It is on its way to the person, and may hold a link that signs them in.",
}
_ACCOUNT = ("email", "name", "joined_at", "last_login", "mail_scores", "came_for", "vouched_for")


def _submissions(user: User) -> list[dict[str, Any]]:
    submissions = list(user.submissions.select_related("track", "phase__challenge").order_by("pk"))
    teams = set(user.memberships.filter(left_at=None).values_list("team", flat=True))
    scores = scores_for(
        [submission for submission in submissions if submission.team_id in teams], organizer=False
    )
    return [
        {
            "challenge": submission.phase.challenge.slug,
            "phase": submission.phase.slug,
            "track": submission.track.slug,
        }
        | {
            name: getattr(submission, name)
            for name in ("id", "file_name", "description", "answers", "status", "received_at")
        }
        | {"scores": [score.as_dict() for score in scores.get(submission.pk, [])]}
        for submission in submissions
    ]


def export_account(user: User) -> str:
    """All that the site holds about a person, as JSON, but for secrets."""
    signatures = user.signatures.select_related("licence__challenge")
    data = {
        "account": {name: getattr(user, name) for name in _ACCOUNT},
        "orcid": list(SocialAccount.objects.filter(user=user).values_list("uid", flat=True)),
        "organizes": list(user.organized.values_list("slug", flat=True)),
        "signatures": [signed_copy(signature) for signature in signatures],
        "submissions": _submissions(user),
        **{name: section.rows(user) for name, section in SECTIONS.items()},
    }
    return json.dumps(data, cls=DjangoJSONEncoder, indent=1, ensure_ascii=False)


def delete_account(user: User, password: str) -> None:
    """A session or a token is not enough, since this cannot be undone."""
    if not user.has_usable_password():
        raise Conflict("This account has no password yet. Set one on the site, then delete it.")
    DELETIONS.spend(user.pk)
    if not user.check_password(password):
        raise Denied("That is not this account's password.")
    _erase(user)


@transaction.atomic
def _erase(user: User) -> None:
    """Signatures stay as the record of a contract; submissions and attempts stay with teams."""
    for challenge in user.organized.order_by("pk"):
        remove_organizer(user, challenge, user)
    signed = Challenge.objects.filter(licences__signatures__user=user).distinct()
    for challenge in signed.order_by("pk"):
        with locked(challenge):
            if team := team_of(user, challenge):
                depart(team, user, "A member has deleted their account, and so left the team.")
            user.signatures.filter(licence__challenge=challenge).update(newest=False)
            log(challenge, user, "deleted their account", f"and left {team}" if team else "")
    discard(user.checked_files.all())
    spare(user.zips.all()).delete()
    discarding.discard(user.transfers.all())  # after the zips, which kept theirs in use
    user.starts.all().delete()
    user.errands.all().delete()
    Invitation.objects.filter(email=user.email).delete()
    OrganizerInvitation.objects.filter(email=user.email).delete()
    OutgoingMail.objects.filter(to=user.email).delete()
    EmailAddress.objects.filter(user=user).delete()
    forget_private_questions(user)
    forget_credentials(user)
    forget_mailboxes(user)
    user.email = f"{uuid.uuid4().hex}@deleted.invalid"
    user.name = "A deleted account"
    user.is_active = user.is_staff = False
    user.save()

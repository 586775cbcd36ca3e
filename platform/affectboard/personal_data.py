"""Export and delete an account."""

import json
import uuid

from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount
from django.core.serializers.json import DjangoJSONEncoder
from django.db import transaction
from django.db.models import Q

from .accounts.addresses import forget_credentials
from .accounts.models import User
from .challenges.changes import locked, log
from .challenges.models import Challenge, LogEntry
from .participation.identity import forget_mailboxes
from .participation.licences import signed_copy
from .participation.models import Invitation
from .participation.organizers import remove_organizer
from .participation.teams import remove_member, team_of
from .runtime.errors import Conflict, Denied
from .runtime.models import OutgoingMail
from .runtime.rates import Rate
from .submissions.scores import scores_for
from .submissions.staging import discard

DELETIONS = Rate("tries at deleting an account", 5, "hour")


def export_account(user: User) -> str:
    """All that the site holds about a person, as JSON."""
    submissions = list(user.submissions.select_related("track", "phase__challenge").order_by("pk"))
    teams = set(user.memberships.filter(left_at=None).values_list("team", flat=True))
    scores = scores_for(
        [submission for submission in submissions if submission.team_id in teams], organizer=False
    )
    data = {
        "account": {
            name: getattr(user, name)
            for name in ("email", "name", "joined_at", "last_login", "mail_scores")
        },
        "orcid": list(SocialAccount.objects.filter(user=user).values_list("uid", flat=True)),
        "tokens": list(user.tokens.values("name", "created_at", "used_at")),
        "organizes": list(user.organized.values_list("slug", flat=True)),
        "signatures": [
            signed_copy(signature)
            for signature in user.signatures.select_related("licence__challenge")
        ],
        "teams": list(
            user.memberships.values("challenge__slug", "team__name", "joined_at", "left_at")
        ),
        "downloads": list(user.downloads.values("challenge__slug", "name", "at")),
        "submissions": [
            {
                "challenge": submission.phase.challenge.slug,
                "phase": submission.phase.slug,
                "track": submission.track.slug,
            }
            | {
                name: getattr(submission, name)
                for name in ("id", "file_name", "description", "status", "received_at")
            }
            | {"scores": [score.as_dict() for score in scores.get(submission.pk, [])]}
            for submission in submissions
        ],
        "actions": list(
            LogEntry.objects.filter(Q(actor=user) | Q(subject=user)).values(
                "challenge__slug", "action", "at"
            )
        ),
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
                remove_member(team, user)
            user.signatures.filter(licence__challenge=challenge).update(newest=False)
            log(challenge, user, "deleted their account")
    discard(user.checked_files.all())
    Invitation.objects.filter(email=user.email).delete()
    OutgoingMail.objects.filter(to=user.email).delete()
    EmailAddress.objects.filter(user=user).delete()
    forget_credentials(user)
    forget_mailboxes(user)
    user.email = f"{uuid.uuid4().hex}@deleted.invalid"
    user.name = "A deleted account"
    user.is_active = user.is_staff = False
    user.save()

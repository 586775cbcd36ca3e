"""Carry the digests of release 0.1.0 over to mailboxes, and note the names that rosters used."""

from collections import defaultdict
from typing import Any

from django.db import migrations

from ..mailboxes import mailbox_digest, spelling_digests
from ..teams import name_key


def fill_mailboxes(apps: Any, schema_editor: Any) -> None:
    Signature = apps.get_model("participation", "Signature")
    holders = defaultdict(set)
    for model in (Signature, apps.get_model("participation", "Membership")):
        for user, digest in model.objects.values_list("user", "address_digest"):
            holders[digest].add(user)
    vouched = dict(apps.get_model("accounts", "User").objects.values_list("pk", "vouched_for"))
    rows = {(user, digest, vouched[user]) for digest, users in holders.items() for user in users}

    confirmed = apps.get_model("account", "EmailAddress").objects.filter(verified=True)
    addresses = set(confirmed.values_list("user", "email", "user__vouched_for"))
    on_rosters = Signature.objects.filter(user__is_active=True).exclude(
        user__in=confirmed.values("user")
    )
    addresses |= set(on_rosters.values_list("user", "user__email", "licence__challenge__slug"))
    Challenge = apps.get_model("challenges", "Challenge")
    secrets = list(Challenge.objects.values_list("secret", flat=True))
    for user, address, only_in in addresses:
        spellings = spelling_digests(address, secrets)
        owners = {user}.union(*(holders.get(digest, ()) for digest in spellings))
        rows |= {(owner, mailbox_digest(address), only_in or vouched[owner]) for owner in owners}

    Mailbox = apps.get_model("participation", "Mailbox")
    Mailbox.objects.bulk_create(
        (Mailbox(user_id=user, digest=digest, only_in=only_in) for user, digest, only_in in rows),
        batch_size=1000,
    )


def fill_roster_keys(apps: Any, schema_editor: Any) -> None:
    """Only the log knows what a roster's team was called before it renamed itself."""
    log = apps.get_model("challenges", "LogEntry").objects.filter(action="renamed a team")
    teams = apps.get_model("participation", "Team").objects
    for team in teams.filter(memberships__user__signatures__method="paper").distinct():
        names = [team.name]
        renamings = log.filter(
            challenge=team.challenge_id, actor__in=team.memberships.values("user")
        )
        for detail in renamings.order_by("-pk").values_list("detail", flat=True):
            if detail.endswith(ending := f" to {names[-1]}"):
                names.append(detail.removesuffix(ending))
        team.roster_keys = sorted({name_key(names[0]), name_key(names[-1])})
        team.save(update_fields=["roster_keys"])


class Migration(migrations.Migration):
    dependencies = [
        ("account", "0009_emailaddress_unique_primary_email"),
        ("participation", "0003_mailboxes"),
    ]

    operations = [migrations.RunPython(fill_mailboxes), migrations.RunPython(fill_roster_keys)]

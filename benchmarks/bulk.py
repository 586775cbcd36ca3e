"""Add thousands of synthetic teams to a challenge in seconds, by plain inserts.

Each has a member with all their records, five scored entries, a question and a paper.
"""

from datetime import timedelta
from itertools import repeat

import numpy as np
from allauth.account.models import EmailAddress
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import Max
from django.utils import timezone

from affectboard.accounts.models import User
from affectboard.challenges.changes import locked
from affectboard.challenges.models import LogEntry
from affectboard.challenges.stored import scorers
from affectboard.leaderboards.rebuilding import rank_now
from affectboard.papers.models import Paper
from affectboard.participation.licences import current_licence
from affectboard.participation.mailboxes import mailbox_digest
from affectboard.participation.models import Attempt, Download, Mailbox, Membership, Signature, Team
from affectboard.questions.models import Question
from affectboard.runtime import storage
from affectboard.submissions.models import Evaluation, Score, Submission
from affectboard.submissions.scores import score_row

from .crowd import noisy

ENTRIES = 5
_DISTINCT_SCORES = 500  # these are really computed, and then used again and again


def insert(model_row, **varying):
    """Copies of an unsaved row, in which some columns vary. Returns their ids."""
    model = type(model_row)
    first = (model.objects.aggregate(last=Max("pk"))["last"] or 0) + 1
    ids = range(first, first + len(next(iter(varying.values()))))
    fields = model._meta.concrete_fields
    columns = [
        (varying | {"id": ids}).get(field.name)
        or repeat(field.get_db_prep_save(getattr(model_row, field.attname), connection))
        for field in fields
    ]
    names = ", ".join(connection.ops.quote_name(field.column) for field in fields)
    marks = ", ".join(["%s"] * len(fields))
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {model._meta.db_table} ({names}) VALUES ({marks})",
            zip(*columns, strict=False),
        )
        for statement in connection.ops.sequence_reset_sql(no_style(), [model]):
            cursor.execute(statement)
    return ids


@transaction.atomic
def add_teams(challenge, track, phase, numbers, predictions):
    """`predictions` is a valid file, which stands for that of every entry."""
    emails = [f"member{number}@example.org" for number in numbers]
    names = [f"Crowd {number}" for number in numbers]
    keys = [f"crowd{number}" for number in numbers]
    users = insert(User(password="!"), email=emails, name=names)
    insert(EmailAddress(verified=True, primary=True), user=users, email=emails)
    insert(Mailbox(), user=users, digest=list(map(mailbox_digest, emails)))
    licence = current_licence(challenge)
    insert(Signature(licence=licence, method="online", status="approved"), user=users, name=names)
    insert(Download(challenge=challenge, name="labels.zip"), user=users)
    insert(LogEntry(challenge=challenge, action="founded a team"), actor=users, detail=names)
    team = Team(challenge=challenge, method="A synthetic entry")
    teams = insert(team, name=names, name_key=keys, look_key=keys, captain=users)
    insert(Membership(challenge=challenge), team=teams, user=users)
    insert(Question(challenge=challenge, text="Is it the *mean*?"), author=users, title=names)
    stored = storage.put(f"submissions/{challenge.slug}/{'0' * 32}", predictions)
    file = {"stored": stored, "size": len(predictions)}
    insert(Paper(title="A title", received_at=timezone.now(), **file), team=teams, user=users)
    _add_entries(track, phase, list(teams) * ENTRIES, list(users) * ENTRIES, file)
    with locked(challenge):
        rank_now(challenge)


def _add_entries(track, phase, teams, users, file):
    labels, place = track.challenge.labels, {"track": track, "phase": phase}
    start = timezone.now() - timedelta(days=2)
    adapt = connection.ops.adapt_datetimefield_value
    times = [adapt(start + timedelta(seconds=number)) for number in range(len(teams))]
    submissions = insert(
        Submission(**place, **file, checked_against=labels, status="scored", file_name="run.csv"),
        team=teams,
        user=users,
        received_at=times,
        proof=[f"{team}-{number}" for number, team in enumerate(teams)],
    )
    numbers = [1 + number * ENTRIES // len(teams) for number in range(len(teams))]
    insert(Attempt(**place), team=teams, submission=submissions, number=numbers, spent_at=times)
    done = Evaluation(labels=labels, status="scored", due_at=None)
    evaluations = insert(done, submission=submissions)
    random = np.random.default_rng(0)
    for part, scorer in scorers(labels, track, phase).items():
        reports = (scorer.report(noisy(scorer.key, random)) for _ in range(_DISTINCT_SCORES))
        distinct = [score_row(done, part, report) for report in reports]
        drawn = [distinct[one] for one in random.integers(len(distinct), size=len(teams))]
        columns = ("value", "report", "figures", "resamples")
        values = {name: [getattr(score, name) for score in drawn] for name in columns}
        insert(Score(part=part), evaluation=evaluations, **values)

"""Fill a site with many teams quickly.

Runs inside the site's own Python; the scores are really computed.
"""

import json
import tracemalloc

import numpy as np
from django.db import transaction
from django.test import Client
from django.utils import timezone

from affectboard.challenges.changes import locked
from affectboard.challenges.models import Challenge
from affectboard.challenges.stored import PUBLIC, scorers
from affectboard.leaderboards.rebuilding import rank_now
from affectboard.participation.models import Attempt
from affectboard.submissions.models import Evaluation, Score, Submission
from affectboard.submissions.scores import score_row

from .harness import medians


def noisy(key, random):
    noise, shape = random.uniform(0.2, 0.8), key.values.shape
    if not key.classes:
        return key.values + random.normal(0, noise, shape)
    wrong = random.random(shape) < noise
    return np.where(wrong, random.integers(len(key.classes), size=shape), key.values)


@transaction.atomic
def enter_five_each(track_slug):
    """Prints the session cookies of eight of the teams."""
    challenge, random = Challenge.objects.get(), np.random.default_rng(0)
    track, phase = challenge.tracks.get(slug=track_slug), challenge.phases.get(slug="test")
    scorer = scorers(challenge.labels, track, phase)[PUBLIC]
    place = {"track": track, "phase": phase}
    key = scorer.key
    teams = list(challenge.teams.select_related("captain").order_by("pk"))
    submissions = Submission.objects.bulk_create(
        Submission(**place, team=team, checked_against=challenge.labels, size=0, status="scored")
        for team in teams
        for _ in range(5)
    )
    Attempt.objects.bulk_create(
        Attempt(**place, team=one.team, submission=one, number=n % 5 + 1, spent_at=timezone.now())
        for n, one in enumerate(submissions)
    )
    done = [
        Evaluation(submission=one, labels=challenge.labels, status="scored", due_at=None)
        for one in submissions
    ]
    Score.objects.bulk_create(
        (
            score_row(evaluation, PUBLIC, scorer.report(noisy(key, random)))
            for evaluation in Evaluation.objects.bulk_create(done)
        ),
        batch_size=500,
    )
    with locked(challenge):
        rank_now(challenge)
    clients = [Client() for _ in range(8)]
    for client, team in zip(clients, teams, strict=False):
        client.force_login(team.captain)
    print(json.dumps([client.cookies["sessionid"].value for client in clients]))


def cost_of(job):
    """The median seconds, and the peak of Python's and NumPy's memory."""
    (seconds,) = medians(job)
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return [seconds, peak]


def print_costs():
    """Of ranking, and of storing one entry's report; and the bytes that it then takes."""
    challenge = Challenge.objects.get()
    scorer = scorers(challenge.labels, challenge.tracks.get(), challenge.phases.get())[PUBLIC]
    report = scorer.report(noisy(scorer.key, np.random.default_rng(0)))
    evaluation = Evaluation.objects.first()

    def rank():
        with locked(challenge):
            rank_now(challenge)

    @transaction.atomic
    def store():
        evaluation.scores.all().delete()
        score_row(evaluation, PUBLIC, report).save()

    costs = cost_of(rank) + medians(store)
    stored = evaluation.scores.values_list("report", "figures", "resamples").get()
    print(json.dumps([*costs, sum(map(len, stored))]))

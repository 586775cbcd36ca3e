"""Fill a new site with the demo's challenges, accounts and entries, by the ordinary rules."""

import io
import json
import secrets
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from affectboard_scoring import Predictions, Track, load_challenge

from ..accounts.addresses import account_for
from ..accounts.models import User
from ..challenges.models import Challenge
from ..leaderboards.rebuilding import rank_stale
from ..loading.bundle import make_bundle
from ..loading.load import load
from ..participation.licences import sign
from ..participation.organizers import add_organizer
from ..participation.teams import describe_team, found_team
from ..runtime.scratch import scratch_folder
from ..submissions.evaluation import evaluate
from ..submissions.intake import Upload, submit
from .bursts import write_bursts
from .talk import write_talk
from .website import add_website

FOLDER = settings.HOME / "demo"
LOGINS = FOLDER / "logins.json"
SAMPLE = FOLDER / "try-high.csv"
SLUGS = ("demo-bursts", "demo-talk")
_TEAMS = {
    "Synthetic Sighs": 0.07,
    "Synthetic Gasps": 0.09,
    "Synthetic Giggles": 0.16,
    "Synthetic Groans": 0.3,
}
_OWN_TEAM = "Demo team"


def noisy_predictions(track: Track, split: str, noise: float, random: np.random.Generator) -> str:
    """The labels, with the share `noise` of them taken from other rows."""
    labels = track.answer_key(split).values
    values = np.where(random.random(labels.shape) < noise, random.permuted(labels, axis=1), labels)
    return Predictions(track.manifest(split), values).to_csv()


def demo_logins() -> dict[str, Any]:
    """Makes the demo if this home has none yet. Returns the passwords by address."""
    if not (LOGINS.exists() and Challenge.objects.filter(slug=SLUGS[0]).exists()):
        _populate()
    return json.loads(LOGINS.read_text())


@transaction.atomic
def _populate() -> None:
    passwords = {
        f"{role}@example.org": secrets.token_urlsafe(9) for role in ("organizer", "participant")
    }
    organizer, participant = (_account(email, password) for email, password in passwords.items())
    organizer.is_staff = True
    organizer.save()
    senders = {name: _account(f"team{n}@example.org", None) for n, name in enumerate(_TEAMS, 1)}
    random = np.random.default_rng(0)
    for folder in _write_folders():
        source = load_challenge(folder)
        with scratch_folder() as scratch:
            challenge, _ = load(make_bundle(source, scratch), None)
        add_organizer(None, challenge, organizer.email)
        for name, user in {**senders, _OWN_TEAM: participant}.items():
            sign(user, challenge, 1, user.name, "Demo")
            found_team(user, challenge, name)
        for name, user in senders.items():
            describe_team(user, challenge, method="Generated for the demo: labels with noise")
            for track in source.tracks:
                first = (_TEAMS[name] + 0.15, random.uniform(50, 120))
                improved = (_TEAMS[name], random.uniform(1, 48))
                for noise, hours_ago in (first, improved):
                    _enter(
                        user,
                        challenge,
                        track.slug,
                        noisy_predictions(track, "test", noise, random),
                        hours_ago,
                    )
        rank_stale(challenge)
    SAMPLE.write_text(
        noisy_predictions(load_challenge(FOLDER / SLUGS[0]).track("high"), "test", 0.08, random)
    )
    LOGINS.touch(mode=0o600)
    LOGINS.write_text(json.dumps(passwords))


def _write_folders() -> list[Path]:
    bursts = "Can a model hear what a laugh, a gasp or a cry means? Try it on synthetic sounds."
    talk = "Follow how a speaker feels, moment by moment, from the words of synthetic talk."
    return [
        add_website(write_bursts(FOLDER / SLUGS[0]), bursts, ("#12306b", "#b0408c")),
        add_website(write_talk(FOLDER / SLUGS[1]), talk, ("#0b3b4f", "#2a9d8f")),
    ]


def _account(email: str, password: str | None) -> User:
    user = account_for(email, f"Demo {email.partition('@')[0]}")
    user.set_password(password)
    user.mail_scores = False
    user.save()
    return user


def _enter(user: User, challenge: Challenge, track: str, text: str, hours_ago: float) -> None:
    data = text.encode()
    at = timezone.now() - timedelta(hours=hours_ago)
    upload = Upload(
        user,
        challenge.tracks.get(slug=track),
        io.BytesIO(data),
        f"{track}.csv",
        len(data),
        at,
        "test",
    )
    for evaluation in submit(upload)[0].evaluations.all():
        evaluate(evaluation.pk)

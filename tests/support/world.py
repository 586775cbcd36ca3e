"""A challenge with people in it, inside the test's own process."""

import io
import tempfile
from copy import deepcopy
from datetime import timedelta
from itertools import count
from pathlib import Path

from allauth.account.models import EmailAddress, EmailConfirmationHMAC
from django.db.models import F
from django.test import Client
from django.utils import timezone

from affectboard.accounts.addresses import account_for
from affectboard.accounts.tokens import issue_token
from affectboard.celery import SCORING, app
from affectboard.leaderboards.models import Board
from affectboard.leaderboards.rebuilding import rank
from affectboard.loading import editing
from affectboard.loading.bundle import make_bundle
from affectboard.loading.load import load
from affectboard.participation import invitations, licences, teams
from affectboard.participation.ledger import Ledger
from affectboard.participation.organizers import add_organizer
from affectboard.runtime.sweeps import job_models
from affectboard.submissions import intake
from affectboard_baselines.digests import digest
from affectboard_baselines.options import Options
from affectboard_baselines.systems import SYSTEMS
from affectboard_scoring import load_challenge

from .corpora import predictions

PASSWORD = "a long password"
_numbers = count(1)
_bundles = {}


def load_folder(folder, **options):
    with tempfile.TemporaryDirectory() as scratch:
        return load(make_bundle(load_challenge(folder), Path(scratch)), None, **options)


def _bundle_of(folder):
    """Most worlds start from the same files, so those are checked and packed once."""
    files = sorted(path for path in Path(folder).rglob("*") if path.is_file())
    key = digest(
        *(part for one in files for part in (str(one.relative_to(folder)), one.read_bytes()))
    )
    if key not in _bundles:
        scratch = tempfile.TemporaryDirectory()  # it lasts as long as it is held
        _bundles[key] = scratch, make_bundle(load_challenge(folder), Path(scratch.name))
    return deepcopy(_bundles[key][1])


def person(name=None, domain="example.org"):
    name = name or f"person{next(_numbers)}"
    user = account_for(f"{name}@{domain}", name.capitalize())
    user.set_password(PASSWORD)
    user.save()
    return user


def post_json(client, path, **data):
    return client.post(f"/api/v1/{path}", data, content_type="application/json")


def browser(user=None):
    client = Client()
    if user:
        client.force_login(user)
    return client


def move(user, email):
    """Change an account's address as its owner would, through the link in the mail."""
    address = EmailAddress.objects.create(user=user, email=email)
    browser(user).post(f"/accounts/confirm-email/{EmailConfirmationHMAC(address).key}/")
    user.refresh_from_db()
    assert user.email == email


def api(user=None):
    return Client(headers={"Authorization": f"Bearer {issue_token(user, 'test')}"} if user else {})


def hours(number):
    return timezone.now() + timedelta(hours=number)


def work(queues=(SCORING,)):
    """Run the Celery tasks that are due, here and now. tests/processes has the real worker."""
    app.loader.import_default_modules()
    while due := [
        (model.task, pk)
        for model in job_models()
        for pk in model.on_queues(queues)
        .filter(due_at__lte=timezone.now())
        .order_by("pk")
        .values_list("pk", flat=True)
    ]:
        for task, pk in due:
            app.tasks[task].run(pk)
    while stale := Board.objects.filter(built__lt=F("wanted")).values_list("pk", "wanted"):
        for pk, wanted in stale:
            rank(pk, wanted)


class World:
    def __init__(self, folder):
        self.folder, self.source = folder, load_challenge(folder)
        self.challenge, _ = load(_bundle_of(folder), None)
        self.slug, self.seeds = self.challenge.slug, count(1000)
        self.organizer = add_organizer(None, self.challenge, person().email)
        self.page, self.api = f"/c/{self.slug}", f"/api/v1/challenges/{self.slug}"

    def reload(self, **options):
        self.source = load_challenge(self.folder)
        self.challenge, changes = load_folder(self.folder, **options)
        return " ".join(changes)

    def phase(self, slug="test", **changes):
        if changes:
            phase = self.phase(slug)
            editing.edit_phase(
                self.organizer, self.challenge, phase.pk, **{"title": phase.title} | changes
            )
        return self.challenge.phases.get(slug=slug)

    def track(self, slug="two"):
        return self.challenge.tracks.get(slug=slug)

    def sign(self, user=None):
        user = user or person()
        licences.sign(
            user,
            self.challenge,
            licences.current_licence(self.challenge).number,
            user.name,
            "Somewhere",
        )
        return user

    def captain(self, team=None):
        user = self.sign()
        teams.found_team(user, self.challenge, team or f"Team {next(_numbers)}")
        return user

    def join(self, captain, user=None, accepts_spent=True):
        user = user or self.sign()
        invitation = invitations.invite(captain, self.challenge, user.email, accepts_spent)
        invitations.accept_invitation(user, self.challenge, invitation.pk)
        return user

    def team(self, user):
        return teams.team_of(user, self.challenge)

    def file(self, seed=None, noise=0.5, track="two", split="test"):
        return predictions(
            self.source.track(track), next(self.seeds) if seed is None else seed, noise, split
        )

    def submit(self, user, data=None, track="two", phase="test", at=None, **options):
        data = data or self.file(track=track, split=self.phase(phase).split, **options)
        upload = intake.Upload(
            user,
            self.track(track),
            io.BytesIO(data),
            "run.csv",
            len(data),
            at or timezone.now(),
            phase,
        )
        return intake.submit(upload)[0]

    def post(self, client, data, track="two", route="submissions", **fields):
        file = io.BytesIO(data)
        file.name = "run.csv"
        return client.post(f"{self.api}/tracks/{track}/{route}", {"file": file, **fields})

    def used(self, user, track="two", phase="test"):
        return Ledger(self.team(user)).balance(self.phase(phase), self.track(track)).used

    def entries(self, viewer=None, track="two", **query):
        work()
        return api(viewer).get(f"{self.api}/tracks/{track}/leaderboard", query).json()["entries"]

    def true_score(self, data, track="two"):
        return round(self.source.track(track).score(data, "test").score, 4)

    def baseline(self, system="egemaps", track="two", noise=0.5, short=False, **files):
        """A finished run, as training would leave it."""
        from affectboard.challenges.changes import locked
        from affectboard.runtime import storage
        from affectboard.training.runs import described, register

        contents = {
            f"{split}.csv": self.file(0, noise, track, split) for split in ("validation", "test")
        } | files
        stored = {
            name: {
                "stored": storage.put(f"baselines/{next(_numbers)}", data),
                "size": len(data),
                "sha256": "0",
            }
            for name, data in contents.items()
        }
        seeds = [
            {"name": "seed 0", "validation": 0.5, "best_epoch": 1, "chosen": True, "curve": []}
        ]
        record = {
            "seeds": seeds,
            "settings": {},
            "command": "affectboard",
            "seconds": {},
            "metric": "ccc",
            "parameters": 1,
        }
        done = {
            "status": "done",
            "due_at": None,
            "record": record,
            "files": stored,
        }
        run = self.track(track).runs.create(
            **described(SYSTEMS[system], Options(short=short)),
            labels_id=self.challenge.labels_id,
            **done,
        )
        with locked(self.challenge):
            register(run)
        work()
        return run

"""Every URL against every role, on data in which a leak would show."""

import io
import json
import zipfile

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.urls import URLResolver, get_resolver, reverse

from affectboard.challenges.models import Challenge
from affectboard.leaderboards.rebuilding import rank_again
from affectboard.loading import labels, uploads
from affectboard.participation import invitations, licences, teams
from affectboard.runtime.models import OutgoingMail
from affectboard.submissions.models import CheckedFile, Score
from affectboard_scoring import Report
from tests.support.corpora import edit_table, small_bursts
from tests.support.forms import zipped
from tests.support.permissions import FEATURES, TABLE
from tests.support.permissions.roles import ROLES
from tests.support.world import PASSWORD, World, api, browser, hours, person, work

PLANTED = ["7654321", "Speaker_Planted", "Country_Planted"]


def our_urls(patterns=None, prefix=""):
    """Each URL's name and parameters. allauth guards its own."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        if not isinstance(pattern, URLResolver):
            yield prefix + pattern.name, set(pattern.pattern.converters)
        elif str(pattern.pattern) != "accounts/":
            inner = our_urls(
                pattern.url_patterns, f"{pattern.namespace}:" if pattern.namespace else prefix
            )
            yield from (
                (name, parameters | set(pattern.pattern.converters)) for name, parameters in inner
            )


def test_no_url_or_api_operation_is_missing_from_the_table(db):
    assert {name for name, *_ in TABLE} == set(dict(our_urls()))
    paths = api().get("/api/v1/openapi.json").json()["paths"].values()
    operations = {
        (operation["operationId"], method.upper())
        for path in paths
        for method, operation in path.items()
    }
    assert operations <= {(name.removeprefix("api:"), method) for name, method, *_ in TABLE}


class Scene:
    def __init__(self, tmp_path, **phase):
        folder = small_bursts(tmp_path / "challenge")
        edit_table(
            folder / "labels/two_info.csv",
            lambda t: t.assign(
                Valence=t.Valence.mask(t.Split == "Test", t.Valence.round(1) + 0.007654321)
            ),
        )
        secret = {
            "Speaker": lambda t: t.Speaker.mask(
                t.Split == "Test", t.Speaker.str.replace("_", "_Planted")
            )
        }
        edit_table(
            folder / "labels/data_info.csv",
            lambda t: t.assign(**secret, Country=t.Country.mask(t.Split == "Test", PLANTED[2])),
        )
        self.world = world = World(folder)
        world.phase(**phase)
        foreign = World(small_bursts(tmp_path / "other", slug="other")).organizer
        foreign.is_staff = True
        foreign.save()
        member, rival, unsigned, pending = world.captain(), world.captain(), person(), person()
        Challenge.objects.update(licence_mode="countersigned")
        signature = licences.sign(
            pending, world.challenge, 1, "P", "A", SimpleUploadedFile("s.pdf", b"%PDF-")
        )
        self.people = dict(
            zip(
                ROLES,
                (None, unsigned, pending, member, rival, foreign, world.organizer),
                strict=True,
            )
        )
        self.own_file = self.innocent_file(0)
        self.submissions = {
            "member": world.submit(member, self.innocent_file(1)),
            "rival": world.submit(rival, self.innocent_file(2)),
        }
        recording = {"start": 0, "step": 1, "words": [], "dimensions": {"a": {}}}
        explained = {
            "explanation.json": {"recordings": ["r"], "dimensions": {"a": {}}},
            "explanation/0.json": recording,
        }
        run = world.baseline(
            **{name: json.dumps(value).encode() for name, value in explained.items()}
        )
        edit_table(folder / "labels/high_info.csv", lambda table: table.assign(Awe=1 - table.Awe))
        world.reload()
        work()
        packed = zipped(
            {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*.*")}
        )
        self.clients = {role: (browser(user), api(user)) for role, user in self.people.items()}
        world.post(self.clients["member"][0], b"")
        self.clients["member"][0].post(
            f"{world.page}/tracks/two/submit/", {"file": SimpleUploadedFile("a.csv", self.own_file)}
        )
        self.things = {
            "token": member.tokens.get(),
            "run": run,
            "signature": signature,
            "invitation": invitations.invite(member, world.challenge, unsigned.email),
            "invitation to rival": invitations.invite(member, world.challenge, rival.email),
            "offer": invitations.offer_merge(member, world.challenge, world.team(rival).name),
            "checked": CheckedFile.objects.get(),
            "submission": self.submissions["member"],
            "upload": uploads.preview_upload(
                world.organizer, world.challenge, io.BytesIO(packed), False
            ),
            "organizer": world.organizer,
            "team": teams.team_of(member, world.challenge),
            "phase": world.phase(),
            "labels": labels.waiting_labels(world.challenge),
        }
        for feature in FEATURES:
            self.things |= feature.things(self)
        self.parameters = dict(our_urls())

    def innocent_file(self, seed):
        """Teams can fetch their own files, so these must not be made from the planted labels."""
        random = np.random.default_rng(seed)
        rows = (
            f"{name},{random.random():.2f},{random.random():.2f}\n"
            for name in self.world.source.track("two").manifest("test").ids
        )
        return ("File_ID,Valence,Arousal\n" + "".join(rows)).encode()

    def visit(self, role, name, method, stands_for, query=""):
        """The status and all the text of a reply. Whatever the request changed is undone."""
        thing = self.things[stands_for] if stands_for else None
        pk = getattr(thing, "pk", None)
        file_names = {
            "data_file": "demo-bursts-labels.zip",
            "get_file": "demo-bursts-labels.zip",
            "console_export": "submissions",
            "get_export": "submissions",
        }
        known = {
            "slug": self.world.slug,
            "track": "two",
            "phase": "test",
            "pk": pk,
            "id": pk,
            "proof": self.submissions["member"].proof,
        }
        known |= {
            "action": "drop-invitation" if pk else "leave",
            "name": file_names.get(name.removeprefix("api:"), "validation.csv"),
        }
        if isinstance(thing, dict):
            known |= thing
        url = reverse(name, kwargs={key: known[key] for key in self.parameters[name]}) + query
        client = self.clients[role][name.startswith("api:")]
        data = {
            "email": "nobody",
            "password": PASSWORD,
            "name": "Name",
            "version": 1,
            "affiliation": "A",
        }
        with transaction.atomic():
            if method == "GET":
                reply = client.get(url)
            elif not name.startswith("api:") or name in (
                "api:sign_licence",
                "api:check_file",
                "api:create_submission",
                "api:check_archive",
                "api:submit_archive",
                "api:hand_in_paper",
            ):
                reply = client.post(
                    url, data | {"file": SimpleUploadedFile("a.csv", self.own_file)}
                )
            else:
                reply = client.generic(method, url, json.dumps(data), "application/json")
            content = b"".join(reply.streaming_content) if reply.streaming else reply.content
            mail = " ".join(
                OutgoingMail.objects.exclude(to=self.world.organizer.email).values_list(
                    "body", flat=True
                )
            )
            transaction.set_rollback(True)
        if content.startswith(b"PK"):
            content = b"".join(
                map((archive := zipfile.ZipFile(io.BytesIO(content))).read, archive.namelist())
            )
        turned_away = reply.status_code in (401, 403, 404) or reply.get("Location", "").startswith(
            "/accounts/login/"
        )
        assert reply.status_code < 500 and reply.status_code != 405, (name, role)
        return not turned_away, content.decode(errors="replace"), mail


def test_every_url_against_every_role(db, tmp_path):
    scene, wrong = Scene(tmp_path, counts="chosen"), {}
    for name, method, stands_for, allowed in TABLE:
        admitted = set()
        for role in ROLES:
            got_in, text, mail = scene.visit(role, name, method, stands_for)
            admitted |= {role} if got_in else set()
            secrets = PLANTED[:2] if role == "organizer" else PLANTED
            assert not any(secret in text + mail for secret in secrets), (name, role)
        if admitted != allowed:
            wrong[name, method] = admitted ^ allowed
    assert wrong == {}


@pytest.mark.parametrize(
    ("phase", "hidden_from"),
    [
        ({"feedback": "none"}, lambda role, owner, part: True),
        (
            {"feedback": "own", "private_share": 0.5},
            lambda role, owner, part: part == "private" or role != owner,
        ),
        ({"private_share": 0.5}, lambda role, owner, part: part == "private"),
        ({"freezes": hours(-1)}, lambda role, owner, part: owner is not None and role != owner),
    ],
    ids=["no feedback", "own scores", "private part", "frozen"],
)
def test_hidden_scores_appear_nowhere(db, tmp_path, phase, hidden_from):
    scene = Scene(tmp_path, **phase)
    owners = {submission.pk: role for role, submission in scene.submissions.items()}
    scores = list(
        Score.objects.filter(evaluation__submission__phase__slug="test").select_related(
            "evaluation"
        )
    )
    real_values = [(score, f"{score.value:.4f}") for score in scores]
    planted = {score.pk: round(0.9107 + 0.003 * number, 4) for number, score in enumerate(scores)}
    for score in scores:
        value = score.value = planted[score.pk]
        report = Report.from_json(score.report)
        report.interval = (value, value)
        for metric in report.metrics:
            metric.value, metric.by_target = value, [value] * len(report.targets)
        score.report = report.to_json()
        score.save()
    rank_again(scene.world.challenge)

    def seen_by(role):
        visits = [
            (name, stands_for, "")
            for name, method, stands_for, allowed in TABLE
            if method == "GET" and role in allowed
            if name not in ("verify", "console_paper", "api:get_paper_pack")
        ]
        queries = ("?board=final", "?board=live", "?sort=target:Valence", "?seen=0")
        visits += [
            (name, None, query)
            for name in ("leaderboard", "overview", "api:get_leaderboard")
            for query in queries
        ]
        if role == "member":
            visits.append(("verify", None, ""))
        return " ".join(
            scene.visit(role, name, "GET", stands_for, query)[1]
            for name, stands_for, query in visits
        )

    for role in ROLES:
        text, user = seen_by(role), scene.people[role]
        mail = " ".join(
            OutgoingMail.objects.filter(to=getattr(user, "email", "")).values_list(
                "body", flat=True
            )
        )
        withheld, allowed = set(), set()
        for score, real in real_values:
            hidden = role != "organizer" and hidden_from(
                role, owners.get(score.evaluation.submission_id), score.part
            )
            in_force = score.evaluation.labels_id == scene.world.challenge.labels_id
            if in_force:
                assert (str(planted[score.pk]) in text) != hidden, (
                    role,
                    score.part,
                    score.evaluation.submission_id,
                )
            elif role != "organizer":
                assert str(planted[score.pk]) not in text
            (withheld if hidden else allowed).add(real)
        assert not any(f": {real}\n" in mail for real in withheld - allowed)


def test_counts_by_class_on_test_are_for_organizers(world):
    user = world.captain()
    on_test, on_validation = (
        world.submit(user, track="type", phase=phase) for phase in ("test", "validation")
    )
    work()
    for viewer, submission, shown in (
        (user, on_test, False),
        (user, on_validation, True),
        (world.organizer, on_test, True),
    ):
        score = api(viewer).get(f"/api/v1/submissions/{submission.pk}").json()["scores"][0]
        page = browser(viewer).get(submission.get_absolute_url()).text
        assert (bool(score["confusion"]), bool(score["recall"]), "Confusion matrix" in page) == (
            shown,
        ) * 3
        assert ("By Country" in page) == (viewer == world.organizer)


def test_peoples_text_stays_text(world):
    hostile = '<script>alert("x")</script>'
    user = world.captain(f"={hostile}")
    teams.describe_team(user, world.challenge, method=hostile)
    world.submit(user)
    Challenge.objects.update(
        description=f"{hostile} [a](javascript:alert(1)) ![b](https://example.org/b.png)"
    )
    work()
    for client, page in [
        (browser(user), page) for page in ("", "team/", "leaderboard/", "tracks/two/leaderboard/")
    ] + [(browser(world.organizer), f"console/{page}") for page in ("", "teams/", "records/")]:
        text = client.get(f"{world.page}/{page}").text
        assert not any(
            mark in text for mark in ("<script>alert", 'href="javascript', '<img src="https')
        )
    assert "<script>alert" not in browser().get("/").text
    assert "\"'=<script>" in api(world.organizer).get(f"{world.api}/exports/teams").text

"""Deleting a challenge that nobody has used."""

import io
from datetime import timedelta

import pytest
from django.apps import apps
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from django.db import connection, models
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from affectboard.accounts.models import User
from affectboard.accounts.tokens import issue_token
from affectboard.challenges.models import Challenge
from affectboard.ending.deleting import delete_challenge, obstacles
from affectboard.glance.models import Glance
from affectboard.loading.uploads import preview_upload
from affectboard.participation import licences, teams
from affectboard.participation.identity import remember
from affectboard.questions import announcing, asking
from affectboard.runtime import storage
from affectboard.runtime.errors import Denied, Missing
from affectboard.website.pictures import add_picture
from tests.support.commands import command
from tests.support.corpora import small_bursts
from tests.support.forms import zipped
from tests.support.pictures import png
from tests.support.websites import with_website
from tests.support.world import World, browser, load_folder, person, work

# The models that outlive a challenge, with each column that could hold a slug or a file's name.
SITE_WIDE = {
    "User": "password email name came_for vouched_for",
    "ApiToken": "name scope digest",
    "Mailbox": "digest only_in",
    "OutgoingMail": "to subject body error",
    "Heartbeat": "queue",
    "Worker": "name machine queues",
    "Backup": "folder error",
    "DeletedChallenge": "",
    "Tally": "job outcome",
    "RateWindow": "key",
    "Shard": "name",
    "Start": "stored name terms state",
    "SentForm": "digest browser",
    "ScorerCall": "digest stored scorer answer fault",
}


def ours():
    found = apps.get_models(include_auto_created=True)
    return {model for model in found if model.__module__.startswith("affectboard.")}


def of_a_challenge():
    found = {Challenge}
    while more := {
        model
        for model in ours() - found
        for field in model._meta.concrete_fields
        if field.related_model in found
        and field.remote_field.on_delete in (models.CASCADE, models.PROTECT)
    }:
        found |= more
    return found


def test_whatever_no_foreign_key_ties_to_a_challenge_has_been_thought_of():
    """If this fails, see whether `deleting._forget_slug` must learn of the new column."""
    texts = models.CharField | models.TextField | models.JSONField
    assert {
        model.__name__: {field.name for field in model._meta.fields if isinstance(field, texts)}
        for model in ours() - of_a_challenge()
    } == {name: set(columns.split()) for name, columns in SITE_WIDE.items()}


def hand_in(world, user):
    stored = storage.put(f"papers/{world.slug}/paper.pdf", b"%PDF-")
    world.team(user).papers.create(user=user, stored=stored, size=5, received_at=timezone.now())


def all_that_is_stored():
    rows = {model: set(model._base_manager.values_list("pk")) for model in of_a_challenge()}
    return rows, set(storage.lasting_names(default_storage))


def test_nothing_is_left_and_nothing_else_is_touched(db, tmp_path):
    neighbour = World(with_website(small_bursts(tmp_path / "a", slug="gone-too")))
    neighbour.submit(neighbour.captain())
    work()
    before = all_that_is_stored()
    world = World(folder := with_website(small_bursts(tmp_path / "b", slug="gone")))
    organizer, challenge = world.sign(world.organizer), world.challenge
    teams.found_team(organizer, challenge, "A trial")
    world.submit(organizer)
    hand_in(world, organizer)
    run = world.baseline()
    for file in run.files.values():
        storage.discard(file["stored"])
    storage.put("baselines/gone/weights", b"weights")
    Glance.objects.create(labels=challenge.labels).tracks.create(slug="two")
    for content in (png(), png() + b" "):  # the first is replaced, so no row names it
        add_picture(organizer, challenge, SimpleUploadedFile("logo.png", content))
    asking.reply(organizer, challenge, asking.ask(organizer, challenge, "Q", "?", False).pk, "A")
    announcing.announce(organizer, challenge, "News", "Text", mail=False, track="two")
    packed = zipped({str(one.relative_to(folder)): one.read_bytes() for one in folder.rglob("*.*")})
    waiting = preview_upload(organizer, challenge, io.BytesIO(packed), False).stored
    visitor = person()
    User.objects.filter(pk=visitor.pk).update(came_for="gone", vouched_for="gone")
    remember(visitor, "other@example.org", only_in="gone")
    issue_token(visitor, "scoped", scope="gone")
    issue_token(visitor, "general")
    assert "A trial" in browser().get("/c/gone/leaderboard/?phase=test").text

    sent = {"typed_slug": "gone", "shown": challenge.pk}
    reply = browser(organizer).post("/c/gone/console/ending/delete/", sent, follow=True)
    assert "the slug gone is free" in reply.text
    connection.check_constraints()
    assert all_that_is_stored() == before and not storage.exists(waiting)
    assert browser().get("/c/gone/leaderboard/?phase=test").status_code == 404

    heir = World(folder)
    heir.challenge.organizers.add(organizer)
    visitor.refresh_from_db()
    assert "A trial" not in browser().get("/c/gone/leaderboard/?phase=test").text
    assert [token.name for token in visitor.tokens.all()] == ["general"]
    assert not visitor.came_for and not visitor.mailboxes.exclude(only_in="").exists()
    with pytest.raises(Denied, match="Reset your password"):  # the address is still unproved
        heir.sign(visitor)
    assert browser(organizer).post("/c/gone/console/ending/delete/", sent).status_code != 200
    with pytest.raises(Missing, match="deleted already"):
        delete_challenge(organizer, challenge, "gone")
    assert Challenge.objects.filter(slug="gone").exists()


def test_other_peoples_use_stands_in_the_way_even_in_a_draft(world):
    user = world.captain()
    world.submit(user)
    hand_in(world, user)
    world.challenge.downloads.create(user=user, name="labels.zip")
    Challenge.objects.update(draft=True)
    sent = {"typed_slug": world.slug, "shown": world.challenge.pk}
    page = browser(world.organizer).post(f"{world.page}/console/ending/delete/", sent).text
    for what in ("signed the licence", "downloaded its files", "submitted", "handed in a paper"):
        assert f"1 person has {what}" in page
    with pytest.raises(CommandError, match="It cannot be deleted"):
        command("delete_challenge", world.slug, "--confirm", world.slug)


def test_the_page_makes_a_fixed_number_of_queries(world):
    client, counts = browser(world.organizer), []
    for _ in range(3):
        world.submit(world.captain())
        work()
        with CaptureQueriesContext(connection) as queries:
            assert "It cannot be deleted" in client.get(f"{world.page}/console/ending/").text
        counts.append(len(queries))
    assert counts[1] == counts[2]


def test_a_roster_binds_only_an_open_challenge_and_training_must_stop(world):
    world.sign()
    licences.newest_signatures(world.challenge).update(method="paper")
    assert "signed the licence" in obstacles(world.challenge)[0]
    world.challenge.draft = True
    assert obstacles(world.challenge) == []
    leased = timezone.now() + timedelta(minutes=1)
    labels = world.challenge.labels
    world.track().runs.create(labels=labels, options={}, status="training", due_at=leased)
    assert "is being trained" in obstacles(world.challenge)[0]


def test_the_command_wants_the_slug_and_owns_up_to_files_that_stay(db, folder, monkeypatch):
    slug = load_folder(folder)[0].slug
    monkeypatch.setattr("builtins.input", lambda question: "yes")
    with pytest.raises(CommandError, match="not its slug"):
        command("delete_challenge", slug)

    def refuse(name):
        raise PermissionError(name)

    monkeypatch.setattr(default_storage, "delete", refuse)
    assert "The storage kept" in command("delete_challenge", slug, "--confirm", slug)
    assert not Challenge.objects.exists()

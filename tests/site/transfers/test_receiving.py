import io
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection
from django.test import Client
from django.utils import timezone

from affectboard.accounts.tokens import issue_token
from affectboard.console.folder_forms import FOLDER
from affectboard.runtime import disk, storage
from affectboard.runtime.errors import Conflict, Invalid, Missing
from affectboard.runtime.sizes import PART
from affectboard.transfers import receiving
from affectboard.transfers.models import Transfer
from tests.support.transfers import LARGE, WEIGHTS, Sender, part, sent, sha256
from tests.support.world import World, api, hours, person, post_json


def stored_parts(id):
    folder = Transfer.objects.get(pk=id).folder
    return sorted(default_storage.listdir(folder)[1]) if storage.exists(folder) else []


def test_parts_come_in_any_order_and_twice_and_the_upload_resumes(sender):
    id = sender.begin().json()["id"]
    assert [sender.put(id, number).status_code for number in (2, 0, 2)] == [204] * 3
    with pytest.raises(Conflict, match="Only 2 of the upload's 3 parts"):
        sender.finished(id)
    held = [sha256(part(0)), None, sha256(part(2))]
    assert sender.begin().json() == {"id": id, "part_size": PART, "parts": held}
    sender.put(id, 1)
    transfer = sender.finished(id)
    assert storage.read(transfer.stored) == LARGE
    assert sender.finished(id).digest == transfer.digest
    assert sender.begin().json()["id"] == id  # so the same file is never sent again


def test_equal_files_have_one_digest_however_they_came(sender, world):
    id = sender.begin().json()["id"]
    for number in range(3):
        sender.put(id, number)
    expected = sha256(b"".join(bytes.fromhex(sha256(part(number))) for number in range(3)))
    whole = sent(world.captain(), WEIGHTS, world.challenge, LARGE)
    assert sender.finished(id).digest == whole.digest == expected


def test_finishing_reads_nothing_and_a_zips_directory_only_its_own_part(sender, monkeypatch):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("weights", LARGE)
    content, opened, stream = packed.getvalue(), [], default_storage.stream
    id = sender.begin(size=len(content)).json()["id"]
    for number in range(3):
        sender.put(id, number, part(number, content))
    monkeypatch.setattr(
        default_storage, "stream", lambda name, *at: opened.append(name) or stream(name, *at)
    )
    transfer = sender.finished(id)
    assert opened == []
    with transfer.open() as file, zipfile.ZipFile(file) as archive:
        assert set(opened) == {transfer.stored, transfer.part_name(2, sha256(part(2, content)))}
        assert archive.read("weights") == LARGE


def test_a_faulty_part_is_refused_and_leaves_nothing(sender):
    id = sender.begin().json()["id"]
    sender.put(id, 2)
    refusals = {
        "does not have the SHA-256": sender.put(id, 0, checksum=sha256(b"other")),
        "must have 8,388,608 bytes, and has 5": sender.put(id, 0, b"short"),
        "must have 1,000 bytes": sender.put(id, 2, part(0)),
        "numbered from 0 to 2": sender.put(id, 10**30, b"x"),
        "the file has changed": sender.put(id, 2, bytes(1000)),
        "larger than the limit": sender.put(id, 0, LARGE),
    }
    assert [said for said, reply in refusals.items() if said not in reply.json()["detail"]] == []
    assert stored_parts(id) == [f"2-{sha256(part(2))}"]


def test_a_changed_file_is_another_upload(sender):
    id = sender.begin(fingerprint="a").json()["id"]
    sender.put(id, 2)
    assert sender.begin(fingerprint="b").json()["parts"] == [None] * 3
    anew = sender.begin(fingerprint="a", afresh=True).json()
    assert anew["parts"] == [None] * 3
    assert sender.put(id, 2).status_code == 404
    assert sender.begin(fingerprint="a").json() == anew


def test_parts_that_the_storage_has_lost_are_asked_for_again(sender):
    id = sender.begin().json()["id"]
    sender.put(id, 2)
    storage.discard(Transfer.objects.get().stored)
    assert sender.begin().json()["parts"] == [None] * 3


def test_requests_that_meet_make_one_upload_and_one_part(transactional_db, folder):
    world = World(folder)
    user = world.captain()
    senders = [Sender(world, user) for _ in range(4)]

    def race(place):
        try:
            id = senders[place].begin(size=1).json()["id"]
            return id, senders[place].put(id, 0, b"aabb"[place : place + 1]).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as threads:
        ids, statuses = zip(*threads.map(race, range(4)), strict=True)
    assert len(set(ids)) == 1
    winner = {(204, 204, 409, 409): b"a", (409, 409, 204, 204): b"b"}[statuses]
    assert storage.read(senders[0].finished(ids[0]).stored) == winner
    assert len(stored_parts(ids[0])) == 1


def test_only_the_entitled_begin_and_only_within_the_limits(sender, world):
    assert "join a team" in Sender(world, person()).begin().json()["detail"]
    assert "Only its organizers" in sender.begin(purpose="folder").json()["detail"]
    new = post_json(api(world.organizer), "transfers", purpose="folder", name="a.zip", size=1)
    assert "Only staff" in new.json()["detail"]
    assert "limit of 100 MB" in sender.begin(size=100_000_001).json()["detail"]
    faulty = ({"size": 0}, {"size": -1}, {"purpose": "../x"}, {"name": "\0"})
    assert [sender.begin(**changes).status_code for changes in faulty] == [422] * 4
    assert not Transfer.objects.exists()


def test_an_upload_serves_only_its_sender_purpose_and_challenge(sender, world):
    id = sent(sender.user, WEIGHTS, world.challenge, b"x").pk
    with pytest.raises(Missing):
        Sender(world, world.join(sender.user)).finished(id)
    for purpose, challenge in ((FOLDER, world.challenge), (WEIGHTS, None)):
        with pytest.raises(Invalid, match="something else"):
            receiving.finished(sender.user, purpose, challenge, id)
    for scope, status in (("other", 403), (world.slug, 204)):
        client = Client(headers={"Authorization": f"Bearer {issue_token(sender.user, 't', scope)}"})
        assert Sender(world, sender.user, client).put(id, 0, b"x").status_code == status


def test_a_session_counts_only_with_its_csrf_token_and_only_here(sender, world):
    client = Client(enforce_csrf_checks=True)
    client.force_login(sender.user)
    in_browser = Sender(world, sender.user, client)
    client.get("/account/")
    assert in_browser.begin().status_code == 403
    client.defaults["HTTP_X_CSRFTOKEN"] = client.cookies[settings.CSRF_COOKIE_NAME].value
    assert in_browser.put(in_browser.begin().json()["id"], 2).status_code == 204
    assert client.get(f"{world.api}/team").status_code == 401


def test_the_last_byte_counts_unless_the_file_was_held_back(sender):
    id = sender.begin(size=1).json()["id"]
    before = timezone.now()
    sender.put(id, 0, b"x")
    after = timezone.now()
    sender.put(id, 0, b"x")
    transfer = sender.finished(id)
    assert before < transfer.arrived_at(after + timedelta(seconds=30)) < after
    assert transfer.arrived_at(later := hours(1)) == later


def test_a_large_file_leaves_room_for_predictions(sender, monkeypatch):
    id = sender.begin(size=60_000_000).json()["id"]
    monkeypatch.setattr(disk, "free", lambda folder: disk.RESERVE + 62_000_000)
    for refused in (sender.begin(size=40_000_000), sender.put(id, 0)):
        assert refused.status_code == 503 and "disk is full" in refused.json()["detail"]
    assert sender.put(sender.begin(size=1).json()["id"], 0, b"x").status_code == 204

"""What makes the way from an upload to its score short must change nothing else."""

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.db import connection
from kombu import Connection

from affectboard.runtime import folder_transport, storage
from affectboard.runtime.durability import without_waiting_for_the_disk
from affectboard.runtime.errors import Unavailable
from affectboard.submissions import evaluation, handover
from affectboard.submissions.models import Submission
from tests.support.world import api, work


@pytest.fixture
def waiting(settings, tmp_path):
    """The folder in which checked values wait, empty."""
    (tmp_path / "scratch").mkdir()
    settings.HOME = tmp_path
    return tmp_path / "scratch/checked"


def stored_files(world):
    folder = f"submissions/{world.slug}/"
    return set(storage.lasting_names(default_storage, folder) if storage.exists(folder) else [])


def test_a_worker_on_this_machine_reads_no_file_again(world, waiting, monkeypatch):
    world.submit(world.captain(), data := world.file())
    monkeypatch.delattr(evaluation, "read_accepted")
    assert [entry["score"] for entry in world.entries()] == [world.true_score(data)]
    assert list(waiting.iterdir()) == []


@pytest.mark.parametrize("harm", [lambda values: values[:-1], np.flip, lambda values: values[:0]])
def test_values_that_are_not_the_files_own_are_passed_over(world, waiting, harm):
    world.submit(world.captain(), data := world.file())
    [path] = waiting.iterdir()
    harm(np.fromfile(path)).tofile(path)
    assert [entry["score"] for entry in world.entries()] == [world.true_score(data)]


def test_values_that_no_worker_takes_do_not_pile_up(waiting, monkeypatch):
    for number in range(40):
        handover.leave(f"submissions/c/{number}", np.zeros((1, 1)))
    assert len(list(waiting.iterdir())) == 32
    monkeypatch.setattr(handover, "_KEPT_SECONDS", -1)
    handover.leave("submissions/c/last", np.zeros((1, 1)))
    assert [path.name for path in waiting.iterdir()] == ["last"]


def test_a_file_that_is_stored_during_its_check_stays_only_with_a_record(
    world, settings, monkeypatch
):
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE = 0
    world.phase(cap=1)
    client, data, before = api(world.captain()), world.file(), stored_files(world)

    def refusing(*_):
        raise Unavailable("The storage is down.")

    with monkeypatch.context() as outage:
        outage.setattr(storage, "put", refusing)
        assert world.post(client, data).status_code == 503
    sent = [b"no table", data, data, world.file()]
    assert [world.post(client, one).status_code for one in sent] == [422, 201, 200, 409]
    stored = Submission.objects.get().stored
    assert stored_files(world) - before == {stored} and storage.read(stored) == data
    work()
    assert Submission.objects.get().status == "scored"


def test_the_next_write_waits_for_the_disk_again(transactional_db):
    on_sqlite = connection.vendor == "sqlite"

    def waits():
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA synchronous" if on_sqlite else "SHOW synchronous_commit")
            return cursor.fetchone()[0] in (2, "on")

    with connection.cursor() as cursor:
        cursor.execute("PRAGMA synchronous = FULL" if on_sqlite else "SET synchronous_commit = on")
    try:
        with pytest.raises(KeyError), without_waiting_for_the_disk():
            assert not waits()
            raise KeyError
        assert waits()
    finally:
        connection.close()


def test_a_message_ends_the_embedded_brokers_sleep(tmp_path, monkeypatch):
    folders = dict.fromkeys(("data_folder_in", "data_folder_out", "control_folder"), str(tmp_path))
    options = {"transport": folder_transport.Transport, "transport_options": folders}
    real_select, rung = folder_transport.select.select, []
    with Connection(**options) as sender, Connection(**options) as worker:

        def sent_during_the_sleep(bells, *_):
            sender.SimpleQueue("scoring").put("a message")
            rung.extend(real_select(bells, [], [], 0)[0])
            return rung, [], []

        monkeypatch.setattr(folder_transport.select, "select", sent_during_the_sleep)
        assert worker.SimpleQueue("scoring", no_ack=True).get(timeout=60).payload == "a message"
    assert len(rung) == 1

"""Which files a backup holds, while the site deletes some and takes others in parts."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError
from django.db import connections

from affectboard.backups.folders import back_up
from affectboard.backups.models import DeletedChallenge
from affectboard.ending.deleting import delete_challenge
from affectboard.participation.teams import found_team
from affectboard.programs import zips
from affectboard.runtime import storage
from affectboard.runtime.errors import Conflict
from affectboard.transfers.discarding import discard
from tests.support.code_zips import code_bursts
from tests.support.commands import command
from tests.support.programs import upload
from tests.support.transfers import sent
from tests.support.world import World


def quietly(*_):
    pass


def in_another_thread(action):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(lambda: (action(), connections.close_all())).result()


def names_in(backup):
    return set(storage.lasting_names(storage.FolderStorage(backup / "files")))


@pytest.fixture
def world(place, tmp_path, settings):
    settings.ENGINE = "podman"
    return World(code_bursts(tmp_path / "challenge"))


def test_a_deleted_challenge_leaves_the_backup_but_a_lost_one_does_not(world, place):
    world.sign(world.organizer)
    found_team(world.organizer, world.challenge, "Ours")
    world.submit(world.organizer, phase="validation")
    back_up(own := place / "own", quietly)
    delete_challenge(world.organizer, world.challenge, world.slug)
    record = DeletedChallenge.objects.get()
    record.delete()
    with pytest.raises(Conflict, match="work that this site lacks"):
        back_up(own, quietly)
    assert len(names_in(own)) > 1
    record.save()
    back_up(own, quietly)
    assert names_in(own) == {"challenges/old/file"}
    assert "is whole" in command("backup", "--verify", own)


def test_only_a_zip_that_was_handed_in_is_copied_and_it_outlasts_its_loss(world, place):
    user = world.captain()
    code = upload(world, user)
    sent(user, zips.CODE_ZIP, world.challenge, b"never handed in")
    whole = {code.stored, *storage.lasting_names(default_storage, f"{code.transfer.folder}/")}
    back_up(place / "first", quietly)
    assert {name for name in names_in(place / "first") if name.startswith("code/")} == whole

    storage.discard(code.stored)
    copied = back_up(place / "second", quietly, earlier=place / "first")
    assert (copied.lost.keys(), copied.missing) == (whole, {})
    storage.discard("challenges/old/file")
    with pytest.raises(CommandError, match="still has these whole"):
        command("backup", place / "first")
    assert names_in(place / "first") == names_in(place / "second")


@pytest.mark.parametrize("during", ["copying the database", "copying files"])
def test_a_zip_that_is_deleted_during_a_backup_is_not_lost(world, place, during):
    user = world.captain()
    code = upload(world, user)

    def delete(stage, done, total):
        if stage == during and (stage == "copying files" or done == total):
            in_another_thread(lambda: (zips.delete(code), discard(user.transfers.all())))

    assert not back_up(place / "own", delete).lost
    assert not any(name.startswith("code/") for name in names_in(place / "own"))

import json
import os

import pytest
from django.core.files.storage import default_storage

from affectboard.backups.named_files import faults, with_parts
from affectboard.runtime import storage

NAME, PARTS = "code/slug/a.parts", {f"code/slug/a/{n}": size for n, size in enumerate((4, 4, 2))}


@pytest.fixture(autouse=True, params=["folder", "bucket"])
def joined(request):
    if request.param == "bucket":
        request.getfixturevalue("bucket")
    for name, content in zip(PARTS, (b"0123", b"4567", b"89"), strict=True):
        storage.put(name, content)
    storage.put(NAME, json.dumps(PARTS).encode())


def test_parts_read_as_one_file_from_any_place():
    for start in range(12):
        with storage.stream(NAME, start) as file:
            assert file.read() == b"0123456789"[start:]
    with storage.open_seekable(NAME) as file:
        assert (file.seek(-3, os.SEEK_END), file.read(2)) == (7, b"78")
        assert (file.seek(3), file.read(3)) == (3, b"345")


def test_a_part_that_is_cut_short_is_noticed_by_readers_and_backups():
    named = with_parts({NAME: 10}, default_storage)
    assert faults(default_storage, named) == {}
    storage.put("code/slug/a/1", b"45")
    with pytest.raises(OSError, match="cut short"):
        storage.read(NAME)
    assert faults(default_storage, named) == {"code/slug/a/1": "has 2 bytes instead of 4"}


def test_discarding_takes_its_parts_and_no_neighbour():
    neighbour = storage.put("code/slug/ab/0", b"x")
    assert storage.discard(NAME)
    assert [name for name in (NAME, *PARTS, neighbour) if storage.exists(name)] == [neighbour]

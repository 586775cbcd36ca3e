import errno
import io
import os
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from affectboard.runtime import staging, storage
from affectboard.runtime.staging import staged, staged_archive


@pytest.fixture(autouse=True)
def home(settings, tmp_path, monkeypatch):
    monkeypatch.setattr(staging, "_KEEP_FREE", 0)
    (tmp_path / "scratch").mkdir()
    settings.HOME, settings.CACHE_GB = tmp_path, 2500 / (1 << 30)


def use(key, fills, slug="one"):
    def fill(folder):
        fills.append(key)
        (folder / "file").write_bytes(bytes(1000))

    with staged(slug, key, fill) as folder:
        assert (folder / "file").stat().st_size == 1000
        return folder


def test_workers_that_ask_at_once_fill_a_folder_once():
    fills = []
    with ThreadPoolExecutor(4) as workers:
        assert len(set(workers.map(use, ["a"] * 4, [fills] * 4))) == 1
    assert fills == ["a"]


def test_the_least_recently_used_goes_but_never_one_in_use():
    fills = []
    folders = {key: use(key, fills) for key in "ab"}
    os.utime(folders["b"].with_name("size"), (1, 1))  # clocks of files are coarse
    folders["c"] = use("c", fills)
    assert [key for key in folders if folders[key].exists()] == ["a", "c"]
    with staged("one", "a", fills.append) as in_use:
        for key in "def":
            use(key, fills)
        assert (in_use / "file").exists() and not folders["c"].exists()
    assert fills == list("abcdef")


def test_a_full_disk_leaves_no_half_folder_and_clears_the_way_for_the_next_try():
    def fail(folder):
        (folder / "half").touch()
        raise OSError(errno.ENOSPC, "full")

    older = use("older", [])
    with pytest.raises(OSError, match="full"), staged("one", "a", fail):
        pass
    assert not older.exists()
    assert [path.name for path in use("a", []).iterdir()] == ["file"]


def test_only_a_deleted_challenges_folders_are_forgotten():
    gone, kept = use("a", []), use("a", [], slug="two")
    staging.forget("one")
    assert (gone.exists(), kept.exists()) == (False, True)


@pytest.mark.parametrize("store", ["home", "bucket"])
def test_an_archive_is_readable_for_a_container_whatever_the_umask(request, store):
    request.getfixturevalue(store)
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("top/clip.wav", "sound")
    stored = storage.put("data/one/archive", packed.getvalue())
    umask = os.umask(0o077)
    try:
        with staged_archive("one", stored) as folder:
            paths = [folder, folder / "top", folder / "top/clip.wav"]
            assert [path.stat().st_mode & 0o7 for path in paths] == [5, 5, 4]
            assert (paths[2].read_text(), list(folder.parent.glob("*.zip"))) == ("sound", [])
    finally:
        os.umask(umask)
    assert storage.discard(stored)

import os
import subprocess
import sys
import time

from affectboard.runtime import scratch
from affectboard.runtime.sweeps import tidy

KILLED = """
import os, pathlib, sys
from django.conf import settings
settings.configure(HOME=pathlib.Path(sys.argv[1]))
from affectboard.runtime.scratch import scratch_folder
with scratch_folder() as folder:
    (folder / "large").write_text("x")
    os.kill(os.getpid(), 9)
"""


def age(*paths, hours):
    for path in paths:
        os.utime(path, (time.time() - hours * 3600,) * 2)


def test_a_killed_commands_folder_goes_and_one_in_use_stays_however_old(db, settings, tmp_path):
    settings.HOME = tmp_path
    (tmp_path / "scratch").mkdir()
    with scratch.scratch_folder() as in_use:
        subprocess.run([sys.executable, "-c", KILLED, tmp_path])
        assert list(tmp_path.rglob("large"))
        age(*(tmp_path / "scratch").iterdir(), hours=100)
        tidy()
        assert list(tmp_path.glob("scratch/held-*")) == [in_use.parent]
    assert not list(tmp_path.glob("scratch/held-*"))


def test_files_without_a_lock_go_only_when_old_and_plainly_passing(settings, tmp_path):
    settings.HOME = tmp_path
    old = ["scratch/tmp1.upload", "scratch/tmp2/a", "files/a/.partial-1", "queue/1.partial"]
    lasting = ["scratch/migrate.lock", "files/a/stored.partial"]
    new = ["scratch/tmp3.upload", "scratch/tmp4/a", "files/a/.partial-2"]
    for name in (*old, *lasting, *new):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    age(*(tmp_path / name for name in (*old, *lasting, "scratch/tmp2", "scratch/tmp4")), hours=25)
    scratch.clear_abandoned()
    scratch.clear_half_written()
    left = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*") if path.is_file()}
    assert left == {*lasting, *new}

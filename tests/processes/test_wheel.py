"""What a wheel holds, however it was built."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder

CHECKOUT = Path(__file__).parents[2]
FIND = """
from affectboard_scoring.challenge.included import included_folder
print(included_folder("fixtures"), included_folder("docs"), sep="\\n")
"""


def files_in(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


def test_a_wheel_from_the_sdist_has_the_fixtures_and_the_manual_and_needs_no_link(tmp_path):
    (sdist,) = SdistBuilder(str(CHECKOUT)).build(directory=str(tmp_path))
    shutil.unpack_archive(sdist, tmp_path / "source", filter="data")
    (source,) = (tmp_path / "source").iterdir()
    assert [path for path in source.rglob("*") if path.is_symlink()] == []
    (wheel,) = WheelBuilder(str(source)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(installed := tmp_path / "installed")
    assert {path.name for path in installed.iterdir() if path.suffix != ".dist-info"} == {
        f"affectboard{part}" for part in ("", "_baselines", "_client", "_scoring")
    }
    found = subprocess.check_output([sys.executable, "-c", FIND], cwd=installed, text=True)
    for name, folder in zip(("fixtures", "docs"), map(Path, found.splitlines()), strict=True):
        assert folder.is_relative_to(installed)
        assert files_in(folder) == files_in(CHECKOUT / name) != set()

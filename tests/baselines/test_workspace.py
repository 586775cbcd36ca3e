import pytest

from affectboard_baselines.workspace import FolderStore


class Stop(Exception):
    pass


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    with pytest.raises(Stop), FolderStore(tmp_path).writing("key") as file:
        file.write(b"half")
        raise Stop
    assert not list(tmp_path.iterdir())

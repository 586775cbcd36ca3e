"""Version 2 of the kernel's control groups, from made-up files. The other tests read real ones."""

import pytest

from affectboard_scoring.sandbox import inspection

LIMITED = {
    "memory.max": "1000\n",
    "memory.swap.max": "0\n",
    "pids.max": "20\n",
    "cpu.max": "200000 100000\n",
    "memory.events": "low 0\nhigh 0\nmax 7\noom 0\noom_kill 0\noom_group_kill 0\n",
    "meminfo": "SwapTotal:       8388604 kB\n",
}


@pytest.fixture
def files(monkeypatch):
    given = dict(LIMITED)

    def read(path):
        return given.get(path.removeprefix("/sys/fs/cgroup/").removeprefix("/proc/"), "")

    monkeypatch.setattr(inspection, "_read", read)
    return given


@pytest.mark.parametrize(
    ("name", "value", "broken"),
    [
        ("memory.max", "max\n", "its memory is not limited"),
        ("memory.max", "1001\n", "its memory is not limited"),
        ("memory.swap.max", "", "it could use swap"),
        ("pids.max", "max\n", "its processes are not limited"),
        ("cpu.max", "max 100000\n", "its cores are not limited"),
    ],
)
def test_a_limit_that_does_not_hold_is_named(files, name, value, broken):
    before = set(inspection.broken_limits(1000, 20, False, [], "/output"))
    files[name] = value
    assert set(inspection.broken_limits(1000, 20, False, [], "/output")) - before == {broken}


def test_only_a_kill_counts_as_running_out_of_memory(files):
    assert not inspection.killed_for_memory()
    files["memory.events"] = files["memory.events"].replace("oom_kill 0", "oom_kill 2")
    assert inspection.killed_for_memory()

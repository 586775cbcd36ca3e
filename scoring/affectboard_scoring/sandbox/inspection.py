"""Inside a container: ask the kernel whether the limits hold. Engines drop some without a word.

Like warden.py, with which it is sent, this must run on a bare Python 3.8.
"""

from __future__ import annotations

import os

# Their contents lie in memory, which is limited, or are the kernel's own.
_NOT_ON_DISK = ("tmpfs", "devtmpfs", "proc", "devpts", "mqueue", "sysfs")


def _read(path: str) -> str:
    try:
        with open(path, errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def _control(*names: str) -> str:
    """A file of this control group, by its names in versions 2 and 1."""
    return "".join(_read(f"/sys/fs/cgroup/{name}") for name in names)


def _at_most(most: float, *names: str) -> bool:
    words = _control(*names).split()
    return bool(words) and words[0].isdigit() and int(words[0]) <= most


def _entry(table: str, key: str) -> str:
    rows = (line.split() for line in table.splitlines())
    return next((row[1] for row in rows if row[:1] == [key]), "")


def killed_for_memory() -> bool:
    """Whether the kernel has ended any process of this container for want of memory."""
    events = _control("memory.events", "memory/memory.oom_control")
    return _entry(events, "oom_kill") not in ("", "0")


def broken_limits(
    memory: int, processes: int, gpu: bool, mounts: list[str], output: str
) -> list[str]:
    """In words, each way in which this container is not as it was ordered."""
    status = _read("/proc/self/status")
    cannot_swap = (
        _entry(_read("/proc/meminfo"), "SwapTotal:") == "0"
        or _at_most(0, "memory.swap.max")
        or _at_most(memory, "memory/memory.memsw.limit_in_bytes")
    )
    holds = {
        "its memory is not limited": _at_most(memory, "memory.max", "memory/memory.limit_in_bytes"),
        "it could use swap": cannot_swap,
        "its processes are not limited": _at_most(processes, "pids.max", "pids/pids.max"),
        "its cores are not limited": _at_most(float("inf"), "cpu.max", "cpu/cpu.cfs_quota_us"),
        "it shares its processes with others": os.getpid() == 1,
        "it runs as root": os.getuid() != 0,
        "it has capabilities": not _entry(status, "CapBnd:").strip("0"),
        "it could gain privileges": _entry(status, "NoNewPrivs:") == "1",
        "it has a network": len(_read("/proc/net/route").splitlines()) <= 1,
        "it has no GPU": not gpu or any(map(os.path.exists, ("/dev/nvidiactl", "/dev/dxg"))),
    }
    for path in ("/tmp", output):  # runc gives these the mode that they have in the image
        holds[f"its user cannot write to {path}"] = os.access(path, os.W_OK | os.X_OK)
    for path in mounts:
        holds[f"its user cannot read {path}"] = os.access(path, os.R_OK | os.X_OK)
    for line in _read("/proc/self/mounts").splitlines():
        _, path, kind, options = line.split(" ")[:4]
        if kind not in _NOT_ON_DISK and "rw" in options.split(",") and not os.path.isfile(path):
            holds[f"it could write to the disk at {path}, as an image's VOLUME allows"] = False
    return [broken for broken, held in holds.items() if not held]

"""What the engine and the warden are told about a program."""

import csv
import io
import os
import sys
from functools import cache
from importlib.resources import files

from .program import MOST_FILES, OUTPUT, Program

_NOBODY = "65534:65534"
# The processes are those of all containers together. No core dump may reach the host.
_ULIMITS = {"core": 0, "nofile": 8192, "nproc": 16384}
_ROOM_FOR_PAGES = 4096 * MOST_FILES  # each file takes whole pages
_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "PYTHON_CPU_COUNT")


def _cores(program: Program) -> int:
    return min(program.limits.cores, os.cpu_count() or 1)  # Docker refuses more than there are


def run_arguments(program: Program) -> list[str]:
    """Podman and Docker take the very same ones."""
    limits = program.limits
    in_memory = "rw,exec,nosuid,nodev,mode=1777,size="
    return [
        *("--rm", "--interactive", "--pull=never", "--log-driver=none", "--no-healthcheck"),
        *("--network=none", "--hostname=sandbox", "--ipc=private", "--cgroupns=private"),
        *("--read-only", f"--user={_NOBODY}", "--cap-drop=ALL"),
        *("--security-opt=no-new-privileges", "--init=false"),
        *(f"--memory={limits.memory}", f"--memory-swap={limits.memory}"),  # so, no swap
        *(f"--cpus={_cores(program)}", f"--pids-limit={limits.processes}"),
        *_ulimits(),
        f"--shm-size={limits.memory}",
        f"--tmpfs=/tmp:{in_memory}{limits.memory}",
        f"--tmpfs={OUTPUT}:{in_memory}{limits.output + _ROOM_FOR_PAGES}",
        *(_mount(inside, str(folder.resolve())) for inside, folder in program.mounts.items()),
        *("--workdir=/", "--entrypoint=python3", program.image),
        *("-I", "-S", "-X", "utf8", "-c", "exec(input())"),
    ]


def _ulimits() -> list[str]:
    """Engines' own defaults may be more than they can grant."""
    most = dict(_ULIMITS)
    if sys.platform == "linux":  # elsewhere, the engine has a machine of its own
        import resource

        for name, kind in (("nofile", resource.RLIMIT_NOFILE), ("nproc", resource.RLIMIT_NPROC)):
            if (hard := resource.getrlimit(kind)[1]) != resource.RLIM_INFINITY:
                most[name] = min(hard, most[name])
    return [f"--ulimit={name}={number}:{number}" for name, number in most.items()]


def _mount(inside: str, folder: str) -> str:
    """Both engines read it as a row of CSV, so a path may hold commas and colons."""
    row = io.StringIO()
    csv.writer(row).writerow(["type=bind", f"source={folder}", f"target={inside}", "readonly"])
    return f"--mount={row.getvalue().rstrip()}"


@cache
def _source(name: str) -> str:
    return (files(__package__) / name).read_text(encoding="utf-8")


def wardens_order(program: Program) -> bytes:
    """One line of Python. It is not on the command line, which the program could read."""
    limits = program.limits
    environment = {"HOME": "/tmp", "TMPDIR": "/tmp", "PYTHONUNBUFFERED": "1"}
    environment |= dict.fromkeys(_THREADS, str(_cores(program)))
    expected = (limits.memory, limits.processes, limits.gpu, list(program.mounts), OUTPUT)
    order = {
        "command": list(map(str, program.command)),
        "environment": environment | dict(program.environment),
        "workdir": program.workdir,
        "output": OUTPUT,
        "seconds": limits.seconds,
        "most_log": limits.log,
        "most_output": limits.output,
        "most_files": MOST_FILES,
    }
    steps = [
        f"exec({_source('inspection.py')!a})",
        f"exec({_source('keyrings.py')!a})",
        f"exec({_source('warden.py')!a})",
        f"broken = broken_limits(*{expected!a})",
        "broken += [] if close_keyrings() else ['it could use keyrings']",
        f"guard(**{order!a}, broken=broken, killed_for_memory=killed_for_memory)",
    ]
    return f"{'; '.join(steps)}\n".encode()

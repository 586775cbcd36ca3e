"""What is run, within which limits, and how it can end."""

import os
import stat
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from ..contract.sandbox import SandboxSpec

DEFAULT_IMAGE = "affectboard-sandbox"  # docker/Dockerfile's target `sandbox`
OUTPUT = "/output"
MOST_FILES = 10_000


@dataclass(frozen=True)
class Limits:
    """Sizes are in bytes. Whatever the program writes counts towards `memory` too."""

    memory: int = 4 << 30
    seconds: float = 1800.0
    cores: int = 2
    processes: int = 512  # threads count too
    output: int = 256 << 20
    log: int = 1 << 20
    gpu: bool = False

    @classmethod
    def of(cls, spec: SandboxSpec) -> "Limits":
        """Those that a track asks for."""
        return cls(
            memory=round(spec.memory_gb * 1024) << 20,
            seconds=spec.minutes * 60,
            cores=spec.cores,
            output=spec.output_mb << 20,
            gpu=spec.gpu,
        )


@dataclass(frozen=True)
class Program:
    """`mounts` gives the folder of this machine for each path inside. All are read-only."""

    image: str
    command: Sequence[str]
    mounts: Mapping[str, Path] = field(default_factory=dict)
    limits: Limits = field(default_factory=Limits)
    environment: Mapping[str, str] = field(default_factory=dict)
    workdir: str = "/tmp"


class Status(StrEnum):
    """How a program ended. It can bring about any of these at will."""

    FINISHED = "finished"
    CRASHED = "crashed"
    OUT_OF_TIME = "out_of_time"
    OUT_OF_MEMORY = "out_of_memory"
    TOO_MUCH_OUTPUT = "too_much_output"


@dataclass(frozen=True)
class Ended:
    """`seconds` is the program's own time. `exit_code` is None if it had to be stopped."""

    status: Status
    seconds: float
    log: str
    exit_code: int | None = None


class EngineFault(OSError):
    """The fault is the machine's or its operator's. No program can bring it about."""


def make_readable(folder: Path) -> None:
    """Let a container's user read a folder and all in it. The folders above it may stay private."""
    for parent, _, names in os.walk(folder):
        for path in (Path(parent), *(Path(parent, name) for name in names)):
            mode = path.lstat().st_mode
            wanted = mode | (0o555 if stat.S_ISDIR(mode) or mode & stat.S_IXUSR else 0o444)
            if wanted != mode and not stat.S_ISLNK(mode):
                path.chmod(stat.S_IMODE(wanted))

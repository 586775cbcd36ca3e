"""Run a program that nobody trusts, in a container of Podman or Docker. See docs/sandbox.md."""

from .engine import Engine
from .program import (
    DEFAULT_IMAGE,
    OUTPUT,
    Ended,
    EngineFault,
    Limits,
    Program,
    Status,
    make_readable,
)

__all__ = [
    "DEFAULT_IMAGE",
    "OUTPUT",
    "Ended",
    "Engine",
    "EngineFault",
    "Limits",
    "Program",
    "Status",
    "make_readable",
]

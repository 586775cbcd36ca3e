"""Find a kind by its name. It stands apart from the kinds, since one of them holds others."""

from collections.abc import Sequence
from typing import Any

from ..contract.problems import ChallengeError, Problem
from ..contract.registry import Registry
from ..contract.sections import read_section
from .kind import AnyKind, Kind

KINDS: Registry[type[AnyKind]] = Registry("affectboard.kinds", Kind, [])


def make_kind(
    name: str, options: dict[str, Any], targets: Sequence[str] = (), classes: Sequence[str] = ()
) -> AnyKind:
    """With a track's options; and with its targets and classes, if those are known already."""
    if name not in KINDS:
        cause = f"The kind {name} is not installed"
        raise ChallengeError(Problem("unknown_kind", cause, "Install the package that has it."))
    kind = KINDS[name](read_section(KINDS[name].Options, options))
    if targets:
        kind.targets, kind.classes = list(targets), list(classes)
    return kind

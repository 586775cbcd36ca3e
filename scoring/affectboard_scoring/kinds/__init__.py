"""The kinds of track. Another package adds one through the entry points `affectboard.kinds`."""

from typing import Any

from ..contract.problems import ChallengeError, Problem
from ..contract.registry import Registry
from ..contract.sections import read_section
from .classification import Classification
from .continuous import Continuous
from .kind import Kind
from .regression import Regression

KINDS: Registry[type[Kind[Any]]] = Registry(
    "affectboard.kinds", Kind, [Regression, Classification, Continuous]
)


def make_kind(name: str, options: dict[str, Any]) -> Kind[Any]:
    """The kind of this name, with a track's options."""
    if name not in KINDS:
        cause = f"The kind {name} is not installed"
        raise ChallengeError(Problem("unknown_kind", cause, "Install the package that has it."))
    kind = KINDS[name]
    return kind(read_section(kind.Options, options))

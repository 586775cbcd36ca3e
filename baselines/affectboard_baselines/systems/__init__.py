"""The systems. Another package adds one through the entry points `affectboard.systems`.

Each folder describes its system in `__init__.py`, which loads no torch, and trains in `recipe.py`.
"""

from importlib import import_module
from pkgutil import iter_modules

from affectboard_scoring.contract.problems import Problem, Refusal, listed, quoted
from affectboard_scoring.contract.registry import Registry

from ..system import System

_OURS = [import_module(f"{__name__}.{folder.name}").SYSTEM for folder in iter_modules(__path__)]
SYSTEMS: Registry[System] = Registry("affectboard.systems", System, _OURS)


def system_named(name: str) -> System:
    """Refuses a name that no installed system has."""
    if name not in SYSTEMS:
        cause = f"There is no system {quoted(name)}"
        raise Refusal(Problem("unknown_system", cause, f"Use {listed(SYSTEMS, len(SYSTEMS))}."))
    return SYSTEMS[name]

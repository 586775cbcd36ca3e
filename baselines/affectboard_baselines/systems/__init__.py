"""The systems. Another package adds one through the entry points `affectboard.systems`.

Each folder describes its system in `__init__.py`, which loads no torch, and trains in `recipe.py`.
"""

from collections.abc import Collection, Iterable
from importlib import import_module
from pkgutil import iter_modules

from affectboard_scoring.contract.problems import Problem, Refusal, listed, quoted
from affectboard_scoring.contract.registry import Registry
from affectboard_scoring.contract.spec import TrackSpec

from ..system import System

_FOLDERS = [module.name for module in iter_modules(__path__) if module.ispkg]
_OURS = [import_module(f"{__name__}.{name}").SYSTEM for name in _FOLDERS]
SYSTEMS: Registry[System] = Registry("affectboard.systems", System, _OURS)


def system_named(name: str) -> System:
    """Refuses a name that no installed system has."""
    if name not in SYSTEMS:
        cause = f"There is no system {quoted(name)}"
        raise Refusal(Problem("unknown_system", cause, f"Use {listed(SYSTEMS, len(SYSTEMS))}."))
    return SYSTEMS[name]


def default_systems(
    spec: TrackSpec, media: Collection[str], validation: bool = True
) -> list[System]:
    """Those that run on such a track when none is named, in their order.

    `validation` says whether participants get validation labels.
    """
    unnamed = [system for system in SYSTEMS.usable() if system.runs_unnamed]
    suited = [system for system in unnamed if system.fits(spec, media, validation)]
    members = sum(system.can_be_combined for system in suited)
    return in_order(system for system in suited if members > 1 or not system.combines)


def in_order(systems: Iterable[System]) -> list[System]:
    """Chance comes first, since it takes no time, and a system that combines others last."""
    return sorted(systems, key=lambda system: (system.combines, system.official))

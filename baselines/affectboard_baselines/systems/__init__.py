"""The systems. Another package adds one through the entry points `affectboard.systems`.

Each folder describes its system in `__init__.py`, which loads no torch, and trains in `recipe.py`.
"""

from affectboard_scoring.contract.problems import Problem, Refusal, listed, quoted
from affectboard_scoring.contract.registry import Registry

from ..system import System
from . import botw, botw_svr, compare, egemaps, end2you, pretrained_audio, pretrained_text

SYSTEMS: Registry[System] = Registry(
    "affectboard.systems",
    System,
    [
        compare.SYSTEM,
        egemaps.SYSTEM,
        end2you.SYSTEM,
        pretrained_audio.SYSTEM,
        botw_svr.SYSTEM,
        botw.SYSTEM,
        pretrained_text.SYSTEM,
    ],
)


def system_named(name: str) -> System:
    """Refuses a name that no installed system has."""
    if name not in SYSTEMS:
        cause = f"There is no system {quoted(name)}"
        raise Refusal(Problem("unknown_system", cause, f"Use {listed(SYSTEMS, len(SYSTEMS))}."))
    return SYSTEMS[name]

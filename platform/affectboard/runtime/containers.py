"""This site's container engine, and what its operator allows. Only workers and commands run it."""

import hashlib
import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from django.conf import settings

from affectboard_scoring.contract.problems import listed
from affectboard_scoring.sandbox import Ended, Engine, EngineFault, Limits, Program

from ..celery import CODE, CODE_GPU, SCORERS
from .errors import Invalid

logger = logging.getLogger(__name__)
_SANDBOX_KEYS = "under [tracks.sandbox]"


def image_for(name: str) -> str:
    """A track that names no image has the operator's first."""
    return name or settings.IMAGES[0]


def queue_for_code(limits: Limits) -> str:
    return CODE_GPU if limits.gpu else CODE


def served_queues() -> list[str]:
    """The queues of containers that this site's settings call for."""
    return [SCORERS, CODE, *([CODE_GPU] if settings.GPUS else [])] if settings.ENGINE else []


def require_allowed(what: str, image: str, limits: Limits, where: str = _SANDBOX_KEYS) -> None:
    """By the settings alone, so that a web process can ask.

    `what` begins a sentence, and `where` says where the limits are written.
    """
    if reason := _objection(image_for(image), limits, where):
        raise Invalid(f"{what} {reason}")


def _objection(image: str, limits: Limits, where: str = "in challenge.toml") -> str:
    operator = "ask the site's operator to"
    if not settings.ENGINE:
        return (
            "must run in a container, and this site has no container engine. Its operator can "
            "install Podman or Docker, and name it in AFFECTBOARD_ENGINE (see docs/sandbox.md)."
        )
    if image not in settings.IMAGES:
        return (
            f"asks for the image {image}, and this site allows {listed(settings.IMAGES)}. "
            f"Choose from those, or {operator} add it to AFFECTBOARD_IMAGES."
        )
    if limits.gpu and not settings.GPUS:
        return (
            "asks for a GPU, and this site offers none. "
            f"Do without, or {operator} set AFFECTBOARD_GPUS."
        )
    for asked, unit, name in (
        (limits.memory / (1 << 30), "GB of memory", "MAX_MEMORY_GB"),
        (limits.seconds / 60, "minutes", "MAX_MINUTES"),
        (limits.cores, "cores", "MAX_CORES"),
    ):
        if round(asked, 2) > (most := getattr(settings, name)):
            return (
                f"asks for {round(asked, 2):g} {unit}, and this site allows {most:g}. Ask for less "
                f"{where}, or {operator} raise AFFECTBOARD_{name}."
            )
    return ""


def _engine() -> Engine:
    site = hashlib.sha256(bytes(settings.HOME)).hexdigest()[:16]
    return Engine(settings.ENGINE, site, settings.GPUS)


def run(program: Program, output: Path, watch: Callable[[str], None] | None = None) -> Ended:
    """As `Engine.run`. The settings may have changed since the track was loaded."""
    program = replace(program, image=image_for(program.image))
    if reason := _objection(program.image, program.limits):
        raise EngineFault(f"This track {reason}")
    return _engine().run(program, output, watch)


def remove_leftovers() -> None:
    """A failure is only logged."""
    try:
        for name in _engine().remove_leftovers() if settings.ENGINE else []:
            logger.warning("Removed the overdue container %s.", name)
    except EngineFault as fault:
        logger.warning("%s", fault)


def check_engine() -> list[str]:
    """Tries each image, and the GPU. Returns what is wrong, each with its remedy."""
    trials = [(image, False) for image in settings.IMAGES]
    trials += [(image_for(""), True)] if settings.GPUS else []
    faults = []
    for image, gpu in trials if settings.ENGINE else []:
        try:
            _engine().check(image, gpu)
        except EngineFault as fault:
            faults.append(str(fault))
    return list(dict.fromkeys(faults))

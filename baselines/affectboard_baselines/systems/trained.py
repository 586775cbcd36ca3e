"""From a trained system's weights to its code, and to its predictions for laid-out inputs."""

from pkgutil import resolve_name

from affectboard_scoring import Problem, Refusal
from affectboard_scoring.contract.arrays import Floats
from affectboard_scoring.contract.problems import quoted
from affectboard_scoring.programs.inputs import Inputs

from ..model import Model
from ..options import Options
from ..outputs import Outputs, Soft
from ..recipes.recipe import Recipe
from ..system import System
from ..workspace import Workspace
from . import SYSTEMS


def system_of(model: Model) -> System:
    """The system as it was when it made these weights. Refuses one that is not installed."""
    name = model.details["system"]
    if name not in SYSTEMS:
        cause = f"These weights are of the system {quoted(name)}, which is not installed"
        raise Refusal(Problem("unknown_system", cause, "Install the package that has it."))
    ways = SYSTEMS[name].ways
    return next((one for one in ways if one.way == model.details.get("way")), ways[0])


def implementation_of(system: System) -> type[Recipe]:
    """Its code, which is imported now."""
    given = system.implementation
    return resolve_name(given) if isinstance(given, str) else given


def values_for(model: Model, inputs: Inputs, options: Options, workspace: Workspace) -> Floats:
    """Its predictions, as targets by rows."""
    system = system_of(model)
    medium = next(iter(system.media_among(inputs.media)), None)
    model = Model(model.tensors, model.details | {"medium": medium})
    return implementation_of(system).values_for(model, inputs, options, workspace)


def scores_for(
    model: Model, outputs: Outputs, inputs: Inputs, options: Options, workspace: Workspace
) -> Soft:
    """As its run stored them for fusion: where it kept no soft scores, its predictions stand in."""
    if keeps_scores(model):
        return implementation_of(system_of(model)).scores_for(model, inputs, options, workspace)
    return outputs.encode(values_for(model, inputs, options, workspace))


def keeps_scores(model: Model) -> bool:
    """Whether it was trained through `Recipe.finish`."""
    return "rules" in model.details

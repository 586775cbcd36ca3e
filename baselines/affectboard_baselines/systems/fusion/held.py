"""Fusion's weights hold those of its members, so that they alone can predict new items."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from affectboard_scoring import Problem, Refusal
from affectboard_scoring.contract.problems import listed

from ...decisions import outputs_of
from ...heads.calibration import Calibration
from ...model import Model, prefixed, read_model
from ..trained import implementation_of, keeps_scores, system_of
from .members import Member


def holding(
    members: Sequence[Member], calibrations: Sequence[Calibration], details: dict[str, Any]
) -> Model:
    """A model with these details. A member that has lost its weights is not among those held."""
    fused = Model({}, details | {"held": {}})
    for member, calibration in zip(members, calibrations, strict=True):
        try:
            model = read_model(member.folder)
        except Refusal:
            continue
        fused.tensors |= prefixed(member.name, model.tensors)
        fused.details["held"][member.name] = {
            "details": model.details,
            "mixing": calibration.mixing.tolist(),
            "curved": calibration.curved.tolist(),
        }
    return fused


def held_members(fused: Model) -> list[tuple[Model, Calibration]]:
    """In the order of their weights. Refuses unless each can give its scores for new items."""
    names, held = fused.details["members"], fused.details.get("held", {})
    if lacking := [name for name in names if name not in held]:
        cause = f"These weights of fusion lack those of its members {listed(lacking)}"
        raise Refusal(Problem("no_prediction", cause, "Train those and then fusion again."))
    members = []
    for name in names:
        model = Model(fused.part(name), held[name]["details"])
        if keeps_scores(model) and not implementation_of(system_of(model)).gives_scores():
            cause = f"{name}, a member of fusion, gives no soft scores for new items"
            raise Refusal(Problem("no_prediction", cause, "Give its recipe a scores_for."))
        mixing, curved = np.array(held[name]["mixing"]), np.array(held[name]["curved"])
        members.append((model, Calibration(outputs_of(fused), mixing, curved)))
    return members

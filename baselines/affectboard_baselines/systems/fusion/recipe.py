"""Calibrate and weigh the members' scores, and find out what each adds."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from affectboard_scoring import Problem, Refusal, Track
from affectboard_scoring.contract.arrays import Floats
from affectboard_scoring.contract.problems import listed
from affectboard_scoring.contract.report import Detail, Table, Value
from affectboard_scoring.programs.inputs import Inputs

from ...decisions import outputs_of, scored_rows, tuned_rules
from ...digests import digest
from ...heads.calibration import Calibration, calibration_of
from ...heads.mixture import covers_training, mixed, weights_for
from ...model import Model
from ...options import Options
from ...outputs import YES_OR_NO, Soft
from ...recipes.recipe import Fit, Recipe
from ...task import FOLDS, HELD_OUT
from ...training.trainer import Trainer
from ...workspace import Workspace
from ..trained import scores_for
from .held import held_members, holding
from .members import Member, may_join, member_in

_FEW_ROWS = 1_000


class Fusion(Recipe):
    uses_device = False
    revision = 2
    packages = ("scipy",)

    @cached_property
    def offered(self) -> dict[str, Member | None]:
        """The finished runs by their systems; None for one that is of no use."""
        finished = sorted(self.workspace.finished.items())
        return {
            name: member_in(folder, name, self.track, self.task)
            for name, folder in finished
            if may_join(name)
        }

    @property
    def members(self) -> list[Member]:
        """Refuses to go on without any."""
        members = list(filter(None, self.offered.values()))
        if not members:
            cause = f"No system has finished on {self.track.slug} with its present labels"
            raise Refusal(Problem("no_members", cause, "Train the others first, and then fusion."))
        return members

    def input_digest(self) -> str:
        return digest([(member.name, member.fingerprint) for member in self.members])

    def fit(self, trainer: Trainer) -> Fit:
        members = self.members
        calibrations, scores = zip(*(self._calibrated(one.soft) for one in members), strict=True)
        soft, weights = self._fused(scores)
        by_member = {one.name: own.tolist() for one, own in zip(members, weights, strict=True)}
        notes = []
        if unused := [name for name, member in self.offered.items() if member is None]:
            notes.append(f"These runs do not fit the present data: {listed(unused)}.")
        fit = self.finish(
            holding(members, calibrations, {"members": by_member}),
            soft,
            parameters=weights.size,
            chosen={"members": list(by_member)},
            notes=notes,
        )
        score = self.task.judge.score(fit.predictions[HELD_OUT])
        fit.figures.append(self._what_each_adds([*scores], weights, score))
        fit.earlier_commands = [member.command for member in members]
        return fit

    def _calibrated(self, soft: Soft) -> tuple[Calibration, Soft]:
        """So that votes, margins and probabilities can be added up."""
        task, rows = self.task, scored_rows(self.task, soft)
        wanted = task.outputs.encode(task.labels[:, rows])
        calibration = calibration_of(soft[rows], wanted, task.outputs, apart=True)
        calibrated = calibration(soft)
        if FOLDS <= len(rows) <= _FEW_ROWS:
            # Fitted to these very rows, it would seem better than a member that has more of them.
            for fold in range(FOLDS):
                own = np.arange(len(rows)) % FOLDS == fold
                by_others = calibration_of(soft[rows[~own]], wanted[~own], task.outputs, apart=True)
                calibrated[rows[own]] = by_others(soft[rows[own]])
        return calibration, calibrated

    def _fused(self, scores: Sequence[Soft]) -> tuple[Soft, Floats]:
        task = self.task
        weights = weights_for(scores, task)
        soft = mixed(scores, weights, task.outputs)
        # The training rows know only some members. A threshold bears more of that than a spread.
        present = weights[[covers_training(one, task) for one in scores]].sum(0)
        enough = [0.5 if block.form == YES_OR_NO else 0.9 for block in task.outputs.blocks]
        return soft if (present >= enough).all() else task.unseen(soft), weights

    def _what_each_adds(self, scores: list[Soft], weights: Floats, score: Value) -> Table:
        judge, rows = self.task.judge, list[list[Value]]()
        for place, member in enumerate(self.members):
            self.workspace.report("Finding what each system adds", place, len(scores))
            without = self._score_of(scores[:place] + scores[place + 1 :])
            adds = (
                None if score is None or without is None else (score - without) * judge.metric.sign
            )
            rows.append([float(weights[place].mean()), member.alone, adds])
        where = "validation" if self.task.has_validation else "items held out of training"
        return Table(
            name="members",
            title=f"What each system adds, in {judge.metric.title} on {where}",
            needs=Detail.ONE_NUMBER,
            columns=["System", "Weight", "Alone", "Adds"],
            names=[member.title for member in self.members],
            rows=rows,
        )

    def _score_of(self, scores: Sequence[Soft]) -> Value:
        if not scores:
            return None
        task, soft = self.task, self._fused(scores)[0]
        held_out = soft[task.held_out]
        held_out = np.where(np.isnan(held_out), task.outputs.prior, held_out)
        return task.judge.score(task.outputs.values(held_out, tuned_rules(task, soft)))

    @classmethod
    def predict(
        cls,
        model: Model,
        files: Sequence[Path],
        options: Options,
        workspace: Workspace,
        track: Track | None,
    ) -> str:
        cause = "fusion cannot predict loose files, since its members read different media"
        fix = (
            f"Predict with one of its members ({listed(model.details['members'])}), or make it a "
            "code submission with: affectboard baseline kit"
        )
        raise Refusal(Problem("no_prediction", cause, fix))

    @classmethod
    def scores_for(
        cls, model: Model, inputs: Inputs, options: Options, workspace: Workspace
    ) -> Soft:
        outputs = outputs_of(model)
        scores = [
            calibration(scores_for(member, outputs, inputs, options, workspace))
            for member, calibration in held_members(model)
        ]
        return mixed(scores, np.array([*model.details["members"].values()]), outputs)

    @classmethod
    def parts_of(cls, model: Model) -> list[Model]:
        return [member for member, _ in held_members(model)]

"""Rate each utterance by its sentence vector, and filter the ratings as the raters did."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from affectboard_scoring import Problem, Refusal
from affectboard_scoring.contract.arrays import Floats
from affectboard_scoring.contract.splits import TRAIN, VALIDATION

from ...digests import digest
from ...features.encoders import encoder_of, encoder_signature
from ...features.sentences import SentenceEncoder
from ...heads.ridge import apply_ridge, rescaling, ridge
from ...media.timeline import Timeline
from ...model import Model
from ...options import Options
from ...recipes.recipe import Fit
from ...recipes.transcripts import TranscriptRecipe
from ...training.seeds import Seed, choose
from ...training.trainer import Trainer
from ...workspace import Workspace
from . import PretrainedTextSettings
from .response import INITIAL_RESPONSE, delay_of, exposure, fitted_response

_STRENGTHS = [2.0**power for power in range(-4, 11)]
_ROUNDS = 4
_SAMPLED_SECONDS = 0.5  # neighbouring frames say the same


class PretrainedText(TranscriptRecipe):
    settings: PretrainedTextSettings
    revision = 2
    packages = ("transformers", "scipy")

    @cached_property
    def encoder(self) -> SentenceEncoder:
        """What turns an utterance into a vector."""
        return SentenceEncoder(self.settings.encoder, self.options.device, self.workspace)

    def input_digest(self) -> str:
        return digest(super().input_digest(), self.encoder.digest)

    def fit(self, trainer: Trainer) -> Fit:
        """Fit the head and the filter in turn, and keep the round that is best on validation."""
        if not all(any(self.timelines[split].transcripts) for split in (TRAIN, VALIDATION)):
            cause = "The training or validation transcripts are all empty"
            raise Refusal(Problem("no_words", cause, "Add some."))
        vectors = {
            split: _vectors(self.encoder, self.timelines[split]) for split in (TRAIN, VALIDATION)
        }
        response, rounds = INITIAL_RESPONSE, []
        for done in range(_ROUNDS):
            self.workspace.report("Training", done, _ROUNDS)
            rounds.append(self._fit_head(vectors, response))
            ratings = vectors[TRAIN] @ rounds[-1].tensors["ridge"][:-1]
            response = fitted_response(self.timelines[TRAIN], ratings.numpy(), self.task.training.T)
        model = self.task.judge.best(rounds, lambda candidate: candidate.details["score"])
        scores = zip(self.task.targets, model.details["scores"], strict=True)
        seeds = [choose([Seed(target, score)], self.task.judge) for target, score in scores]
        delay = round(delay_of(model.tensors["response"].numpy()), 2)
        chosen = {"delay": delay} | model.details["strengths"]
        parameters = sum(value.numel() for value in model.tensors.values())
        model.details["encoder"] = encoder_signature(self.settings.encoder, self.workspace)
        predictions = {
            split: _values(model, self.encoder, self.timelines[split])
            for split in self.task.predicted_splits
        }
        return Fit(model, predictions, seeds, parameters, chosen, self.notes())

    def _fit_head(self, vectors: dict[str, Tensor], response: Floats) -> Model:
        task = self.task
        exposures = {split: exposure(self.timelines[split], response) for split in vectors}
        stride = max(1, round(_SAMPLED_SECONDS / self.timelines[TRAIN].step))
        labelled = np.flatnonzero(~np.isnan(task.training).all(0))[::stride]
        training = torch.from_numpy(exposures[TRAIN][labelled] @ vectors[TRAIN].numpy())
        wanted = torch.from_numpy(task.training.T[labelled]).float()
        solutions = ridge(training, wanted, _STRENGTHS).solutions
        validation = torch.from_numpy(exposures[VALIDATION] @ vectors[VALIDATION].numpy())
        labels = torch.from_numpy(task.validation.T).float()
        candidates = []
        for strength, solution in zip(_STRENGTHS, solutions, strict=True):
            estimates = apply_ridge(solution, validation)
            for fully in (True, False):
                gain, offset = rescaling(estimates, labels, fully)
                rescaled = solution * gain
                rescaled[-1] += offset
                candidates.append(
                    (strength, rescaled, (estimates * gain + offset).T.double().numpy())
                )
        columns, values, scores, strengths = [], [], [], {}
        for place, target in enumerate(task.targets):
            judge = task.judge.of_target(place)
            scored = [(judge.score(candidate[2][[place]]), *candidate) for candidate in candidates]
            score, strength, solution, all_values = judge.best(scored, lambda one: one[0])
            strengths[f"strength for {target}"] = strength
            columns.append(solution[:, place])
            values.append(all_values[place])
            scores.append(score)
        tensors = {"ridge": torch.stack(columns, 1), "response": torch.from_numpy(response)}
        return self.model(
            tensors, score=task.judge.score(np.stack(values)), scores=scores, strengths=strengths
        )

    @classmethod
    def predict_timeline(
        cls, model: Model, timeline: Timeline, options: Options, workspace: Workspace
    ) -> Floats:
        name = encoder_of(model, options.given.get("encoder"), workspace)
        return _values(model, SentenceEncoder(name, options.device, workspace), timeline)


def _values(model: Model, encoder: SentenceEncoder, timeline: Timeline) -> Floats:
    solution = model.tensors["ridge"]
    ratings = torch.zeros(0, solution.shape[1])
    if any(timeline.transcripts):
        ratings = _vectors(encoder, timeline) @ solution[:-1]
    exposures = exposure(timeline, model.tensors["response"].numpy())
    return (exposures @ ratings.double().numpy() + solution[-1].numpy()).T


def _vectors(encoder: SentenceEncoder, timeline: Timeline) -> Tensor:
    """With a last value of 1, by which speech as such can differ from silence."""
    vectors = encoder.vectors(
        [utterance.text for transcript in timeline.transcripts for utterance in transcript]
    )
    return torch.nn.functional.pad(vectors, (0, 1), value=1)

"""`pretrained-text`: a frozen sentence encoder, a ridge head, and a learned filter."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from affectboard_scoring import Problem, Refusal
from affectboard_scoring.contract.arrays import Floats
from affectboard_scoring.contract.splits import TRAIN, VALIDATION

from ..catalogue import Options
from ..digests import digest
from ..encoders import encoder_of, encoder_signature
from ..model import Model
from ..recipe import Fit, choose
from ..ridge import apply_ridge, rescaling, ridge
from ..training import Seed, Trainer
from ..workspace import Workspace
from .base import TextRecipe
from .response import VAGUE, delay_of, exposure, fitted_response
from .sentences import SentenceEncoder
from .timeline import Timeline

_STRENGTHS = [2.0**power for power in range(-4, 11)]
_ROUNDS = 4
_SAMPLED_SECONDS = 0.5  # neighbouring frames say the same


class PretrainedText(TextRecipe):
    defaults = {"encoder": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"}
    revision = 2
    packages = ("transformers", "scipy")

    @cached_property
    def encoder(self) -> SentenceEncoder:
        return SentenceEncoder(self.settings["encoder"], self.options.device, self.workspace)

    def input_digest(self) -> str:
        return digest(super().input_digest(), self.encoder.digest)

    def fit(self, trainer: Trainer) -> Fit:
        """The head and the filter are fitted in turn on train; the best round on validation is kept."""
        if not all(any(self.timelines[split].transcripts) for split in (TRAIN, VALIDATION)):
            raise Refusal(
                Problem(
                    "no_words", "The training or validation transcripts are all empty", "Add some."
                )
            )
        vectors = {
            split: _vectors(self.encoder, self.timelines[split]) for split in (TRAIN, VALIDATION)
        }
        response, rounds = VAGUE, []
        for done in range(_ROUNDS):
            self.workspace.report("Training", done, _ROUNDS)
            rounds.append(self._fit_head(vectors, response))
            ratings = vectors[TRAIN] @ rounds[-1].tensors["ridge"][:-1]
            response = fitted_response(self.timelines[TRAIN], ratings.numpy(), self.task.training.T)
        model = self.task.judge.best(rounds, lambda candidate: candidate.details["score"])
        scores = zip(self.task.targets, model.details["scores"], strict=True)
        seeds = [choose([Seed(target, score)], self.task.judge) for target, score in scores]
        chosen = {"delay": round(delay_of(model.tensors["response"].numpy()), 2)} | model.details[
            "strengths"
        ]
        parameters = sum(value.numel() for value in model.tensors.values())
        model.details["encoder"] = encoder_signature(self.settings["encoder"], self.workspace)
        predictions = {
            split: _values(model, self.encoder, self.timelines[split])
            for split in self.task.predicted_splits
        }
        return Fit(model, predictions, seeds, parameters, chosen, self.notes())

    def _fit_head(self, vectors: dict[str, Tensor], response: Floats) -> Model:
        task, felt = (
            self.task,
            {split: exposure(self.timelines[split], response) for split in vectors},
        )
        stride = max(1, round(_SAMPLED_SECONDS / self.timelines[TRAIN].step))
        labelled = np.flatnonzero(~np.isnan(task.training).all(0))[::stride]
        training = torch.from_numpy(felt[TRAIN][labelled] @ vectors[TRAIN].numpy())
        solutions = ridge(
            training, torch.from_numpy(task.training.T[labelled]).float(), _STRENGTHS
        ).solutions
        validation = torch.from_numpy(felt[VALIDATION] @ vectors[VALIDATION].numpy())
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
            score, strengths[f"strength for {target}"], solution, all_values = judge.best(
                scored, lambda c: c[0]
            )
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
        name = encoder_of(model, options.encoder, workspace)
        return _values(model, SentenceEncoder(name, options.device, workspace), timeline)


def _values(model: Model, encoder: SentenceEncoder, timeline: Timeline) -> Floats:
    solution = model.tensors["ridge"]
    ratings = torch.zeros(0, solution.shape[1])
    if any(timeline.transcripts):
        ratings = _vectors(encoder, timeline) @ solution[:-1]
    felt = exposure(timeline, model.tensors["response"].numpy())
    return (felt @ ratings.double().numpy() + solution[-1].numpy()).T


def _vectors(encoder: SentenceEncoder, timeline: Timeline) -> Tensor:
    """With a last value of 1, by which speech as such can differ from silence."""
    vectors = encoder.vectors(
        [utterance.text for transcript in timeline.transcripts for utterance in transcript]
    )
    return torch.nn.functional.pad(vectors, (0, 1), value=1)

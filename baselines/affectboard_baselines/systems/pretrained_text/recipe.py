"""Rate each text by its vectors. On a timeline, filter the ratings as the raters did."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch

from affectboard_scoring import Problem, Refusal
from affectboard_scoring.contract.arrays import Floats
from affectboard_scoring.contract.splits import TRAIN

from ...decisions import outputs_of
from ...features.encoders import encoder_of
from ...features.likeness import MOST_LANDMARKS, likeness
from ...features.sentences import SentenceEncoder
from ...heads.linear import LinearHead, fit_linear, fit_rows
from ...media.timeline import Timeline
from ...model import Model
from ...options import Options
from ...outputs import Soft
from ...recipes.encoded import EncoderRecipe
from ...recipes.recipe import Fit
from ...recipes.texts import TextRecipe
from ...recipes.transcripts import TranscriptRecipe
from ...training.trainer import Trainer
from ...workspace import Workspace
from .response import INITIAL_RESPONSE, delay_of, exposure, fitted_response

_ROUNDS = 4
_SAMPLED_SECONDS = 0.5  # neighbouring frames say the same
_FRAMES_AT_ONCE = 16_384


class _Frozen(EncoderRecipe):
    revision = 3

    @cached_property
    def encoder(self) -> SentenceEncoder:
        """What turns a text into vectors."""
        return SentenceEncoder(self.settings.encoder, self.options.device, self.workspace)


class TextPretrained(_Frozen, TextRecipe):
    def fit(self, trainer: Trainer) -> Fit:
        vectors = self.encoder.vectors(self.texts)
        training = vectors[self.task.slices[TRAIN]]
        places = torch.linspace(0, len(training) - 1, min(len(training), MOST_LANDMARKS))
        landmarks = training[places.round().long()]
        features = likeness(vectors, landmarks, self.workspace).numpy()
        head, soft, chosen = fit_linear(
            features, self.task, self.workspace, self.usable_rows(), standardise=False
        )
        tensors = Model.of_arrays(head.arrays, {}).tensors | {"landmarks": landmarks}
        model = self.model(tensors, encoder=self.signature())
        return self.finish(
            model, soft, parameters=head.parameters, chosen=chosen, notes=self.notes()
        )

    @classmethod
    def text_scores(
        cls, model: Model, texts: Sequence[str], options: Options, workspace: Workspace
    ) -> Soft:
        vectors = _encoder_for(model, options, workspace).vectors(texts)
        features = likeness(vectors, model.tensors["landmarks"], workspace).numpy()
        return LinearHead(model.arrays(), outputs_of(model)).soft(features)


class TimedPretrained(_Frozen, TranscriptRecipe):
    def fit(self, trainer: Trainer) -> Fit:
        """Fit the head and the filter in turn, and keep the round that is best out of fold."""
        task, training = self.task, self.timeline_of(TRAIN)
        usable = np.flatnonzero((task.labelled & self.usable_rows())[task.rows(TRAIN)])
        if not any(training.transcripts):
            cause = "The training transcripts are all empty"
            raise Refusal(Problem("no_words", cause, "Add some."))
        rows = usable[:: max(1, round(_SAMPLED_SECONDS / training.step))]
        vectors = _vectors(self.encoder, self.timeline)
        spoken = vectors[: sum(map(len, training.transcripts))]
        wanted = np.full((training.rows, task.outputs.count), np.nan)
        wanted[usable] = task.outputs.encode(task.training[:, usable])
        response, rounds = INITIAL_RESPONSE, []
        for _ in range(_ROUNDS):
            felt = exposure(training, response)[rows] @ spoken
            found = fit_rows(felt, rows, task, self.workspace, standardise=False)
            rounds.append((np.nansum((found.soft - wanted[rows]) ** 2), response, found))
            ratings = (spoken @ found.head.arrays["slopes"]).astype(np.float64)
            response = fitted_response(training, ratings, wanted)
        _, response, (head, out_of_fold, chosen) = min(rounds, key=lambda one: one[0])
        soft = _scores(head, self.timeline, response, vectors)
        soft[task.rows(TRAIN)] = np.nan
        # A training frame takes the score of the last sampled one.
        soft[usable] = out_of_fold[np.searchsorted(rows, usable, side="right") - 1]
        tensors = Model.of_arrays(head.arrays | {"response": response}, {}).tensors
        return self.finish(
            self.model(tensors, encoder=self.signature()),
            soft,
            parameters=head.parameters + len(response),
            chosen=chosen | {"delay": round(delay_of(response), 2)},
            notes=self.notes(),
        )

    @classmethod
    def timeline_scores(
        cls, model: Model, timeline: Timeline, options: Options, workspace: Workspace
    ) -> Soft:
        arrays, outputs = model.arrays(), outputs_of(model)
        if "ridge" in arrays:  # as release 0.1 wrote it, without calibration
            arrays |= {"slopes": arrays["ridge"][:-1], "intercept": arrays["ridge"][-1]}
            arrays |= {"mixing": np.eye(outputs.count + 1, outputs.count), "curved": np.zeros(1)}
        encoder, vectors = _encoder_for(model, options, workspace), arrays["slopes"].T[:0]
        if any(timeline.transcripts):
            vectors = _vectors(encoder, timeline)
        return _scores(LinearHead(arrays, outputs), timeline, arrays["response"], vectors)


def _encoder_for(model: Model, options: Options, workspace: Workspace) -> SentenceEncoder:
    name = encoder_of(model, options.given.get("encoder"), workspace)
    return SentenceEncoder(name, options.device, workspace)


def _scores(head: LinearHead, timeline: Timeline, response: Floats, vectors: Soft) -> Soft:
    exposures = exposure(timeline, response)
    firsts = range(0, timeline.rows, _FRAMES_AT_ONCE)
    parts = (exposures[first : first + _FRAMES_AT_ONCE] @ vectors for first in firsts)
    return np.concatenate([head.soft(part) for part in parts])


def _vectors(encoder: SentenceEncoder, timeline: Timeline) -> Soft:
    """The last layer's means, with a 1 by which speech as such can differ from silence."""
    said = [utterance.text for transcript in timeline.transcripts for utterance in transcript]
    return np.pad(encoder.vectors(said)[:, -1].float().numpy(), ((0, 0), (0, 1)), constant_values=1)

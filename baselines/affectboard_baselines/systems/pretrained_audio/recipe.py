"""Ridge regression on a speech encoder's layers, for whole clips or through a recording."""

from dataclasses import replace
from functools import cached_property

import torch

from ...devices import pick_device
from ...digests import digest
from ...features.encoders import encoder_of, encoder_signature
from ...features.speech import SpeechEmbeddings, SpeechEncoder, SpeechOverTime
from ...heads.layer_ridge import LayerRidge, fit_layer_ridge
from ...heads.objectives import Mixed, objective_of
from ...media.clips import Clips
from ...media.grid import Grid
from ...model import Model, Tensors
from ...options import Options
from ...outputs import Soft
from ...recipes.audio import FeatureRecipe, SoundRecipe
from ...recipes.recipe import Fit
from ...recipes.windows import WindowRecipe, estimates_from
from ...training.seeds import choose
from ...training.trainer import Trainer
from . import PretrainedAudioSettings


class _EncoderRecipe(SoundRecipe):
    settings: PretrainedAudioSettings
    packages = ("transformers", "av", "soxr")

    @cached_property
    def encoder(self) -> SpeechEncoder:
        """The one that the settings name."""
        return SpeechEncoder(self.settings.encoder, lambda: self.device, self.workspace)

    def input_digest(self) -> str:
        return digest(self.clips.digests, self.encoder.digest)

    def model(self, tensors: Tensors, **details: object) -> Model:
        # The weights and the record name the very revision that made the features.
        self.settings = replace(self.settings, encoder=self.encoder.name)
        signature = encoder_signature(self.settings.encoder, self.workspace)
        return super().model(tensors, encoder=signature, **details)


class PretrainedAudio(_EncoderRecipe, FeatureRecipe):
    revision = 4

    @cached_property
    def features(self) -> SpeechEmbeddings:
        return SpeechEmbeddings(self.clips, self.encoder)

    def fit(self, trainer: Trainer) -> Fit:
        examples, features = self.examples(), torch.from_numpy(self.features.matrix())
        _, head = fit_layer_ridge(features, examples, self.workspace)
        fit = self.finish(
            self.model(head.tensors, chosen=head.chosen),
            self.task.unseen(head.soft(features)),
            parameters=head.tensors["ridge"].numel(),
            chosen=head.chosen,
            # For plain numbers and classes, the head has been tuned for the metric already.
            faithful=not isinstance(self.objective, Mixed),
        )
        choose(fit.seeds, self.task.judge)  # refuses a score that is undefined
        return fit

    @classmethod
    def clip_scores(cls, model: Model, clips: Clips, options: Options) -> Soft:
        features = SpeechEmbeddings(clips, _trained_encoder(model, options, clips)).matrix()
        head = LayerRidge(model.tensors, model.details["chosen"], objective_of(model))
        return head.soft(torch.from_numpy(features))


class PretrainedAudioFrames(_EncoderRecipe, WindowRecipe):
    @cached_property
    def features(self) -> SpeechOverTime:
        return SpeechOverTime(self.grid, self.encoder)

    @classmethod
    def estimates(cls, model: Model, grid: Grid, options: Options) -> Soft:
        encoder = _trained_encoder(model, options, grid.clips)
        return estimates_from(SpeechOverTime(grid, encoder), model)


def _trained_encoder(model: Model, options: Options, clips: Clips) -> SpeechEncoder:
    name = encoder_of(model, options.given.get("encoder"), clips.workspace)
    return SpeechEncoder(name, lambda: pick_device(options.device), clips.workspace)

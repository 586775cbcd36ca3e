"""The layer ridge on a speech encoder's embeddings."""

from functools import cached_property

import torch

from affectboard_scoring.contract.arrays import Floats

from ...devices import pick_device
from ...digests import digest
from ...features.encoders import encoder_of, encoder_signature
from ...features.speech import SpeechEmbeddings, SpeechEncoder
from ...heads.layer_ridge import LayerRidge, fit_layer_ridge
from ...heads.objectives import objective_of
from ...media.clips import Clips
from ...model import Model
from ...options import Options
from ...recipes.audio import FeatureRecipe
from ...recipes.recipe import Fit
from ...training.seeds import Seed, choose
from ...training.trainer import Trainer
from . import PretrainedAudioSettings


class PretrainedAudio(FeatureRecipe):
    settings: PretrainedAudioSettings
    revision = 4
    packages = ("transformers", "av", "soxr")

    @cached_property
    def features(self) -> SpeechEmbeddings:
        encoder = SpeechEncoder(self.settings.encoder, lambda: self.device, self.workspace)
        return SpeechEmbeddings(self.clips, encoder)

    def input_digest(self) -> str:
        return digest(self.clips.digests, self.features.encoder.digest)

    def fit(self, trainer: Trainer) -> Fit:
        task, examples = self.task, self.examples()
        signature = encoder_signature(self.settings.encoder, self.workspace)
        features = torch.from_numpy(self.features.matrix())
        score, head = fit_layer_ridge(features, examples, self.workspace)
        model = self.model(head.tensors, chosen=head.chosen, encoder=signature)
        seeds = [choose([Seed("ridge", score)], task.judge)]
        predictions = {
            split: head.predict(features[task.slices[split]]) for split in task.predicted_splits
        }
        return Fit(model, predictions, seeds, head.tensors["ridge"].numel(), head.chosen)

    @classmethod
    def predict_clips(cls, model: Model, clips: Clips, options: Options) -> Floats:
        features = SpeechEmbeddings(clips, trained_encoder(model, options, clips)).matrix()
        head = LayerRidge(model.tensors, model.details["chosen"], objective_of(model))
        return head.predict(torch.from_numpy(features))


def trained_encoder(model: Model, options: Options, clips: Clips) -> SpeechEncoder:
    """The encoder that these weights were trained on."""
    name = encoder_of(model, options.given.get("encoder"), clips.workspace)
    return SpeechEncoder(name, lambda: pick_device(options.device), clips.workspace)

"""openSMILE functionals and the feature network."""

from functools import cached_property
from typing import ClassVar

import torch

from affectboard_scoring.contract.arrays import Floats, Mask

from ..decisions import decide
from ..digests import digest
from ..features.cached import Features
from ..features.smile import Functionals, GivenFunctionals
from ..heads.feature_network import FeatureNetworkSettings
from ..heads.feature_network.head import fit_network, network_soft
from ..heads.objectives import objective_of
from ..heads.scaling import standardise
from ..media.clips import Clips
from ..media.shards import ShardedFiles
from ..model import Model
from ..options import Options
from ..task import media_files, media_folders
from ..training.trainer import Trainer
from .audio import FeatureRecipe
from .recipe import Fit


class FunctionalsRecipe(FeatureRecipe):
    settings: FeatureNetworkSettings
    feature_set: ClassVar[str]
    ready_made_medium: ClassVar[str]  # a corpus's own feature files, preferred to its audio
    packages = ("opensmile", "av", "soxr")

    @property
    def ready_made(self) -> bool:
        """Whether the corpus has its own files of these features."""
        return self.ready_made_medium in media_folders(self.track)

    @cached_property
    def features(self) -> Features:
        if not self.ready_made:
            return Functionals(self.clips, self.feature_set)
        files = media_files(self.track, self.ready_made_medium)
        return GivenFunctionals(ShardedFiles(files, self.workspace), self.feature_set)

    def input_digest(self) -> str:
        return digest(self.features.source.digests)

    def audio_report(self) -> list[str]:
        if isinstance(self.features, GivenFunctionals):
            return self.features.report(self.task.ids)
        return super().audio_report()

    def usable(self) -> Mask:
        if isinstance(self.features, GivenFunctionals):
            return self.features.present
        return super().usable()

    def fit(self, trainer: Trainer) -> Fit:
        task, examples = self.task, self.examples()
        features = torch.from_numpy(self.features.matrix())
        tensors, seeds, standardised = fit_network(
            features, examples, self.settings, trainer, self.device
        )
        model = self.model(tensors)
        soft = task.unseen(network_soft(model, self.objective, standardised))
        parameters = sum(value.numel() for value in model.part("network").values())
        notes = ["The features are the corpus's own files."] if self.ready_made else []
        return self.finish(
            model, soft, parameters=parameters, seeds=seeds, notes=notes, faithful=True
        )

    @classmethod
    def predict_clips(cls, model: Model, clips: Clips, options: Options) -> Floats:
        features = torch.from_numpy(Functionals(clips, cls.feature_set).matrix())
        standardised = standardise(features, model.tensors)
        return decide(model, network_soft(model, objective_of(model), standardised))

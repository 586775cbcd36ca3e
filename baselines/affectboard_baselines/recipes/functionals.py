"""openSMILE functionals and the feature network."""

from functools import cached_property
from typing import ClassVar

import torch

from affectboard_scoring.contract.arrays import Mask
from affectboard_scoring.programs.inputs import Inputs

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
from ..outputs import Soft
from ..task import media_files, media_folders
from ..training.trainer import Trainer
from ..workspace import Workspace
from .audio import FeatureRecipe
from .recipe import Fit


class FunctionalsRecipe(FeatureRecipe):
    """A subclass names its set of functionals."""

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
    def scores_for(
        cls, model: Model, inputs: Inputs, options: Options, workspace: Workspace
    ) -> Soft:
        if cls.ready_made_medium not in inputs.media:
            return super().scores_for(model, inputs, options, workspace)
        files = ShardedFiles(inputs.files(cls.ready_made_medium), workspace)
        return _soft(model, GivenFunctionals(files, cls.feature_set))

    @classmethod
    def clip_scores(cls, model: Model, clips: Clips, options: Options) -> Soft:
        return _soft(model, Functionals(clips, cls.feature_set))


def _soft(model: Model, features: Features) -> Soft:
    standardised = standardise(torch.from_numpy(features.matrix()), model.tensors)
    return network_soft(model, objective_of(model), standardised)

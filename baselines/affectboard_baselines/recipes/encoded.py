"""What the systems with a pretrained text encoder share."""

from dataclasses import replace
from typing import Any

from affectboard_scoring import Track

from ..digests import digest
from ..features.encoders import encoder_digest, encoder_signature, pinned
from ..options import Options
from ..system import System
from ..workspace import Workspace
from .recipe import Recipe


class EncoderRecipe(Recipe):
    """Its settings name an `encoder`, which is pinned to its revision for the run's record."""

    settings: Any
    packages = ("transformers", "scipy")

    def __init__(
        self, system: System, track: Track, options: Options, workspace: Workspace
    ) -> None:
        super().__init__(system, track, options, workspace)
        self.settings = replace(self.settings, encoder=pinned(self.settings.encoder, workspace))

    def input_digest(self) -> str:
        return digest(super().input_digest(), encoder_digest(self.settings.encoder, self.workspace))

    def signature(self) -> str:
        """For a model's details, as "encoder"; see `encoder_of`."""
        return encoder_signature(self.settings.encoder, self.workspace)

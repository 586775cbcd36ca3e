"""`pretrained-audio`: a frozen speech encoder, ridge regression on each layer, and a link."""

from dataclasses import dataclass

from ...options import Settings, encoder_option
from ...system import System


@dataclass(frozen=True)
class PretrainedAudioSettings(Settings):
    encoder: str = encoder_option("openai/whisper-small")


SYSTEM = System(
    name="pretrained-audio",
    title="Pretrained audio encoder",
    recipe=(
        "A frozen speech encoder, by default Whisper small's, runs on the clip's own length. The "
        "mean and deviation over time of its attention heads feed one ridge regression per layer. "
        "Their average goes through a small logistic model, where that does better on validation. "
        "Not from the papers."
    ),
    kinds=("regression", "classification"),
    media=("audio",),
    settings=PretrainedAudioSettings,
    implementation=f"{__name__}.recipe:PretrainedAudio",
    features_file="pretrained-audio-features.npz",
)

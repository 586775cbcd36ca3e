"""`pretrained-audio`: a frozen speech encoder, ridge regression on each layer, and a link."""

from dataclasses import dataclass

from ...options import Settings, encoder_option
from ...system import EVERY_KIND, ITEMS, RATES, STEPS, System, Way


@dataclass(frozen=True)
class PretrainedAudioSettings(Settings):
    encoder: str = encoder_option("openai/whisper-small")


_FRAMES = Way(
    name="frames",
    recipe=(
        "A frozen speech encoder, by default Whisper small's, hears a recording 10 s at a time. "
        "The means of its attention heads over each 0.5 s feed one ridge regression per layer. "
        "Their strength, the raters' delay, a smoothing and the outputs' scale are chosen on "
        "validation. Not from the papers."
    ),
    rows=(STEPS, RATES),
    media=("audio",),
    implementation=f"{__name__}.recipe:PretrainedAudioFrames",
    features_file="pretrained-audio-windows.npz",
)

SYSTEM = System(
    name="pretrained-audio",
    title="Pretrained audio encoder",
    recipe=(
        "A frozen speech encoder, by default Whisper small's, runs on the clip's own length. The "
        "mean and deviation over time of its attention heads feed one ridge regression per layer. "
        "Their average goes through a small logistic model, where that does better on validation. "
        "Not from the papers."
    ),
    kinds=EVERY_KIND,
    rows=(ITEMS,),
    media=("audio",),
    settings=PretrainedAudioSettings,
    implementation=f"{__name__}.recipe:PretrainedAudio",
    features_file="pretrained-audio-features.npz",
    other_ways=(_FRAMES,),
    downloads=True,
)

"""`pretrained-text`: a frozen sentence encoder with a small head."""

from dataclasses import dataclass

from ...options import Settings, encoder_option
from ...system import EVERY_KIND, STEPS, TEXT, System, Way


@dataclass(frozen=True)
class PretrainedTextSettings(Settings):
    encoder: str = encoder_option("sentence-transformers/paraphrase-multilingual-mpnet-base-v2")


SYSTEM = System(
    name="pretrained-text",
    title="Pretrained text encoder",
    recipe=(
        "A frozen sentence encoder, by default multilingual MPNet, turns each utterance into a "
        "vector. Ridge regression rates it, and a filter learned from the training labels smooths "
        "and delays the ratings as the raters did. Not from the papers."
    ),
    kinds=EVERY_KIND,
    rows=(STEPS,),
    media=("transcripts",),
    settings=PretrainedTextSettings,
    implementation=f"{__name__}.recipe:TimedPretrained",
    downloads=True,
    other_ways=(
        Way(
            name="texts",
            media=(TEXT, "transcripts"),
            implementation=f"{__name__}.recipe:TextPretrained",
            recipe=(
                "A frozen sentence encoder, by default multilingual MPNet, gives each text the "
                "mean and the maximum of its tokens in four layers. Kernel ridge regression learns "
                "from those, with its strength, calibration and thresholds chosen by "
                "cross-validation. Not from the papers."
            ),
        ),
    ),
)

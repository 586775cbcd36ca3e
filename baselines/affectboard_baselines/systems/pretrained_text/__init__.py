"""`pretrained-text`: a frozen sentence encoder, a ridge head, and a learned filter."""

from dataclasses import dataclass

from ...options import Settings, encoder_option
from ...system import System


@dataclass(frozen=True)
class PretrainedTextSettings(Settings):
    encoder: str = encoder_option("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")


SYSTEM = System(
    name="pretrained-text",
    title="Pretrained text encoder",
    recipe=(
        "A frozen sentence encoder, by default multilingual MiniLM, turns each utterance into a "
        "vector. Ridge regression rates it, and a filter learned from the training labels smooths "
        "and delays the ratings as the raters did. Not from the papers."
    ),
    kinds=("continuous",),
    media=("transcripts",),
    settings=PretrainedTextSettings,
    implementation=f"{__name__}.recipe:PretrainedText",
)

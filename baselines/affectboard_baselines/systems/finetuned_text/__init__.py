"""`finetuned-text`: a pretrained encoder whose upper layers are trained."""

from dataclasses import dataclass

from ...options import (
    Count,
    Positive,
    Settings,
    encoder_option,
    epochs_option,
    option,
    seeds_option,
)
from ...system import EVERY_KIND, ITEMS, TEXT, System


@dataclass(frozen=True)
class FinetunedTextSettings(Settings):
    encoder: str = encoder_option("sentence-transformers/paraphrase-multilingual-mpnet-base-v2")
    layers: Count = option(4, "How many of the encoder's upper layers are trained.", short=2)
    seeds: Count = seeds_option(1)
    epochs: Count = epochs_option(3, short=1)
    batch: Count = option(16, "Texts in a batch.")
    rate: Positive = option(1e-4, "The highest learning rate of the encoder's layers.")


SYSTEM = System(
    name="finetuned-text",
    title="Fine-tuned text encoder",
    recipe=(
        "The upper four layers of a pretrained encoder, by default multilingual MPNet, are trained "
        "with a linear head on the mean of each text's tokens. Adam, three epochs, batches of 16, "
        "and a rate that warms up to 1e-4 and then falls. The best epoch on validation is kept. "
        "Not from the papers."
    ),
    kinds=EVERY_KIND,
    rows=(ITEMS,),
    media=(TEXT, "transcripts"),
    settings=FinetunedTextSettings,
    implementation=f"{__name__}.recipe:FinetunedText",
    downloads=True,
)

"""`end2you`: a network that learns from the waveform."""

from dataclasses import dataclass

from ...options import Count, Positive, Settings, epochs_option, option, seeds_option
from ...system import EVERY_KIND, ITEMS, RATES, STEPS, System, Way


@dataclass(frozen=True)
class End2YouSettings(Settings):
    seeds: Count = seeds_option(1)
    epochs: Count = epochs_option(30, short=4)
    batch: Count = option(8, "Clips, or pieces of recordings, in a batch.")
    rate: Positive = option(1e-4, "Adam's learning rate.")
    gradient_norm: Positive = option(5.0, "The norm at which a gradient is clipped.")


_FRAMES = Way(
    name="frames",
    recipe=(
        "Emo-18 encodes each 0.1 s of the waveform, and a two-layer LSTM of 256 units gives an "
        "output for each. It learns from pieces of 5 s, with one minus CCC as the loss for "
        "numbers. Adam at 1e-4, batches of 8, 30 epochs, of which the best on validation is kept. "
        "The raters' delay, a smoothing and the outputs' scale are chosen on validation."
    ),
    rows=(STEPS, RATES),
    media=("audio",),
    implementation=f"{__name__}.frames:End2YouFrames",
)

SYSTEM = System(
    name="end2you",
    title="End2You",
    recipe=(
        "The waveform is cut into frames of 0.1 s. Emo-18, three blocks of convolution, batch norm "
        "and pooling, encodes each frame, and a two-layer LSTM of 256 units reads them. Adam at "
        "1e-4, batches of 8, 30 epochs, of which the best on validation is kept. After Baird et "
        "al. 2022, but with a running average of one seed's weights in place of the best of five "
        "seeds, and batch norm that never sees padding frames."
    ),
    kinds=EVERY_KIND,
    rows=(ITEMS,),
    media=("audio",),
    settings=End2YouSettings,
    implementation=f"{__name__}.recipe:End2You",
    other_ways=(_FRAMES,),
    paper=True,
)

"""`botw`: Pandit et al.'s network on bags of words, with the relevance of each word."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from ...options import Count, NotNegative, Positive, Settings, epochs_option, option, seeds_option
from ...system import System

Dropout = Annotated[float, Meta(ge=0, lt=1)]
Choices = Annotated[tuple[NotNegative, ...], Meta(min_length=1)]
Optimiser = Literal["adam", "adamax", "adagrad", "rmsprop"]


@dataclass(frozen=True)
class BotwSettings(Settings):
    seeds: Count = seeds_option(5, short=3)
    epochs: Count = epochs_option(50, short=5)
    patience: Count = option(10, "How many epochs a seed may go without a better score.")
    # The search is the paper's own, so it is no departure.
    search: bool = option(False, "Try other topologies and optimisers.", departure=lambda _: None)
    search_trials: Count = option(16, "How many designs the search tries.", short=4)
    hidden: tuple[Count, ...] = option((256, 64, 16), "The widths of the hidden layers.")
    optimiser: Optimiser = option("adam", "adam, adamax, adagrad or rmsprop.")
    rate: Positive = option(1e-3, "The learning rate.")
    batch: Count = option(2048, "Frames in a batch.", short=512)
    first_dropout: Dropout = option(0.25, "The dropout after the first hidden layer.")
    dropout: Dropout = option(0.1, "The dropout after the other hidden layers.")
    l2_choices: Choices = option((0.01, 0.1), "The weight decays to choose from.", short=(0.01,))
    zero_rows: NotNegative = option(0.5, "All-zero rows to add, as a share of the labelled ones.")
    noise_variance: NotNegative = option(2.5e-6, "The variance of the noise on the inputs.")
    warm_up_steps: Annotated[int, Meta(ge=0)] = option(64, "How many first steps use plain MSE.")


SYSTEM = System(
    name="botw",
    title="BoTW network",
    recipe=(
        "Every 0.1 s, the words in a centred 6 s window are counted as log10(count + 1), and "
        "shifted by the raters' delay, which is chosen on validation. One network per dimension, "
        "with hidden layers of 256 (linear), 64 and 16 units, learns with the loss "
        "(MSE / covariance)², added all-zero rows and input noise. The best of five seeds on "
        "validation is kept, and LRP-Z says which words made each value. After Pandit et al. 2019."
    ),
    kinds=("continuous",),
    media=("transcripts",),
    settings=BotwSettings,
    implementation=f"{__name__}.recipe:Botw",
    features_file="botw-features.npz",
    paper=True,
)

"""`botw`: Pandit et al.'s network on bags of words, with the relevance of each word."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from ...options import Count, NotNegative, Positive, Settings, epochs_option, option, seeds_option
from ...system import EVERY_KIND, STEPS, TEXT, System, Way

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
    batch: Count = option(2048, "The most frames or texts in a batch.", short=512)
    first_dropout: Dropout = option(0.25, "The dropout after the first hidden layer.")
    dropout: Dropout = option(0.1, "The dropout after the other hidden layers.")
    l2_choices: Choices = option((0.01, 0.1), "The weight decays to choose from.", short=(0.01,))
    zero_rows: NotNegative = option(0.5, "All-zero rows to add, as a share of the labelled ones.")
    noise_variance: NotNegative = option(2.5e-6, "The variance of the noise on the inputs.")
    warm_up_steps: Annotated[int, Meta(ge=0)] = option(64, "How many first steps use plain MSE.")


@dataclass(frozen=True)
class TextBotwSettings(BotwSettings):
    """A corpus has far fewer texts than frames, so it gets fewer and larger steps."""

    epochs: Count = epochs_option(10, short=5)
    patience: Count = option(3, "How many epochs a seed may go without a better score.")
    rate: Positive = option(5e-3, "The learning rate.")
    l2_choices: Choices = option((0.001,), "The weight decays to choose from.")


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
    kinds=EVERY_KIND,
    rows=(STEPS,),
    media=("transcripts",),
    settings=BotwSettings,
    implementation=f"{__name__}.recipe:TimedBotw",
    features_file="botw-features.npz",
    paper=True,
    other_ways=(
        Way(
            name="texts",
            media=(TEXT, "transcripts"),
            implementation=f"{__name__}.recipe:TextBotw",
            settings=TextBotwSettings,
            features_file="botw-features.npz",
            recipe=(
                "Each text's words are counted as log10(count + 1). One network, with hidden "
                "layers of 256 (linear), 64 and 16 units, learns all outputs with the loss "
                "(MSE / covariance)², added all-zero rows and input noise. The best of five seeds "
                "on validation is kept, and LRP-Z says which words made each value. After Pandit "
                "et al. 2019, who trained a network per dimension on timed transcripts."
            ),
        ),
    ),
)

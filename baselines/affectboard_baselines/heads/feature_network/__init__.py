"""A small network on one vector for each item. Its settings are here, where no torch is loaded."""

from dataclasses import dataclass

from ...options import Count, NotNegative, Positive, Settings, epochs_option, option, seeds_option

FEATURE_NETWORK = (
    "standardised on the training split, feed a network with hidden layers of 128, 64 and 32 "
    "units. Adam at 1e-3 with weight decay 1e-4, batches of 8, at most 25 epochs with a patience "
    "of 5. The best of five seeds on validation is kept. After Baird et al. 2022."
)


@dataclass(frozen=True)
class FeatureNetworkSettings(Settings):
    seeds: Count = seeds_option(5, short=2)
    epochs: Count = epochs_option(25, short=12)
    patience: Count = option(5, "How many epochs a seed may go without a better score.")
    batch: Count = option(8, "Items in a batch.")
    rate: Positive = option(1e-3, "Adam's learning rate.")
    weight_decay: NotNegative = option(1e-4, "Adam's weight decay.")

"""`features`: a linear model on whatever numbers the organizer supplies."""

from dataclasses import dataclass

from ...options import Settings, option
from ...system import ANY_ROWS, EVERY_KIND, System


@dataclass(frozen=True)
class FeaturesSettings(Settings):
    sets: tuple[str, ...] = option((), "Which of the challenge's features to use; by default all.")


SYSTEM = System(
    name="features",
    title="Given features",
    recipe=(
        "Each set of features that comes with the challenge is standardised and feeds a ridge "
        "regression, whose strength is chosen by cross-validation in training. An item with "
        "several rows has their mean and deviation. For frames, the raters' delay and a moving "
        "average are chosen in the same way. The sets' calibrated scores are averaged, and "
        "thresholds are tuned for the ranking metric. Not from the papers."
    ),
    kinds=EVERY_KIND,
    rows=ANY_ROWS,
    media=("features-*",),
    settings=FeaturesSettings,
    implementation=f"{__name__}.recipe:GivenFeatures",
    by_default=True,
)

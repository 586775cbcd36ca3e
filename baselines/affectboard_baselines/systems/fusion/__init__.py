"""`fusion`: the track's finished systems, combined."""

from ...system import ANY_ROWS, EVERY_KIND, System

SYSTEM = System(
    name="fusion",
    title="Fusion",
    recipe=(
        "The soft scores of the track's finished systems are calibrated and averaged. The weights "
        "come from least squares without negative weights, averaged over 100 resamples, on "
        "validation and on out-of-fold training scores. Thresholds are then tuned for the ranking "
        "metric. Not from the papers."
    ),
    kinds=EVERY_KIND,
    rows=ANY_ROWS,
    implementation=f"{__name__}.recipe:Fusion",
    by_default=True,
    combines=True,
)

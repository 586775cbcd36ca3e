"""`botw-svr`: the text baseline of AVEC 2017."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from ...options import Count, NotNegative, Settings, option
from ...system import EVERY_KIND, STEPS, TEXT, System, Way


@dataclass(frozen=True)
class BotwSvrSettings(Settings):
    lowest_c_power: Annotated[int, Meta(ge=-100, le=0)] = option(
        -15, "C is tried from 2 to this power up to 1."
    )
    c_power_step: Count = option(1, "The step between the powers that are tried.", short=3)
    epsilon: NotNegative = option(0.0, "The error that costs nothing.")


SYSTEM = System(
    name="botw-svr",
    title="BoTW with SVR",
    recipe=(
        "Every 0.1 s, the words in a centred 6 s window are counted as log10(count + 1), and "
        "shifted by the raters' delay, which is chosen on validation. One linear support vector "
        "regressor per dimension, with the absolute loss and C chosen on validation from 2^-15 to "
        "2^0. The text baseline of AVEC 2017."
    ),
    kinds=EVERY_KIND,
    rows=(STEPS,),
    media=("transcripts",),
    settings=BotwSvrSettings,
    implementation=f"{__name__}.recipe:TimedSvr",
    features_file="botw-features.npz",
    paper=True,
    other_ways=(
        Way(
            name="texts",
            media=(TEXT, "transcripts"),
            implementation=f"{__name__}.recipe:TextSvr",
            features_file="botw-features.npz",
            recipe=(
                "Each text's words are counted as log10(count + 1). One linear support vector "
                "regressor per output, with the absolute loss and C chosen on validation from "
                "2^-15 to 2^0. After the text baseline of AVEC 2017."
            ),
        ),
    ),
)

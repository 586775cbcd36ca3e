"""`egemaps`: openSMILE's eGeMAPS functionals and a small network."""

from ...heads.feature_network import FEATURE_NETWORK, FeatureNetworkSettings
from ...system import EVERY_KIND, ITEMS, RATES, STEPS, System, Way

_FRAMES = Way(
    name="frames",
    recipe=(
        "The 88 `eGeMAPSv02` functionals of openSMILE, over a window of 4 s every 0.5 s, and ridge "
        "regression. Its strength, the raters' delay, a smoothing and the outputs' scale are "
        "chosen on validation."
    ),
    rows=(STEPS, RATES),
    media=("audio",),
    implementation=f"{__name__}.recipe:EgemapsWindows",
    features_file="egemaps-windows.npz",
)

SYSTEM = System(
    name="egemaps",
    title="eGeMAPS",
    recipe=f"The 88 `eGeMAPSv02` functionals of openSMILE, {FEATURE_NETWORK}",
    kinds=EVERY_KIND,
    rows=(ITEMS,),
    media=("features-eGeMAPS", "audio"),
    settings=FeatureNetworkSettings,
    implementation=f"{__name__}.recipe:Egemaps",
    features_file="egemaps-features.npz",
    other_ways=(_FRAMES,),
    paper=True,
)

"""`compare`: openSMILE's ComParE functionals and a small network."""

from ...heads.feature_network import FEATURE_NETWORK, FeatureNetworkSettings
from ...system import EVERY_KIND, ITEMS, System

SYSTEM = System(
    name="compare",
    title="ComParE",
    recipe=f"The 6,373 `ComParE_2016` functionals of openSMILE, {FEATURE_NETWORK}",
    kinds=EVERY_KIND,
    rows=(ITEMS,),
    media=("features-ComParE", "audio"),
    settings=FeatureNetworkSettings,
    implementation=f"{__name__}.recipe:Compare",
    features_file="compare-features.npz",
    paper=True,
)

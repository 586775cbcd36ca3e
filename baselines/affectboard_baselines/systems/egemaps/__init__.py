"""`egemaps`: openSMILE's eGeMAPS functionals and a small network."""

from ...heads.feature_network import FEATURE_NETWORK, FeatureNetworkSettings
from ...system import EVERY_KIND, ITEMS, System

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
    paper=True,
)

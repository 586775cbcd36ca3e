"""The set `eGeMAPSv02`, of whole clips or of windows in a recording."""

from functools import cached_property

from ...features.smile import WindowFunctionals
from ...media.grid import Grid
from ...model import Model
from ...options import Options
from ...outputs import Soft
from ...recipes.functionals import FunctionalsRecipe
from ...recipes.windows import WindowRecipe, estimates_from

_WINDOW = 4  # seconds


class Egemaps(FunctionalsRecipe):
    feature_set = "eGeMAPSv02"
    ready_made_medium = "features-eGeMAPS"


class EgemapsWindows(WindowRecipe):
    packages = Egemaps.packages
    uses_device = False

    @cached_property
    def features(self) -> WindowFunctionals:
        return WindowFunctionals(self.grid, Egemaps.feature_set, _WINDOW)

    @classmethod
    def estimates(cls, model: Model, grid: Grid, options: Options) -> Soft:
        return estimates_from(WindowFunctionals(grid, Egemaps.feature_set, _WINDOW), model)

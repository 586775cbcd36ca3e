"""The feature network on the set `eGeMAPSv02`."""

from ...recipes.functionals import FunctionalsRecipe


class Egemaps(FunctionalsRecipe):
    feature_set = "eGeMAPSv02"
    ready_made_medium = "features-eGeMAPS"

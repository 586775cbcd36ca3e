"""The feature network on the set `ComParE_2016`."""

from ...recipes.functionals import FunctionalsRecipe


class Compare(FunctionalsRecipe):
    feature_set = "ComParE_2016"
    ready_made_medium = "features-ComParE"

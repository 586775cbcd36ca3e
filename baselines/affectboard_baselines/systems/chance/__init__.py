"""`chance`: the same answer for every item."""

from ...system import ANY_ROWS, System

SYSTEM = System(
    name="chance",
    title="Chance",
    recipe=(
        "Every item gets the same answer, from the training labels alone: the mean of a number, "
        "the commonest class, the commoner of yes and no, or the share of yeses as a score. It "
        "shows what a system earns by knowing nothing of the items."
    ),
    kinds=("*",),
    rows=ANY_ROWS,
    implementation=f"{__name__}.recipe:Chance",
    official=False,
    by_default=True,
)

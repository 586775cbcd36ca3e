"""One number per item and target."""

from ...contract.arrays import Floats
from ...tables.cells import Cells
from ...tables.writing import number_cells
from ..item_table import ItemTableKind
from ..numeric import NumericKind


class Regression(NumericKind, ItemTableKind):
    name = "regression"
    options = frozenset({"range"})
    numeric = True

    def read_column(
        self, cells: Cells, name: str, position: int, classes: list[str], largest: float
    ) -> Floats:
        return cells.numbers(name, position, largest)

    def write_column(self, values: Floats, classes: list[str]) -> list[object]:
        return [*number_cells(values)]

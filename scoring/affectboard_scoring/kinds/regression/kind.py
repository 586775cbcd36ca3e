"""Read and write a column of numbers."""

from ...contract.arrays import Floats
from ...tables.cells import Cells
from ...tables.writing import number_cells
from ..item_table import ItemTableKind
from ..numeric import NumericKind, NumericOptions


class Regression(NumericKind[NumericOptions], ItemTableKind[NumericOptions]):
    name = "regression"
    Options = NumericOptions
    numeric = True

    def read_column(
        self, cells: Cells, name: str, position: int, classes: list[str], largest: float
    ) -> Floats:
        return cells.numbers(name, position, largest)

    def write_column(self, values: Floats, classes: list[str]) -> list[object]:
        return [*number_cells(values)]

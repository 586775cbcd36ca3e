"""Read a column of class names, or of their numbers where the definition allows those."""

from collections import Counter

import numpy as np

from ..contract.arrays import Column, Floats
from ..contract.problems import Problem, Refusal, listed
from ..tables.arrow import compute
from ..tables.cells import Cells, Fault, is_no_label, trimmed
from ..tables.names import fold

MOST_CLASSES = 1_000


def read_classes(
    cells: Cells, name: str, position: int, classes: list[str], first_number: int | None = None
) -> Floats:
    """Each cell's place among the classes."""
    if first_number is not None:
        numbers = [str(first_number + place) for place in range(len(classes))]
        fix = f"The classes are: {listed(classes)}; or their numbers, from {first_number}."
        return cells.codes(name, position, [*classes, *numbers], _unknown(fix)) % len(classes)
    first_cells = cells.table.columns[position][:100]
    numbered = compute.all(compute.match_substring_regex(first_cells, r"^\s*[-\d.]+\s*$")).as_py()
    fault = _unknown(f"The classes are: {listed(classes)}.")
    if numbered and not any(known.lstrip("-")[:1].isdigit() for known in classes):
        one, many = "value is a number, not a class name", "values are numbers, not class names"
        fault = Fault("class_numbers", one, many, f"Write the names: {listed(classes)}.")
    return cells.codes(name, position, classes, fault)


def write_classes(values: Floats, classes: list[str]) -> list[str | None]:
    """None for NaN."""
    names = [*classes, None]
    return [names[code] for code in np.nan_to_num(values, nan=len(classes)).astype(int).tolist()]


def classes_in(cells: Column) -> list[str]:
    """Each class in its commonest spelling, in the order of the alphabet."""
    uses = compute.value_counts(compute.drop_null(trimmed(cells))).to_pylist()
    spellings: dict[str, str] = {}
    for spelling, _ in Counter({use["values"]: use["counts"] for use in uses}).most_common():
        if not is_no_label(spelling):
            spellings.setdefault(fold(spelling), spelling)
    return sorted(spellings.values())


def require_classes(targets: list[str], classes: list[str] | None) -> None:
    """One column of labels; and once they are known, a sensible number of classes."""
    if len(targets) != 1:
        cause = (
            f"A track of classes has one column of labels, but there are several: {listed(targets)}"
        )
        fix = "Name the right one in the track's `targets`."
        raise Refusal(Problem("several_targets", cause, fix))
    if classes is not None and not 2 <= len(classes) <= MOST_CLASSES:
        cause = (
            f"A track needs 2 to {MOST_CLASSES:,} classes, "
            f"and the training rows hold {len(classes):,}"
        )
        raise Refusal(Problem("class_count", cause, "List them in the track's `classes`."))


def require_numbering(classes: list[str] | None, first_number: int | None) -> None:
    """Raises ValueError unless a number in a cell can stand for one class only."""
    if first_number is not None and not classes:
        raise ValueError("class numbers need the list of classes")
    if first_number is not None and any(map(str.isdigit, classes or [])):
        raise ValueError("first_class_number is for classes whose names are not numbers")


def _unknown(fix: str) -> Fault:
    return Fault("unknown_class", "value is an unknown class", "values are unknown classes", fix)

"""Read, write and fuse a column of class names."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow.compute as pc

from ...contract.arrays import Column, Floats
from ...contract.problems import Problem, Refusal, listed, quoted
from ...contract.report import AnyFigure
from ...contract.sections import Section
from ...contract.values import Names
from ...data.labels import Labels
from ...data.manifest import Manifest
from ...metrics import CLASSES
from ...tables.cells import Cells, Fault, is_no_label, trimmed
from ...tables.names import fold
from ..item_table import ItemTableKind
from .figures import confusion_and_recall

MOST_CLASSES = 1_000


class ClassOptions(Section, kw_only=True):
    classes: Names | None = None  # by default, those in the training rows


class Classification(ItemTableKind[ClassOptions]):
    name = "classification"
    Options = ClassOptions
    offers = (CLASSES,)
    default_metric = "uar"
    numeric = False
    fusion = "a majority vote, with ties going to the better-ranked entry"

    def classes(self, targets: list[str], training: Column) -> list[str]:
        if len(targets) != 1:
            cause = f"A classification track has one column of labels, but there are several: {listed(targets)}"
            raise Refusal(
                Problem("several_targets", cause, "Name the right one in the track's `targets`.")
            )
        classes = self.options.classes or _commonest_spellings(
            trimmed(training).drop_null().to_pylist()
        )
        if not 2 <= len(classes) <= MOST_CLASSES:
            cause = f"A track needs 2 to {MOST_CLASSES:,} classes, and the training rows hold {len(classes):,}"
            raise Refusal(Problem("class_count", cause, "List them in the track's `classes`."))
        return classes

    def read_column(
        self, cells: Cells, name: str, position: int, classes: list[str], largest: float
    ) -> Floats:
        first_cells = cells.table.columns[position][:100]
        numbered = pc.all(pc.match_substring_regex(first_cells, r"^\s*[-\d.]+\s*$")).as_py()
        if numbered and not any(known.lstrip("-")[:1].isdigit() for known in classes):
            one, many = "value is a number, not a class name", "values are numbers, not class names"
            fault = Fault("class_numbers", one, many, f"Write the names: {listed(classes)}.")
        else:
            one, many = "value is an unknown class", "values are unknown classes"
            fault = Fault("unknown_class", one, many, f"The classes are: {listed(classes)}.")
        return cells.codes(name, position, classes, fault)

    def write_column(self, values: Floats, classes: list[str]) -> list[object]:
        names = [*classes, None]
        return [
            names[code] for code in np.nan_to_num(values, nan=len(classes)).astype(int).tolist()
        ]

    def warnings(self, values: Floats, manifest: Manifest) -> list[Problem]:
        if values.min() != values.max():
            return []
        cause = f"Every row has the same class, {quoted(manifest.classes[int(values[0, 0])])}"
        return [
            Problem(
                "one_class",
                cause,
                "That scores at chance. Check that these are your model's outputs.",
            )
        ]

    def fuse(self, entries: Sequence[Floats]) -> Floats:
        guesses = np.concatenate(entries)
        votes = np.stack([(guesses == guess).sum(axis=0) for guess in guesses])
        return np.take_along_axis(guesses, votes.argmax(axis=0)[None], axis=0)

    def figures(self, labels: Floats, predictions: Floats, classes: list[str]) -> list[AnyFigure]:
        return confusion_and_recall(labels[0], predictions[0], classes)

    def options_for_copy(self, labels: Labels) -> dict[str, Any]:
        return {"classes": labels.classes} | self.options.as_table()


def _commonest_spellings(cells: list[str]) -> list[str]:
    spellings: dict[str, str] = {}
    for spelling, _ in Counter(cells).most_common():
        if not is_no_label(spelling):
            spellings.setdefault(fold(spelling), spelling)
    return sorted(spellings.values())

"""A kind that hands each of its columns to the kind of its part."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from msgspec import structs

from ...contract.arrays import Floats
from ...contract.problems import Problem
from ...contract.report import AnyFigure
from ...contract.values import Names, Slug, require_distinct
from ...data.labels import LabelSource
from ...layouts.layout import TableCells
from ...tables.cells import Cells
from ..definition import KindDefinition
from ..kind import AnyKind, Kind, Options, Ranges
from ..registry import make_kind

_NO_RANGE = (0.0, 0.0)


class PartDefinition(KindDefinition, kw_only=True):
    """One of [[tracks.parts]]."""

    slug: Slug
    targets: Names

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.kind == Parts.name or set(self.options) & set(Options.__struct_fields__) - {
            "not_rated"
        }:
            raise ValueError("a part takes neither parts nor keys of time; put those on the track")


class PartsOptions(Options, kw_only=True):
    """The keys of a track of parts."""

    parts: list[PartDefinition]

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.parts:
            raise ValueError("give at least one part")
        require_distinct(f"the part {part.slug}" for part in self.parts)
        require_distinct(f"the target {name}" for part in self.parts for name in part.targets)

    def as_table(self) -> dict[str, Any]:
        return super().as_table() | {"parts": [part.as_table() for part in self.parts]}


class Parts(Kind[PartsOptions]):
    """Its targets are those of its parts, one part after another."""

    name = "parts"
    Options = PartsOptions
    offers = ()
    default_metric = ""

    def __init__(self, options: PartsOptions) -> None:
        super().__init__(options)
        self._kinds = {part.slug: make_kind(part.kind, part.options) for part in options.parts}
        for part in options.parts:
            kind = self._kinds[part.slug]
            kind.layout = self.layout  # to find its classes in the track's files
            kind.texts = self.texts
            kind.options.not_rated = [*kind.options.not_rated, *options.not_rated]
            kind.take_columns(part.targets)
        self.fusion = "; ".join(f"for {slug}, {kind.fusion}" for slug, kind in self._kinds.items())

    def settle(self, source: LabelSource) -> None:
        for part in self.options.parts:
            self._kinds[part.slug].settle(replace(source, targets=part.targets))
        self.targets = [target for kind in self._kinds.values() for target in kind.targets]

    def settled_options(self) -> dict[str, Any]:
        return self._with_parts(lambda kind: kind.settled_options())

    def options_for_copy(self) -> dict[str, Any]:
        options = self._with_parts(lambda kind: kind.options_for_copy())
        options.pop("not_rated", None)
        return options

    def _with_parts(self, options_of: Callable[[AnyKind], dict[str, Any]]) -> dict[str, Any]:
        parts = [
            structs.replace(part, options=options_of(self._kinds[part.slug])).as_table()
            for part in self.options.parts
        ]
        return self.options.as_table() | {"parts": parts}

    @property
    def free_metrics_take(self) -> None:
        return None

    @property
    def may_lack_labels(self) -> bool:
        return any(kind.may_lack_labels for kind in self._kinds.values())

    def part(self, slug: str) -> tuple[AnyKind, slice]:
        first = 0
        for name, kind in self._kinds.items():
            if name == slug:
                return kind, slice(first, first + len(kind.targets))
            first += len(kind.targets)
        return super().part(slug)

    def _parts(self) -> list[tuple[AnyKind, slice]]:
        return [self.part(slug) for slug in self._kinds]

    def classes_of(self, target: str) -> list[str]:
        return next(one.classes_of(target) for one in self._kinds.values() if target in one.targets)

    def holds_text(self, target: str) -> bool:
        return any(one.holds_text(target) for one in self._kinds.values() if target in one.targets)

    def columns(self, labels: bool) -> dict[str, bool]:
        columns = (kind.columns(labels) for kind in self._kinds.values())
        return {name: numeric for some in columns for name, numeric in some.items()}

    def decode(
        self, cells: Cells, positions: dict[str, int], largest: float
    ) -> Iterator[tuple[str, Floats]]:
        for kind in self._kinds.values():
            own = kind.columns(labels=cells.allow_empty)
            if found := {name: at for name, at in positions.items() if name in own}:
                yield from kind.decode(cells, found, largest)

    def encode(self, values: Floats, labels: bool) -> TableCells:
        columns = (kind.encode(values[targets], labels) for kind, targets in self._parts())
        return {name: cells for some in columns for name, cells in some.items()}

    def read_column(self, cells: Cells, name: str, position: int, largest: float) -> Floats:
        return dict(self.decode(cells, {name: position}, largest))[name]

    def write_column(self, values: Floats) -> Sequence[object]:
        raise TypeError("Only a part knows how to write a column; use `encode`.")

    def fuse(self, entries: Sequence[Floats]) -> Floats:
        return np.concatenate(
            [kind.fuse([entry[targets] for entry in entries]) for kind, targets in self._parts()]
        )

    def label_faults(self, values: Floats) -> list[Problem]:
        return [fault for kind, own in self._parts() for fault in kind.label_faults(values[own])]

    def ranges(self, training: Callable[[], Floats]) -> Ranges:
        ranges: Ranges = []
        for kind, targets in self._parts():
            own = kind.ranges(partial(_some_targets, training, targets))
            ranges += own or [_NO_RANGE] * len(kind.targets)
        return ranges

    def warnings(self, values: Floats, ranges: Ranges) -> list[Problem]:
        found = (kind.warnings(values[own], ranges[own]) for kind, own in self._parts())
        return [warning for some in found for warning in some]

    def figures(self, labels: Floats, predictions: Floats) -> list[AnyFigure]:
        return [
            structs.replace(figure, name=f"{slug}.{figure.name}", title=f"{slug}: {figure.title}")
            for slug, (kind, own) in zip(self._kinds, self._parts(), strict=True)
            for figure in kind.figures(labels[own], predictions[own])
        ]


def _some_targets(values: Callable[[], Floats], targets: slice) -> Floats:
    return values()[targets]

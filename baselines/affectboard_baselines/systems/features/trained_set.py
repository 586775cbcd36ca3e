"""The head of one set of given features, on items that it has not seen."""

from collections.abc import Iterable

import numpy as np

from affectboard_scoring.challenge.number_tables import KnownColumns, NumberTable
from affectboard_scoring.programs.inputs import Inputs

from ...decisions import outputs_of
from ...heads.linear import LinearHead
from ...media.given import FeatureReader, by_item
from ...model import Model
from ...outputs import Soft
from ...system import ITEMS, NUMBERED
from .rows import Frames, Timing, delayed, on_frames, pooled


class TrainedSet:
    def __init__(self, model: Model, name: str) -> None:
        self.name, self.facts = name, model.details["sets"][name]
        self.layout, self.outputs = model.details["rows"], outputs_of(model)
        arrays = Model(model.part(name), {}).arrays()
        self.head = LinearHead(arrays, self.outputs)
        known = KnownColumns(**model.details["known"])
        self.reader = FeatureReader(known, self.layout == ITEMS, self.facts["names"])

    def soft(self, table: NumberTable, frames: Frames | None) -> Soft:
        """For one item, or for these frames of one recording."""
        if frames is None:
            return self.head.soft(pooled(table, self.facts["deviations"]))
        timing, rows = Timing(*self.facts["timing"]), np.arange(frames.count)
        return self.head.soft(delayed(on_frames(table, frames), frames.step, timing, rows))

    def scores_for(self, inputs: Inputs) -> Soft:
        """For all their rows; NaN where an item lacks these features."""
        known, parts = inputs.manifest, []
        timed = zip(known.frames.tolist(), known.starts, known.steps, strict=True)
        for table, (count, start, step) in zip(self._tables(inputs), timed, strict=True):
            frames = Frames(count, start, step or 1, self.layout == NUMBERED)
            if np.isfinite(table.values).any():
                parts.append(self.soft(table, None if self.layout == ITEMS else frames))
            else:
                parts.append(np.full((count, self.outputs.count), np.nan, np.float32))
        return np.concatenate(parts)

    def _tables(self, inputs: Inputs) -> Iterable[NumberTable]:
        files = inputs.files(f"features-{self.name}")
        shared = next(filter(None, files), None)
        if not (self.facts["tables"] and shared):
            return map(self.reader.read, files)
        table = self.reader.read_items(shared, by_position=False)
        return by_item(table, inputs.manifest.locate(table.ids), len(files))

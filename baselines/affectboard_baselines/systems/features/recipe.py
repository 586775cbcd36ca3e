"""A linear head on each set of given features, and the weighted mean of their scores."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from affectboard_scoring import Problem, Refusal, Track
from affectboard_scoring.challenge.number_tables import NumberTable
from affectboard_scoring.contract.arrays import Mask
from affectboard_scoring.contract.problems import listed, quoted
from affectboard_scoring.programs.inputs import Inputs
from affectboard_scoring.tables.arrow import compute, to_numpy

from ...decisions import decide, outputs_of, table_of
from ...digests import digest
from ...heads.linear import Arrays
from ...heads.mixture import mixed, weights_for
from ...media.given import FeatureReader, by_item, columns_in
from ...model import Model
from ...options import Options
from ...outputs import Soft
from ...recipes.frame_tables import table_of_frames
from ...recipes.recipe import Fit, Recipe, names_of
from ...system import ITEMS, NUMBERED
from ...task import frames_of, media_folders
from ...training.trainer import Trainer
from ...workspace import Workspace
from . import FeaturesSettings
from .feature_set import FeatureSet
from .rows import Frames, own_times
from .trained_set import TrainedSet


class GivenFeatures(Recipe):
    settings: FeaturesSettings
    uses_device = False
    packages = ("scipy",)

    @cached_property
    def sets(self) -> list[FeatureSet]:
        """Those that the run uses."""
        media = self.system.media_among(media_folders(self.track))
        sets = [FeatureSet(medium, self.track, self.task, self.workspace) for medium in media]
        names = [one.name for one in sets]
        if unknown := [name for name in self.settings.sets if name not in names]:
            cause = f"{self.track.slug} has no features called {quoted(unknown[0])}"
            raise Refusal(Problem("bad_option", cause, f"Use {listed(names)}."))
        return [one for one in sets if one.name in (self.settings.sets or names)]

    def input_digest(self) -> str:
        return digest({one.name: one.digest for one in self.sets})

    def fit(self, trainer: Trainer) -> Fit:
        scores, sets, parameters = [], {}, 0
        arrays: Arrays = {}
        chosen: dict[str, Any] = {"sets": [one.name for one in self.sets]}
        for one in self.sets:
            found, timing = one.fit()
            arrays |= {f"{one.name}/{name}": array for name, array in found.head.arrays.items()}
            scores.append(found.soft)
            parameters += found.head.parameters
            kept = {name: one.facts[name] for name in ("names", "deviations", "milliseconds")}
            sets[one.name] = kept | {"timing": timing, "tables": one.in_tables}
            own = found.chosen | (timing._asdict() if one.layout != ITEMS else {})
            chosen |= {f"{name} for {one.name}": value for name, value in own.items()}
        present = np.any([one.present for one in self.sets], axis=0)
        self.leave_out(np.flatnonzero(~present), "have no features")
        weights = weights_for(scores, self.task)
        details = {
            "sets": sets,
            "weights": weights.tolist(),
            "rows": self.sets[0].layout,
            "by_position": self.track.data.by_position,
            "step": self.task.step,
            "known": asdict(columns_in(self.track)),
        }
        model, soft = Model.of_arrays(arrays, details), mixed(scores, weights, self.task.outputs)
        notes = list(self._notes(present))
        return self.finish(model, soft, parameters=parameters, chosen=chosen, notes=notes)

    def _notes(self, present: Mask) -> Iterator[str]:
        for one in self.sets:
            if lacking := [self.task.ids[at] for at in np.flatnonzero(present & ~one.present)]:
                yield f"{one.name} lacks these items; other sets stand in: {listed(lacking, 20)}."
            if stretched := [self.task.ids[at] for at in one.facts["stretched"]]:
                yield (
                    f"In {one.name}, these recordings have neither times nor one row for each "
                    f"frame, so their rows were spread evenly: {listed(stretched, 20)}."
                )

    @classmethod
    def predict(
        cls,
        model: Model,
        files: Sequence[Path],
        options: Options,
        workspace: Workspace,
        track: Track | None,
    ) -> str:
        """Each file is one item, or a table of several."""
        known = model.details
        if len(known["sets"]) > 1:
            cause = f"These weights need several sets of features: {listed(known['sets'])}"
            fix = "To predict new files, train on one set, with --set sets=NAME."
            raise Refusal(Problem("no_prediction", cause, fix))
        (one,) = _trained_sets(model)
        items = list(
            _items(files, one.reader, one.facts["tables"], known["by_position"], workspace)
        )
        names = [item for item, _ in items]
        if known["rows"] == ITEMS:
            soft = np.concatenate([one.soft(table, None) for _, table in items])
            return table_of(model, names, decide(model, soft))
        times, scores = [], []
        for item, table in items:
            frames = _frames_for(item, table, one.facts["milliseconds"], model, track)
            times.append(frames.times)
            scores.append(one.soft(table, frames))
        counts = [len(own) for own in times]
        return table_of_frames(model, names, counts, np.concatenate(times), np.concatenate(scores))

    @classmethod
    def scores_for(
        cls, model: Model, inputs: Inputs, options: Options, workspace: Workspace
    ) -> Soft:
        scores = [one.scores_for(inputs) for one in _trained_sets(model)]
        return mixed(scores, np.array(model.details["weights"]), outputs_of(model))


def _trained_sets(model: Model) -> list[TrainedSet]:
    return [TrainedSet(model, name) for name in model.details["sets"]]


def _items(
    files: Sequence[Path],
    reader: FeatureReader,
    tables: bool,
    by_position: bool,
    workspace: Workspace,
) -> Iterator[tuple[str, NumberTable]]:
    """With `tables`, as in training, the ids name even a single item. Otherwise its file does."""
    for done, (name, file) in enumerate(zip(names_of(files), files, strict=True)):
        workspace.report("Reading the features", done, len(files))
        shared = tables and file.suffix.lower() != ".npy"
        table = reader.read_items(file, by_position) if shared else reader.read(file)
        if not len(table.values):
            raise Refusal(Problem("not_features", f"{file} has no values", "Leave it out."))
        ids = (
            None
            if table.ids is None
            else compute.dictionary_encode(compute.fill_null(table.ids, ""))
        )
        if ids is None or (len(ids.dictionary) == 1 and not tables):
            yield name, table
            continue
        places = to_numpy(ids.indices)
        order = np.argsort(places, kind="stable")
        parts = by_item(table.at(order), places[order], len(ids.dictionary))
        yield from zip(ids.dictionary.to_pylist(), parts, strict=True)


def _frames_for(
    name: str, table: NumberTable, milliseconds: bool, model: Model, track: Track | None
) -> Frames:
    """The track's, for a recording that it has. Otherwise they follow the features."""
    numbered = model.details["rows"] == NUMBERED
    if track:
        known, counts, starts, steps = frames_of(track, [name])
        if known.all():
            return Frames(int(counts[0]), starts[0], steps[0], numbered)
    step = 1 if numbered else model.details["step"]
    if step is None:
        cause = f"Nothing gives the frame rate of {name}"
        raise Refusal(
            Problem("no_prediction", cause, "Name a challenge that has it, with --challenge.")
        )
    first = model.details["columns"]["options"].get("first_frame", 1) if numbered else 0
    one_for_each_row = Frames(len(table.values), first, step, numbered)
    # Without the recording's length, nothing tells the unit of its times but what training had.
    if (times := own_times(table, one_for_each_row, milliseconds)) is None:
        return one_for_each_row
    return Frames(round((times.max() - first) / step) + 1, first, step, numbered)

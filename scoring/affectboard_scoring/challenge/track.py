"""One track of a challenge: check, score and compare prediction files."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pyarrow.compute as pc

from ..data.answer_key import AnswerKey
from ..scorer.comparison import Comparison, paired_test
from ..tables.names import fold
from ..kinds import KINDS
from ..data.manifest import Manifest
from ..scorer.predictions import Predictions
from ..contract.problems import EXAMPLES, ChallengeError, Problem, Refusal, counted, in_challenge_file, listed, refuse_if_any
from ..contract.splits import TRAIN, VALIDATION, split_named

if TYPE_CHECKING:
    from ..contract.arrays import Ints
    from .folder import Challenge
    from .definition import TrackDefinition
    from ..tables.sources import Source
    from ..data.labels import Labels
    from ..scorer.result import Result


class Track:
    def __init__(self, challenge: Challenge, definition: TrackDefinition) -> None:
        self.challenge = challenge
        self.definition = definition
        self.slug = definition.slug
        self.kind = KINDS[definition.kind]
        self._manifests: dict[str, Manifest] = {}
        self._keys: dict[str, AnswerKey] = {}

    def score(self, file: Source, split: str = VALIDATION, by: str | None = None) -> Result:
        """Score a path, bytes, an open file or a DataFrame. `by` adds a breakdown by an item attribute."""
        key = self.answer_key(split)
        predictions = self.check(file, split)
        result = key.score(predictions.values)
        result.warnings = predictions.warnings
        if by is not None:
            attribute = next((name for name in key.attributes if fold(name) == fold(by)), by)
            result.breakdown = {
                name: part.score(predictions.values)
                for name, part in key.breakdown(attribute).items()
            }
        return result

    def check(self, file: Source, split: str = "test") -> Predictions:
        """Read a file without using that split's labels. Raises `Refusal`; see `.warnings` on the result."""
        return self.manifest(split).check(file)

    def compare(self, first: Source, second: Source, split: str = VALIDATION) -> Comparison:
        results, problems = [], []
        for which, file in (("First", first), ("Second", second)):
            try:
                results.append(self.score(file, split))
            except ChallengeError:
                raise
            except Refusal as refusal:
                problems += [
                    replace(problem, cause=f"{which} file: {problem.cause}")
                    for problem in refusal.problems
                ]
        refuse_if_any(problems)
        return paired_test(*results)

    def template(self, split: str = "test") -> str:
        return self.manifest(split).template()

    @cached_property
    def labels(self) -> Labels:
        items = self.challenge.items
        with in_challenge_file(self.definition.labels):
            return self.kind.read_labels(
                self.challenge.locate(self.definition.labels), self.definition, items
            )

    def manifest(self, split: str) -> Manifest:
        split = split_named(split)
        if split not in self._manifests:
            self._manifests[split] = self._make_manifest(split)
        return self._manifests[split]

    def answer_key(self, split: str) -> AnswerKey:
        split = split_named(split)
        if split not in self._keys:
            self._keys[split] = self._make_key(split)
        return self._keys[split]

    def verify(self, split: str, private_share: float | None) -> None:
        key = self.answer_key(split)
        if (
            key.values.shape[1] >= 10
            and (np.nanmin(key.values, axis=1) == np.nanmax(key.values, axis=1)).all()
        ):
            cause = f"{self.definition.labels}: the {key.split} labels are all the same, like placeholders"
            raise ChallengeError(Problem("no_labels", cause, "Load the copy with the real labels."))
        if private_share:
            key.divide(private_share, "")

    def _make_manifest(self, split: str) -> Manifest:
        items, labels = self.challenge.items, self.labels
        part = items.slices[split]
        if part.start == part.stop:
            raise ChallengeError(Problem("empty_split", f"The {split} split has no items"))
        if len(unknown := np.flatnonzero(labels.frames[part] == 0)):
            raise self._fault(
                "no_labels",
                "has no file, and so no length, for",
                split,
                unknown,
                "Add their labels.",
            )
        return Manifest(
            track=self.slug,
            split=split,
            kind=self.kind.name,
            id_column=items.id_column,
            targets=labels.targets,
            classes=labels.classes,
            ranges=self._ranges(),
            step=self.definition.step,
            ids=items.ids[part],
            frames=labels.frames[part],
            starts=labels.starts[part],
            other_splits={
                other: items.ids[there] for other, there in items.slices.items() if other != split
            },
            other_tracks=self._other_tracks,
        )

    def _ranges(self) -> list[tuple[float, float]]:
        if self.definition.range:
            return [self.definition.range] * len(self.labels.targets)
        training = self.labels.of(self.challenge.items.slices[TRAIN])
        if np.isnan(training).all(axis=1).any():
            return []
        return list(
            zip(
                np.nanmin(training, axis=1).tolist(),
                np.nanmax(training, axis=1).tolist(),
                strict=True,
            )
        )

    def _other_tracks(self) -> dict[str, list[str]]:
        others = [track for track in self.challenge.tracks if track is not self]
        return {track.slug: track.definition.targets or track.labels.targets for track in others}

    def _make_key(self, split: str) -> AnswerKey:
        manifest, items = self.manifest(split), self.challenge.items
        data, part = self.challenge.definition.data, items.slices[split]
        values = self.labels.of(part)
        self._require_labels(manifest, np.isnan(values))
        grouped = data.group in items.columns
        names = items.columns[data.group][part] if data.group and grouped else manifest.ids
        if names.null_count:
            lacking = np.flatnonzero(np.asarray(names.is_null()))
            cause = f"{counted(len(lacking), f'{split} item has', f'{split} items have')} no {data.group}"
            examples = manifest.ids.take(lacking[:EXAMPLES]).to_pylist()
            raise ChallengeError(
                Problem("no_group", cause, "Fill in the column.", examples, len(lacking))
            )
        group_names = names.unique().sort()
        return AnswerKey(
            track=self.slug,
            split=split,
            kind=self.kind.name,
            metrics=self.definition.metrics,
            targets=manifest.targets,
            classes=manifest.classes,
            per_recording=self.definition.per_recording,
            resampled=data.group if data.group and grouped else self.kind.item_word,
            group_names=group_names.to_pylist(),
            attributes={
                name: items.columns[name][part].fill_null("unknown").to_pylist()
                for name in data.attributes
                if name in items.columns
            },
            values=values,
            frames=manifest.frames,
            groups=pc.index_in(names, group_names).to_numpy(),
            chosen=np.ones(len(manifest.ids), dtype=bool),
        )

    def _require_labels(self, manifest: Manifest, empty: np.ndarray) -> None:
        bare = [target for target, row in zip(manifest.targets, empty, strict=True) if row.all()]
        if bare:
            which = "" if bare == manifest.targets else f" for {listed(bare)}"
            cause = f"{self.definition.labels}: the {manifest.split} labels are empty{which}"
            mend = "A blinded copy can check files for this split, but only the organizer's copy can score them."
            raise ChallengeError(Problem("no_labels", cause, mend))
        if empty.any() and not self.definition.missing_labels:
            lacking = np.unique(
                np.repeat(np.arange(len(manifest.ids)), manifest.frames)[empty.any(axis=0)]
            )
            mend = "Fill them in, or set missing_labels = true on the track to leave them out."
            raise self._fault(
                "no_labels", "has empty or no labels for", manifest.split, lacking, mend
            )

    def _fault(self, code: str, what: str, split: str, places: Ints, mend: str) -> ChallengeError:
        items = self.challenge.items
        examples = items.ids[items.slices[split]].take(places[:EXAMPLES]).to_pylist()
        cause = f"{self.definition.labels} {what} {counted(len(places), f'{split} item', f'{split} items')}"
        return ChallengeError(Problem(code, cause, mend, examples, len(places)))

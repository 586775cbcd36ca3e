"""One track of a challenge: check, score and compare prediction files."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from ..contract.arrays import Ints
from ..contract.problems import (
    EXAMPLES,
    ChallengeError,
    Problem,
    Refusal,
    counted,
    in_challenge_file,
    listed,
    refuse_if_any,
)
from ..contract.spec import TrackSpec
from ..contract.splits import TEST, TRAIN, VALIDATION, split_named
from ..data.answer_key import AnswerKey
from ..data.items import Items
from ..data.labels import Labels
from ..data.manifest import Manifest
from ..kinds import make_kind
from ..metrics import METRICS
from ..scorer.comparison import Comparison, paired_test
from ..scorer.predictions import Predictions, check_file, template
from ..scorer.result import Result
from ..scorer.scorer import Scorer
from ..tables.names import fold
from ..tables.sources import Source
from .corpus import Corpus
from .definition import TrackDefinition


class Track:
    """It reads its labels when they are first needed, and keeps them."""

    def __init__(self, corpus: Corpus, definition: TrackDefinition) -> None:
        self.corpus = corpus
        self.definition = definition
        self.slug = definition.slug
        self.kind = make_kind(definition.kind, definition.options)
        self._manifests: dict[str, Manifest] = {}
        self._scorers: dict[str, Scorer] = {}

    def score(self, file: Source, split: str = VALIDATION, by: str | None = None) -> Result:
        """Score a path, bytes, an open file or a DataFrame. `by` breaks it down by an attribute."""
        scorer = self.scorer(split)
        predictions = self.check(file, split)

        def result_of(scorer: Scorer) -> Result:
            report = scorer.report(predictions.values, with_free=True)
            return Result(self.slug, scorer.key.split, report)

        result = replace(result_of(scorer), warnings=predictions.warnings)
        if by is not None:
            attribute = next((name for name in scorer.key.attributes if fold(name) == fold(by)), by)
            parts = scorer.breakdown(attribute)
            result.breakdown = {value: result_of(part) for value, part in parts.items()}
        return result

    def check(self, file: Source, split: str = TEST) -> Predictions:
        """Read a file without that split's labels. Raises `Refusal`; the result has `.warnings`."""
        return check_file(self.manifest(split), file)

    def compare(self, first: Source, second: Source, split: str = VALIDATION) -> Comparison:
        """Test whether two runs really differ."""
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

    def template(self, split: str = TEST) -> str:
        """A CSV with every id, and empty cells to fill in."""
        return template(self.manifest(split))

    @property
    def items(self) -> Items:
        """All splits' items, in the order of `labels`."""
        return self.corpus.items

    @property
    def spec(self) -> TrackSpec:
        """What a site stores of the track, to rank and show its reports."""
        return TrackSpec(
            kind=self.kind.name,
            options=self.definition.options,
            metrics=[METRICS[name].spec for name in self.definition.metrics],
            targets=self.labels.targets,
            classes=self.labels.classes,
            fusion=self.kind.fusion,
            reported_by_target=self.kind.reported_by_target,
        )

    @cached_property
    def labels(self) -> Labels:
        """For all items."""
        items, path = self.items, self.corpus.locate(self.definition.labels)
        with in_challenge_file(self.definition.labels):
            return self.kind.read_labels(path, self.definition.targets, items)

    def manifest(self, split: str) -> Manifest:
        """What a file for this split is checked against."""
        split = split_named(split)
        if split not in self._manifests:
            self._manifests[split] = self._make_manifest(split)
        return self._manifests[split]

    def scorer(self, split: str) -> Scorer:
        """Raises `ChallengeError` if the folder lacks this split's labels."""
        split = split_named(split)
        if split not in self._scorers:
            key = self._make_key(split)
            self._scorers[split] = Scorer(self.spec, key)
        return self._scorers[split]

    def answer_key(self, split: str) -> AnswerKey:
        """This split's labels."""
        return self.scorer(split).key

    def verify(self, split: str, private_share: float | None) -> None:
        """Raise `ChallengeError` unless a phase could run on this split."""
        key = self.answer_key(split)
        constant = np.nanmin(key.values, axis=1) == np.nanmax(key.values, axis=1)
        if key.values.shape[1] >= 10 and constant.all():
            cause = f"the {key.split} labels are all the same, like placeholders"
            fix = "Load the copy with the real labels."
            raise ChallengeError(Problem("no_labels", f"{self.definition.labels}: {cause}", fix))
        if private_share:
            key.divide(private_share, "")

    def _make_manifest(self, split: str) -> Manifest:
        items, labels = self.items, self.labels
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
            options=self.definition.options,
            id_column=items.id_column,
            targets=labels.targets,
            classes=labels.classes,
            ranges=self._ranges(),
            step=labels.step,
            ids=items.ids[part],
            frames=labels.frames[part],
            starts=labels.starts[part],
            other_splits={
                other: items.ids[there] for other, there in items.slices.items() if other != split
            },
            other_tracks=self._other_tracks,
        )

    def _ranges(self) -> list[tuple[float, float]]:
        if self.kind.label_range:
            return [self.kind.label_range] * len(self.labels.targets)
        training = self.labels.of(self.items.slices[TRAIN])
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
        others = [one for one in self.corpus.definition.tracks if one is not self.definition]
        return {one.slug: one.targets or Track(self.corpus, one).labels.targets for one in others}

    def _make_key(self, split: str) -> AnswerKey:
        manifest, items = self.manifest(split), self.items
        data, part = self.corpus.definition.data, items.slices[split]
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
            split=split,
            draws=split,
            targets=manifest.targets,
            classes=manifest.classes,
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
        items = self.items
        examples = items.ids[items.slices[split]].take(places[:EXAMPLES]).to_pylist()
        cause = f"{self.definition.labels} {what} {counted(len(places), f'{split} item', f'{split} items')}"
        return ChallengeError(Problem(code, cause, mend, examples, len(places)))

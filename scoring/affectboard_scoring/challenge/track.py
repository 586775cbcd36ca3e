"""One track of a challenge: check, score and compare prediction files."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..contract.problems import (
    ChallengeError,
    Problem,
    Refusal,
    in_challenge_file,
    listed,
    refuse_if_any,
)
from ..contract.report import Report
from ..contract.spec import TrackSpec
from ..contract.splits import TEST, TRAIN, VALIDATION
from ..data.answer_key import AnswerKey
from ..data.items import AllItems, ItemList
from ..data.labels import Labels, LabelSource
from ..data.manifest import Manifest
from ..kinds import make_kind
from ..kinds.kind import AnyKind
from ..kinds.warnings import COPIED_LABELS, copies_labels
from ..scorer.comparison import Comparison, paired_test
from ..scorer.predictions import Predictions, check_file, template
from ..scorer.result import Result
from ..scorer.scorer import Scorer
from ..tables.names import fold
from ..tables.sources import Source
from .answer_keys import make_answer_key, require_lengths
from .corpus import Corpus
from .feature_tables import FeatureTables
from .track_definition import TrackDefinition

if TYPE_CHECKING:
    from ..scorer.own.reports import Run


class Track:
    """One task of a challenge, named by its `slug`.

    It reads a split's labels when they are first needed and keeps them, so keep the track if you
    score many files. A file may be a path, bytes, an open file or a pandas DataFrame.
    """

    def __init__(self, corpus: Corpus, definition: TrackDefinition) -> None:
        self.corpus = corpus
        self.definition = definition
        self.slug = definition.slug
        self.data = definition.data_definition
        self._unsettled_kind = make_kind(definition.kind, definition.options)
        self._labels: dict[str, Labels] = {}
        self._manifests: dict[str, Manifest] = {}
        self._scorers: dict[str, Scorer] = {}

    def __repr__(self) -> str:
        return f"Track({self.slug})"

    def score(self, file: Source, split: str = VALIDATION, by: str | None = None) -> Result:
        """Score a file against a split's labels, and return its `Result`.

        `by` names an attribute of the items, such as "Country", and adds a result for each of its
        values. Raises `Refusal` for a faulty file, and `ChallengeError` if the labels are absent.
        """
        predictions = self._check_while_preparing(file, self.item_list.splits.named(split))
        scorer = self.scorer(split)

        def results_of(*scorers: Scorer) -> list[Result]:
            reports = self._reports(scorers, predictions)
            return [Result(self.slug, scorer.key.split, report) for report in reports]

        result = replace(results_of(scorer)[0], warnings=predictions.warnings)
        if copies_labels(predictions.values, scorer.key.values):
            result.warnings = [*result.warnings, COPIED_LABELS]
        if by is not None:
            attribute = next((name for name in scorer.key.attributes if fold(name) == fold(by)), by)
            parts = scorer.breakdown(attribute)
            result.breakdown = dict(zip(parts, results_of(*parts.values()), strict=True))
        return result

    def _reports(self, scorers: Sequence[Scorer], predictions: Predictions) -> list[Report]:
        if not self.definition.scorer:
            return [scorer.report(predictions.values, with_free=True) for scorer in scorers]
        from ..scorer.own.reports import own_reports  # other tracks start sooner without it

        scored = [(scorer, predictions) for scorer in scorers]
        return own_reports(self.spec, scored, self.trusted_run())

    def trusted_run(self) -> "Run":
        """Runs its own scorer here. Raises `ChallengeError` unless the folder is trusted."""
        from ..scorer.own.trusted import run_trusted

        assert self.definition.scorer
        script, files = self.definition.scorer.file, self.scorer_files
        if not self.corpus.trust:
            cause = (
                f"The track {self.slug} is scored by {script}, a program that came with this "
                "folder. It could do all that you can do on this computer, so it was not run"
            )
            fix = "If you trust it, add --trust; in Python, load_challenge(folder, trust=True)."
            raise ChallengeError(Problem("untrusted_scorer", cause, fix))
        return partial(run_trusted, files, Path(script).name)

    @cached_property
    def without_scorer(self) -> "Track":
        """For training, which scores far too often to call an organizer's scorer."""
        definition = self.definition
        return Track(self.corpus, definition.without_scorer()) if definition.scorer else self

    @cached_property
    def scorer_files(self) -> dict[str, Path]:
        """Its own scorer and all that comes along, by their paths from the scorer's folder."""
        from .scorer_files import scorer_files

        scorer = self.definition.scorer
        return scorer_files(self.corpus, scorer.file) if scorer else {}

    @property
    def scorer_paths(self) -> dict[str, Path]:
        """The same files, by their paths in the challenge folder."""
        folder = Path(self.definition.scorer.file if self.definition.scorer else "").parent
        return {(folder / name).as_posix(): file for name, file in self.scorer_files.items()}

    def _check_while_preparing(self, file: Source, split: str) -> Predictions:
        """For a split's first file, another core reads the groups and draws their resamples."""
        if split in self._scorers:
            return self.check(file, split)
        self.kind.layout.parse_labels_ahead(self._source, split)
        with ThreadPoolExecutor(1) as beside:
            beside.submit(self.item_list.read_details_ahead, split)
            manifest = self.manifest(split)
            preparing = beside.submit(lambda: self.scorer(split).warm_up())
            try:
                return check_file(manifest, file)
            finally:
                preparing.result()  # a fault of the folder comes before those of the file

    def check(self, file: Source, split: str = TEST) -> Predictions:
        """Check a file as a site does, and return its `Predictions`, or raise `Refusal`.

        This needs none of the split's labels, so it works on a participant's copy of the test set.
        """
        return check_file(self.manifest(split), file)

    def compare(self, first: Source, second: Source, split: str = VALIDATION) -> Comparison:
        """Score two files, and return a `Comparison` that says whether they really differ."""
        results, problems = [], []
        for which, file in (("First", first), ("Second", second)):
            try:
                results.append(self.score(file, split))
            except ChallengeError:
                raise
            except Refusal as refusal:
                for problem in refusal.problems:
                    problems.append(replace(problem, cause=f"{which} file: {problem.cause}"))
        refuse_if_any(problems)
        return paired_test(*results)

    def template(self, split: str = TEST) -> str:
        """The text of a CSV file with every id of the split, and empty cells to fill in."""
        return template(self.manifest(split))

    @cached_property
    def item_list(self) -> ItemList:
        """Its items, split by split."""
        return self.corpus.item_list(self.data, self.definition.labels, self._unsettled_kind.layout)

    @cached_property
    def kind(self) -> AnyKind:
        """With the targets and classes that the definition or the labels give."""
        with in_challenge_file(self.definition.labels):
            self._unsettled_kind.settle(self._source)
        return self._unsettled_kind

    @property
    def _source(self) -> LabelSource:
        return LabelSource(self.definition.labels, self.definition.targets, self.item_list)

    @property
    def spec(self) -> TrackSpec:
        """What a site stores of the track, to rank and show its reports."""
        return TrackSpec(
            kind=self.kind.name,
            options=self.kind.settled_options(),
            metrics=self.definition.all_metrics(),
            targets=self.kind.targets,
            classes=self.kind.classes,
            fusion=self.kind.fusion,
            sandbox=self.definition.sandbox,
            reported_by_target=self.kind.name == "continuous" and not self.definition.scorer,
            scorer=self.definition.scorer_spec,
        )

    @property
    def splits(self) -> list[str]:
        """The names of the splits that have items."""
        return [name for name in self.item_list.splits.names if len(self.item_list.of(name).ids)]

    def labels_of(self, split: str) -> Labels:
        """One split's, in the order of its items."""
        if split not in self._labels:
            self._labels[split] = self.kind.layout.read_labels(self._source, split)
        return self._labels[split]

    @property
    def items(self) -> AllItems:
        """All splits' items, one split after another."""
        return self.item_list.all

    @cached_property
    def labels(self) -> Labels:
        """For all of `items`."""
        return Labels.joined([self.labels_of(split) for split in self.items.slices])

    @property
    def media(self) -> dict[str, str]:
        """The folders of audio, video, transcripts and features that are present, by name."""
        folders = self.data.media.items()
        return {name: path for name, path in folders if self.corpus.has(path, self.data)}

    def media_files(self, name: str, split: str | None = None) -> list[Path | None]:
        """Each item's file in one of `media`: for one split, or for all of `items`."""
        splits = [split] if split else self.item_list.splits.names
        found = partial(self.corpus.media_files, self.item_list, self.media[name])
        return [file for one in splits for file in found(one)]

    def feature_tables(self, name: str) -> FeatureTables | None:
        """For one of `media` that is a table of features, and no folder."""
        return self.corpus.feature_tables(self.item_list, self.media[name])

    def ids_without(self, name: str) -> list[str]:
        """The items that have no file in one of `media`."""
        files = self.media_files(name)
        return [self.items.ids[place].as_py() for place, file in enumerate(files) if file is None]

    def manifest(self, split: str) -> Manifest:
        """What a file for this split is checked against."""
        split = self.item_list.splits.named(split)
        if split not in self._manifests:
            self._manifests[split] = self._make_manifest(split)
        return self._manifests[split]

    def scorer(self, split: str) -> Scorer:
        """Raises `ChallengeError` if the folder lacks this split's labels."""
        manifest = self.manifest(split)
        if manifest.split not in self._scorers:
            items, labels = self.item_list.of(manifest.split), self.labels_of(manifest.split)
            key = make_answer_key(self.definition, self.kind, manifest, items, labels)
            self._scorers[manifest.split] = Scorer(self.spec, key)
        return self._scorers[manifest.split]

    def answer_key(self, split: str) -> AnswerKey:
        """This split's labels."""
        return self.scorer(split).key

    def _make_manifest(self, split: str) -> Manifest:
        labels, ids = self.labels_of(split), self.item_list.listed(split).ids
        if not len(ids):
            cause = f"The {split} split of the track {self.slug} has no items"
            others = listed(self.item_list.other_ids(split))
            fix = "If you downloaded this folder, that split may not be released yet."
            if others:
                fix = f"Name one of its splits, as with --split: {others}. {fix}"
            raise ChallengeError(Problem("empty_split", cause, fix))
        require_lengths(self.definition, split, ids, labels)
        return Manifest(
            track=self.slug,
            split=split,
            kind=self.kind.name,
            options=self.kind.settled_options(),
            id_columns=self.item_list.id_columns,
            targets=self.kind.targets,
            classes=self.kind.classes,
            ranges=self.kind.ranges(lambda: self.labels_of(TRAIN).values),
            ids=ids,
            frames=labels.frames,
            starts=labels.starts,
            steps=labels.steps,
            other_splits=cache(partial(self.item_list.other_ids, split)),
            other_tracks=cache(self._other_tracks),
            other_names=self.data.other_names,
            by_position=self.data.by_position,
            file=self.definition.file,
        )

    def _other_tracks(self) -> dict[str, list[str]]:
        others = [one for one in self.corpus.definition.tracks if one.slug != self.slug]
        return {one.slug: one.targets or Track(self.corpus, one).kind.targets for one in others}

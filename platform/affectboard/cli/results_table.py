"""The baselines' scores, laid out as the papers' tables are."""

from collections.abc import Iterator

from msgspec.structs import replace
from rich import box
from rich.table import Table
from rich.text import Text

from affectboard_scoring import Predictions, Refusal, Report
from affectboard_scoring.contract.problems import listed
from affectboard_scoring.contract.rounding import score_text
from affectboard_scoring.contract.spec import MetricSpec
from affectboard_scoring.contract.splits import VALIDATION
from affectboard_scoring.scorer.predictions import read_accepted

from ..challenges.models import Challenge, LabelVersion, Track
from ..challenges.specs import StoredTrack
from ..challenges.stored import read_manifest, read_scorer
from ..runtime import storage
from ..submissions.scorer_calls import in_command, reports_on_worker
from ..training.models import BaselineRun

Results = dict[BaselineRun, dict[str, Report]]  # by the split


def _results(run: BaselineRun, labels: LabelVersion) -> dict[str, Report]:
    """On whole splits, whatever the phases are. This is for the operator's terminal."""
    results = {}
    spec = labels.specs[run.track.slug]
    for split, stored in spec.splits.items():
        if file := run.files.get(f"{split}.csv"):
            try:
                manifest = read_manifest(stored.manifest)
                predictions = read_accepted(manifest, storage.read(file["stored"]))
                results[split] = _report(spec, split, predictions)
            except Refusal:
                continue  # trained on an edition of the data with other items
    return results


def _report(spec: StoredTrack, split: str, predictions: Predictions) -> Report:
    scorer = read_scorer(spec, split)
    if not spec.scorer:
        return scorer.report(predictions.values)
    without_intervals = replace(spec, scorer=replace(spec.scorer, interval_seconds=0))
    with in_command():
        return reports_on_worker(without_intervals, [(scorer, predictions)])[0]


def results_tables(challenge: Challenge) -> Iterator[Table]:
    labels = LabelVersion.objects.get(pk=challenge.labels_id or 0)
    runs = BaselineRun.objects.filter(track__challenge=challenge, current=True)
    by_track: dict[Track, Results] = {}
    for run in runs.select_related("track").order_by("track__position", "pk"):
        by_track.setdefault(run.track, {})[run] = _results(run, labels)
    if by_track:
        yield _by_system(challenge.title, labels, by_track)
    for track, results in by_track.items():
        if labels.specs[track.slug].reported_by_target:
            yield _by_target(track.title, labels.specs[track.slug].metrics, results)


def _by_system(title: str, labels: LabelVersion, by_track: dict[Track, Results]) -> Table:
    table = Table("System", title=Text(title), box=box.SIMPLE_HEAD, padding=0)
    columns: list[dict[str, str]] = []
    starred = set()
    for track, results in by_track.items():
        spec = labels.specs[track.slug]
        heading = f"{track.slug}\n{spec.ranking.title}\n"
        for split in sorted(spec.splits, key=lambda split: split != VALIDATION):
            table.add_column(Text(f"{heading}{_split_title(split)} "), justify="right")
            heading = ""
            scores = {run: found[split].score for run, found in results.items() if split in found}
            official = None if split == VALIDATION else _official(track, spec.ranking, scores)
            if official:
                starred.add(track)
            columns.append(
                {
                    run.title: f" {score_text(score)}{'*' if run == official else ' '}"
                    for run, score in scores.items()
                }
            )
    for name in dict.fromkeys(run.title for results in by_track.values() for run in results):
        table.add_row(Text(name), *(column.get(name, "- ") for column in columns))
    caption = _caption([track for track in by_track if track not in starred], starred)
    table.caption = Text(caption)
    table.min_width = min(len(caption), 60)  # or one track's caption wraps at every other word
    return table


def _caption(without: list[Track], starred: set[Track]) -> str:
    lines = ["* the official baseline"] if starred else []
    if without:
        slugs = listed(track.slug for track in without)
        lines.append(f"No official baseline on {slugs}. Name one with --official.")
    return "\n".join(lines)


def _official(
    track: Track, metric: MetricSpec, scores: dict[BaselineRun, float | None]
) -> BaselineRun | None:
    merits = {run: metric.sign * score for run, score in scores.items() if score is not None}
    named = [run for run in merits if run.system == track.official_system]
    papers = [run for run in merits if run.from_paper]
    return max(named or papers, key=merits.__getitem__, default=None)


def _split_title(split: str) -> str:
    return "Val." if split == VALIDATION else split.capitalize()


def _by_target(title: str, metrics: list[MetricSpec], results: Results) -> Table:
    table = Table("System", "Split", "Target", title=Text(title), box=box.SIMPLE_HEAD)
    for metric in metrics:
        table.add_column(metric.title, justify="right")
    for run, found in results.items():
        for split in sorted(found, key=lambda split: split != VALIDATION):
            for index, target in enumerate(found[split].targets):
                values = (score_text(one.by_target[index]) for one in found[split].metrics)
                table.add_row(run.title, _split_title(split), Text(target), *values)
        table.add_section()
    return table

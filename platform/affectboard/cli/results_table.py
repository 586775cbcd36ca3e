"""The baselines' scores, laid out as the papers' tables are."""

from collections.abc import Iterator

from rich import box
from rich.table import Table
from rich.text import Text

from affectboard_scoring import Refusal, Report
from affectboard_scoring.contract.rounding import score_text
from affectboard_scoring.contract.spec import MetricSpec
from affectboard_scoring.scorer.predictions import read_accepted

from ..challenges.models import Challenge, LabelVersion
from ..challenges.stored import read_manifest, read_scorer
from ..runtime import storage
from ..training.models import BaselineRun

_SPLITS = {"validation": "Val.", "test": "Test"}


def _results(run: BaselineRun, labels: LabelVersion) -> dict[str, Report]:
    """On whole splits, whatever the phases are. This is for the operator's terminal."""
    results = {}
    spec = labels.specs[run.track.slug]
    for split, stored in spec.splits.items():
        if file := run.files.get(f"{split}.csv"):
            try:
                manifest = read_manifest(stored.manifest)
                values = read_accepted(manifest, storage.read(file["stored"])).values
            except Refusal:
                continue  # trained on an edition of the data with other items
            results[split] = read_scorer(spec, split).report(values)
    return results


def results_tables(challenge: Challenge) -> Iterator[Table]:
    labels = LabelVersion.objects.get(pk=challenge.labels_id or 0)
    runs = BaselineRun.objects.filter(track__challenge=challenge, current=True).select_related(
        "track"
    )
    results = {run: _results(run, labels) for run in sorted(runs, key=lambda run: run.pk)}
    tracks = [
        track for track in challenge.tracks.all() if any(run.track == track for run in results)
    ]
    if not tracks:
        return
    table = Table(
        "System",
        title=Text(challenge.title),
        caption="* the official baseline",
        box=box.SIMPLE_HEAD,
        padding=0,
    )
    rows = {run.title: ["-"] * 2 * len(tracks) for run in results}
    for column, track in enumerate(tracks):
        metric = labels.specs[track.slug].ranking
        table.add_column(f"{track.slug}\n{metric.title}\nVal.", justify="right")
        table.add_column("Test ", justify="right")
        scores = {
            run: {split: result.score for split, result in found.items()}
            for run, found in results.items()
            if run.track == track
        }
        papers = [run for run in scores if run.from_paper and scores[run].get("test") is not None]
        official = max(
            papers, key=lambda run: metric.sign * (scores[run]["test"] or 0), default=None
        )
        for run, found in scores.items():
            validation, test = (
                score_text(found[split]) if split in found else "-" for split in _SPLITS
            )
            rows[run.title][2 * column : 2 * column + 2] = [
                f" {validation}",
                test + ("*" if run == official else " "),
            ]
    for title, cells in rows.items():
        table.add_row(title, *cells)
    yield table
    for track in tracks:
        if labels.specs[track.slug].reported_by_target:
            on_track = {run: found for run, found in results.items() if run.track == track}
            yield _by_target(track.title, labels.specs[track.slug].metrics, on_track)


def _by_target(
    title: str, metrics: list[MetricSpec], results: dict[BaselineRun, dict[str, Report]]
) -> Table:
    table = Table("System", "Split", "Target", title=Text(title), box=box.SIMPLE_HEAD)
    for metric in metrics:
        table.add_column(metric.title, justify="right")
    for run, found in results.items():
        for split in filter(found.__contains__, _SPLITS):
            for index, target in enumerate(found[split].targets):
                values = (score_text(one.by_target[index]) for one in found[split].metrics)
                table.add_row(run.title, _SPLITS[split], Text(target), *values)
        table.add_section()
    return table

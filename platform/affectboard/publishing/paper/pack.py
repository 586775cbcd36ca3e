"""Gather a phase's tables, figures and statement of method into one zip."""

import io
import zipfile
from collections.abc import Iterator

import numpy as np

from affectboard_scoring.resampling.statistics import p_values

from ...challenges.models import LabelVersion, Phase
from ...challenges.stored import PRIVATE, PUBLIC
from ...leaderboards.analysis import deciding_board, late_fusion
from ...leaderboards.entries import Entry
from ...leaderboards.ranker import resamples_of, scores_on
from ...leaderboards.reading import VisibleBoard
from ...runtime.text import spreadsheet_csv, utc_text
from . import figures
from .tables import Cell, Table, markdown

MOST_IN_MATRIX = 200
MOST_IN_FIGURES = 30


def paper_pack(phase: Phase, fused: int) -> bytes:
    labels = LabelVersion.objects.get(pk=phase.labels_id)
    boards = [board for track in phase.own_tracks() if (board := deciding_board(phase, track))]
    files: dict[str, str | bytes] = {"method.md": _method(phase, labels, boards)}
    for board in boards:
        for some in _track_files(board, labels, fused):
            files |= {f"{board.track.slug}/{name}": content for name, content in some.items()}
    inputs = "".join(f"\\input{{{name}}}\n\\clearpage\n" for name in files if name.endswith(".tex"))
    files["tables.tex"] = (
        "\\documentclass{article}\n\\usepackage[margin=15mm]{geometry}\n"
        f"\\begin{{document}}\n{inputs}\\end{{document}}\n"
    )
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(f"{phase.challenge.slug}-{phase.slug}/{name}", content)
    return stream.getvalue()


def _track_files(
    board: VisibleBoard, labels: LabelVersion, fused: int
) -> Iterator[dict[str, str] | dict[str, bytes]]:
    metric = board.metric.title
    entries = [entry for entry in board.entries if entry.score is not None and not entry.organizer]
    yield _results(board, entries).files("results")
    targets = board.ranking.targets
    yield {
        "targets.csv": spreadsheet_csv(
            [["Entry", *targets], *([e.name, *e.targets.values()] for e in entries)]
        )
    }
    if not entries:
        return
    leading = [
        entry for index, entry in enumerate(entries) if index < MOST_IN_FIGURES or entry.official
    ]
    yield figures.files(figures.ranking(leading, metric), "ranking")

    compared = entries[:MOST_IN_MATRIX]
    scores = scores_on(
        board.phase, board.track, labels, PRIVATE if board.phase.private_share else PUBLIC
    )
    scores = scores.filter(evaluation__submission__in=[entry.submission for entry in compared])
    blobs = dict(scores.values_list("evaluation__submission", "resamples"))
    resamples = resamples_of(blobs[entry.submission] for entry in compared)
    matrix = np.stack([p_values(row - resamples) for row in resamples])
    names = [entry.name for entry in compared]
    rows = [[name, *row] for name, row in zip(names, matrix.round(4).tolist(), strict=True)]
    yield {"significance.csv": spreadsheet_csv([["p", *names], *rows])}
    drawn = slice(MOST_IN_FIGURES)
    yield figures.files(figures.significance(compared[drawn], matrix[drawn, drawn]), "significance")

    if results := late_fusion(board, fused):
        cells: list[list[Cell]] = [
            [n, r.score, *(r.interval or (None, None))] for n, r in enumerate(results, 1)
        ]
        caption = f"{board.track.title}: late fusion of the best entries."
        yield Table(caption, ["Entries", metric, "Low", "High"], cells).files("fusion")
        yield figures.files(figures.fusion(results, metric), "fusion")


def _marked_name(entry: Entry) -> str:
    if entry.official:
        return f"{entry.name} (official baseline)"
    return f"{entry.name} (baseline)" if entry.system else entry.name


def _results(board: VisibleBoard, entries: list[Entry]) -> Table:
    main, *others = (metric.title for metric in board.ranking.metrics)
    rows: list[list[Cell]] = [
        [
            entry.rank,
            _marked_name(entry),
            entry.score,
            *(entry.interval or [None, None]),
            *list(entry.metrics.values())[1:],
            "{} to {}".format(*entry.rank_interval) if entry.rank_interval else "",
            {True: "yes", False: "no", None: ""}[entry.beats_baseline],
        ]
        for entry in entries
    ]
    caption = (
        f"{board.track.title}: {board.phase.split} results. Low and high bound the 95% interval."
    )
    return Table(
        caption,
        ["Rank", "Entry", main, "Low", "High", *others, "Rank interval", "Beats baseline"],
        rows,
    )


def _method(phase: Phase, labels: LabelVersion, boards: list[VisibleBoard]) -> str:
    status = (
        f"published {utc_text(phase.published_at)}"
        if phase.published_at
        else "provisional: the results are not published"
    )
    scope = "across all tracks" if phase.cap_scope == Phase.CapScope.CHALLENGE else "on each track"
    rules = (
        f"Each team had {phase.cap or 'unlimited'} attempts {scope}, "
        f"and {phase.get_counts_display().lower()} counted."
    )
    if phase.private_share:
        rules += (
            " The ranking uses the private part of the test split, "
            "which played no role in choosing entries."
        )
    lines = [
        f"# {markdown(phase.challenge.title)}, {markdown(phase.title)} ({status})\n",
        f"{rules} Scores are by version {labels.number} of the labels; "
        "scores equal to four places share a rank.\n",
    ]
    for board in boards:
        if basis := board.ranking.basis:
            spec = labels.specs[board.track.slug]
            mean = f", averaged over {len(spec.targets)} targets," if len(spec.targets) > 1 else ""
            lines.append(
                f"- {markdown(board.track.title)}: ranked by {board.metric.title}{mean} "
                f"on {basis.items:,} items. The bootstrap draws {basis.groups:,} units "
                f"({markdown(basis.resampled)}). Late fusion is {spec.fusion}."
            )
    lines.append(
        "\nIntervals are 95% percentile intervals over 1,000 bootstrap resamples, the same for "
        "every entry. Rank intervals hold the middle 95% of an entry's ranks in those resamples. "
        "An entry beats the official baseline if its paired gain is significant at a family-wise "
        "5% over all ranked entries of the track (max-T bootstrap). The significance matrix holds "
        "two-sided paired bootstrap p-values, not corrected for their number. Late fusion takes "
        "the entries in their final order, which was found on the same data, so it is optimistic."
    )
    return "\n".join(lines) + "\n"

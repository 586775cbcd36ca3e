"""Gather a phase's tables, figures and statement of method for one zip."""

from collections.abc import Iterator

import numpy as np

from affectboard_scoring import ChallengeError
from affectboard_scoring.contract.arrays import Floats
from affectboard_scoring.resampling.draws import RESAMPLES
from affectboard_scoring.resampling.statistics import p_values
from affectboard_scoring.scorer.own.answers import ScorerFailure

from ...challenges.models import LabelVersion, Phase, Track
from ...errands.orders import OnProgress, unreported
from ...leaderboards.analysis import deciding_board, late_fusion
from ...leaderboards.combiner import Combiner
from ...leaderboards.entries import Entry, Ranking
from ...leaderboards.ranker import stored_resamples
from ...leaderboards.reading import VisibleBoard, subjects_of
from ...runtime.errors import Conflict
from ...runtime.text import spreadsheet_csv, utc_text
from ...runtime.zipping import Member, Stored
from . import figures
from .data import data_files
from .details import Files, baseline_confusions, detail_files, scored_on
from .entrants import counting_entries, description_files, prediction_files
from .fonts import prefer_small_font
from .tables import Cell, Table, markdown

MOST_IN_MATRIX = 200
MOST_IN_FIGURES = 30


def paper_pack(
    phase: Phase, fused: int, with_predictions: bool, on_progress: OnProgress = unreported
) -> Iterator[Member]:
    """Each file as soon as it is made. The predictions are for organizers alone."""
    prefer_small_font()
    top = f"{phase.challenge.slug}-{phase.slug}"
    inputs = ""
    for name, content in _files(phase, fused, with_predictions, on_progress):
        if name.endswith(".tex") and not isinstance(content, Stored):
            inputs += f"\\input{{{name}}}\n\\clearpage\n"
        yield f"{top}/{name}", content
    document = (
        "\\documentclass{article}\n\\usepackage[margin=15mm]{geometry}\n"
        f"\\begin{{document}}\n{inputs}\\end{{document}}\n"
    )
    yield f"{top}/tables.tex", document


def _files(
    phase: Phase, fused: int, with_predictions: bool, on_progress: OnProgress
) -> Iterator[Member]:
    labels = phase.labels
    boards = [board for one in subjects_of(phase) if (board := deciding_board(phase, one))]
    yield "method.md", _method(phase, labels, boards)
    tracks = phase.own_tracks()
    for done, track in enumerate(tracks):
        on_progress("describing the tracks' data", done, len(tracks))
        yield from _in_folder(track.slug, data_files(phase, track))
        yield from _in_folder(track.slug, baseline_confusions(phase, track))
    for done, board in enumerate(boards):
        on_progress("drawing the boards", done, len(boards))
        yield from _in_folder(board.subject.slug, _board_files(board, fused))
    counting = counting_entries(phase, boards)
    yield from description_files(phase, counting).items()
    if with_predictions:
        predictions = prediction_files(counting)
        for done, (name, content) in enumerate(predictions.items()):
            on_progress("packing the predictions", done, len(predictions))
            yield f"organizers-only/{name}", content


def _in_folder(folder: str, parts: Iterator[Files]) -> Iterator[Member]:
    return ((f"{folder}/{name}", content) for part in parts for name, content in part.items())


def _board_files(board: VisibleBoard, fused: int) -> Iterator[Files]:
    entries = [entry for entry in board.entries if entry.score is not None and not entry.organizer]
    yield _results(board, entries).files("results")
    if targets := board.ranking.targets:
        by_target = [[entry.name, *entry.targets.values()] for entry in entries]
        yield {"targets.csv": spreadsheet_csv([["Entry", *targets], *by_target])}
    if board.combination:
        yield _by_track(board).files("tracks")
    if not entries:
        return
    leading = [
        entry for index, entry in enumerate(entries) if index < MOST_IN_FIGURES or entry.official
    ]
    ranking = figures.ranking(leading, board.metric.title)
    yield figures.files(ranking, "ranking", scored_on(board.phase))
    tested = [entry for entry in entries if entry.interval or not board.ranking.own_scorer]
    if tested:
        yield from _significance(board, tested[:MOST_IN_MATRIX])
    if isinstance(board.subject, Track):
        yield from detail_files(board, leading)
        yield from _fusion(board, board.subject, fused)


def _resamples(board: VisibleBoard, entries: list[Entry]) -> Floats:
    if board.combination:
        return Combiner(board.phase, board.combination).resamples(board.name, entries)
    return stored_resamples(board.phase, board.name, entries)


def _significance(board: VisibleBoard, entries: list[Entry]) -> Iterator[Files]:
    resamples = _resamples(board, entries)
    matrix = np.stack([p_values(row - resamples) for row in resamples])
    names = [entry.name for entry in entries]
    rows = [[name, *row] for name, row in zip(names, matrix.round(4).tolist(), strict=True)]
    yield {"significance.csv": spreadsheet_csv([["p", *names], *rows])}
    drawn = slice(MOST_IN_FIGURES)
    figure = figures.significance(entries[drawn], matrix[drawn, drawn])
    yield figures.files(figure, "significance", scored_on(board.phase))


def _fusion(board: VisibleBoard, track: Track, fused: int) -> Iterator[Files]:
    metric = board.metric.title
    try:
        results = late_fusion(board, track, fused)
    except ScorerFailure:  # its traceback may hold labels, and a pack is passed on
        yield {"fusion-is-missing.txt": "The organizers' scorer failed on the fused entries.\n"}
        return
    except (ChallengeError, Conflict) as error:  # the rest needs no metric, kind or scorer
        yield {"fusion-is-missing.txt": f"{error}\n"}
        return
    if results:
        cells: list[list[Cell]] = [
            [n, r.score, *(r.interval or (None, None))] for n, r in enumerate(results, 1)
        ]
        caption = f"{track.title}: late fusion of the best entries. {scored_on(board.phase)}"
        yield Table(caption, ["Entries", metric, "Low", "High"], cells).files("fusion")
        yield figures.files(figures.fusion(results, metric), "fusion", scored_on(board.phase))


def _by_track(board: VisibleBoard) -> Table:
    """Also of the teams that lack a track."""
    columns = board.track_columns
    rows: list[list[Cell]] = [
        [_marked_name(entry), *(column.value(entry) for column in columns)]
        for entry in board.entries
        if not entry.organizer
    ]
    caption = f"{board.subject.title}: the score on each track. {scored_on(board.phase)}"
    return Table(caption, ["Entry", *(column.title for column in columns)], rows)


def _marked_name(entry: Entry) -> str:
    if entry.official:
        return f"{entry.name} (official baseline)"
    if entry.lacks_paper:
        return f"{entry.name} (no paper, unranked)"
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
        f"{board.subject.title}: results. {scored_on(board.phase)} "
        "Low and high bound the 95% interval."
    )
    return Table(
        caption,
        ["Rank", "Entry", main, "Low", "High", *others, "Rank interval", "Beats baseline"],
        rows,
        naming_columns=2,
    )


def _own_resamples(ranking: Ranking) -> str:
    said = "It rests on the organizers' own scorer"
    if not ranking.resamples:
        return f"{said}, which gave no resamples, so it has no intervals and no tests."
    if ranking.resamples < RESAMPLES:
        said += f", which had time for only the first {ranking.resamples} resamples on some entries"
    if lacking := ranking.lacking_resamples:
        said += f". Entries without resamples ({lacking:,}) are not tested, and count as exact"
    return f"{said}."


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
    if phase.paper_rule == Phase.PaperRule.APPLIED:
        rules += " Only teams that handed in a paper are ranked."
    elif phase.paper_rule:
        rules += " Papers are not due yet. Teams that hand in none will lose their ranks."
    lines = [
        f"# {markdown(phase.challenge.title)}, {markdown(phase.title)} ({status})\n",
        f"{rules} Scores are by version {labels.number} of the labels; "
        "scores equal to four places share a rank.\n",
    ]
    for board in boards:
        if board.combination:
            lines.append(
                f"- {markdown(board.subject.title)}: ranked by "
                f"{markdown(board.combination.in_words)}, from the tracks' rounded scores. Only "
                "teams with all its tracks are ranked. The tracks' resamples are combined one by "
                "one, and tracks with the same units share their draws."
            )
        elif basis := board.ranking.basis:
            spec = labels.specs[board.subject.slug]
            targets = len(board.ranking.targets)
            mean = f", averaged over {targets} targets," if targets > 1 else ""
            if board.metric.formula:
                mean = f", which is {markdown(board.metric.formula)},"
            lines.append(
                f"- {markdown(board.subject.title)}: ranked by {markdown(board.metric.title)}"
                f"{mean} on {basis.items:,} items. The bootstrap draws {basis.groups:,} units "
                f"({markdown(basis.resampled)}). Late fusion is {spec.fusion}."
            )
        if board.ranking.own_scorer:
            lines[-1] += f" {_own_resamples(board.ranking)}"
    lines.append(
        "\nIntervals are 95% percentile intervals over 1,000 bootstrap resamples, the same for "
        "every entry. Rank intervals hold the middle 95% of an entry's ranks in those resamples. "
        "An entry beats the official baseline if its paired gain is significant at a family-wise "
        "5% over all ranked entries of the track (max-T bootstrap). The significance matrix holds "
        "two-sided paired bootstrap p-values, not corrected for their number. Late fusion takes "
        "the entries in their final order, which was found on the same data, so it is optimistic."
    )
    return "\n".join(lines) + "\n"

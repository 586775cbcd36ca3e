"""The paper's section on the data: the table by split, the map, and the labels' distributions."""

import textwrap
from collections.abc import Iterator

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import AutoLocator

from ...challenges.models import Phase, Track
from ...glance.facts import SIDE_LENGTH, Facts, LabelMap
from ...glance.reading import described, status_of
from ...runtime.text import spreadsheet_csv
from . import figures
from .details import Files
from .labels import SIZE, inches, label, labels
from .tables import Cell, Table

_MOST_ROWS = 100
_MARKERS = "o^sD"  # after ten colours
_LEGEND_ROWS = 20


def data_files(phase: Phase, track: Track) -> Iterator[Files]:
    """They are meant for print, so they name no item, and no value that few people have."""
    found = described(phase.challenge, phase.labels_id, track.slug)
    if found is None or not found.is_released:
        reason = "The labels are not released yet." if found else "It is not made yet."
        if not found and (error := status_of(phase.labels_id).error):
            reason = f"It could not be made: {error}"
        yield {"data-is-missing.txt": f"The pack lacks the data at a glance. {reason}\n"}
        return
    _add_withheld_groups(phase, track, found.facts)
    header, counts = found.counts(with_rare_values=False)
    note = found.counts_note(with_rare_values=False)
    caption = f"{track.title}: the data by split. {note}".strip()
    yield Table(caption, header, [[*row] for row in counts], all_numeric=True).files("data")
    facts = found.facts
    yield from _distributions(track, facts)
    if matrix := facts.correlations:
        rows = [[name, *row] for name, row in zip(matrix.names, matrix.rows, strict=True)]
        yield {"data-correlations.csv": spreadsheet_csv([["Label", *matrix.names], *rows])}
    if facts.map:
        yield figures.files(_map(track, facts.map), "data-map")


def _add_withheld_groups(phase: Phase, track: Track, facts: Facts) -> None:
    """A paper gives the number of test speakers, which participants cannot count."""
    scored = phase.labels.specs[track.slug].splits
    for split in facts.splits:
        stored = scored.get(split.name)
        # The scorer counts the groups of labelled items only.
        if stored and stored.resampled == facts.group and stored.labelled == split.items:
            split.groups = stored.groups


def _distributions(track: Track, facts: Facts) -> Iterator[Files]:
    rows: list[list[Cell]] = [
        [number.name, one.split, one.count, one.mean, one.deviation, one.low, one.high]
        for number in facts.numbers
        for one in number.spreads
    ]
    if rows:
        header = ["Target", "Split", facts.row.capitalize(), "Mean", "SD", "Lowest", "Highest"]
        table = Table(f"{track.title}: the labels.", header, rows, naming_columns=2)
        yield table.files("data-labels", _MOST_ROWS)
    for number, choice in enumerate(facts.choices, 1):
        header = [choice.title, *map(str.capitalize, choice.tallies[0].counts)]
        rows = [[tally.name, *tally.counts.values()] for tally in choice.tallies]
        table = Table(f"{track.title}: {facts.row} by {choice.title}.", header, rows)
        yield table.files(f"data-classes-{number}", _MOST_ROWS)


def _map(track: Track, drawn: LabelMap) -> Figure:
    names = labels(drawn.legend)
    columns = 1 + (len(names) - 1) // _LEGEND_ROWS
    figure = Figure(figsize=(4.6 + columns * (inches(names) + 0.6), 4.9), layout="constrained")
    axes = figure.subplots()
    axes.set(xticks=[], yticks=[], box_aspect=1)
    points = np.array([drawn.x, drawn.y], dtype=float)
    for values, side, axis in zip(points, (axes.xaxis, axes.yaxis), drawn.axes, strict=False):
        values[:] = axis.low + values / SIDE_LENGTH * (axis.high - axis.low)
        side.set_major_locator(AutoLocator())
        side.set_label_text(label(axis.name))
    area = 7 if len(drawn.x) > 300 else 18
    handles = []
    for place in range(len(names)):
        x, y = points[:, np.equal(drawn.groups, place)]
        colour, marker = colormaps["tab10"](place % 10), _MARKERS[place // 10]
        # Smaller groups lie on top.
        depth = 1 + 1 / len(x)
        dots = axes.scatter(x, y, area, [colour], marker=marker, linewidths=0, zorder=depth)
        handles.append(dots)
    if len(names) > 1:
        figure.legend(
            handles,
            names,
            loc="outside right center",
            ncols=columns,
            fontsize=SIZE,
            markerscale=1.5,
            frameon=False,
        )
    count = f"{len(drawn.x):,} of {drawn.out_of:,} labelled training items."
    lines = [label(track.title, 60), *textwrap.wrap(f"{count} {drawn.method}", 70)]
    axes.set_title("\n".join(lines), fontsize=SIZE)
    return figure

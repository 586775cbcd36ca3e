"""The paper's figures, each as PDF and PNG."""

import io
from collections.abc import Sequence
from typing import cast

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from affectboard_scoring import Report
from affectboard_scoring.contract.arrays import Floats, Ints
from affectboard_scoring.contract.report import Curves, Line, Matrix
from affectboard_scoring.contract.spec import MetricSpec

from ...leaderboards.entries import Entry
from .labels import inches, label, labels

_INK, _MUTED = "#1f5fa8", "#6b6b6b"
_DPI = 200
rcParams["pdf.fonttype"] = 42  # publishers reject the default, Type 3


def files(figure: Figure, stem: str, scored_on: str = "") -> dict[str, bytes]:
    """`scored_on` names the items behind the figure's scores, and stands below it."""
    if scored_on:
        figure.supxlabel(label(scored_on, 100), fontsize=8, color=_MUTED)
    frame = _laid_out(figure)
    pdf, png = io.BytesIO(), io.BytesIO()
    figure.savefig(pdf, format="pdf", dpi=_DPI, bbox_inches=frame)
    figure.savefig(png, format="png", dpi=_DPI, bbox_inches=frame, pil_kwargs={"compress_level": 1})
    return {f"{stem}.pdf": pdf.getvalue(), f"{stem}.png": png.getvalue()}


def _laid_out(figure: Figure) -> Bbox:
    """The frame around all that it shows. Left alone, each saving would work this out again."""
    figure.set_dpi(_DPI)
    canvas = FigureCanvasAgg(figure)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)
    return figure.get_tightbbox(canvas.get_renderer()).padded(0.1)  # type: ignore[no-untyped-call]


def ranking(entries: Sequence[Entry], metric: str) -> Figure:
    names = labels([entry.name for entry in entries])
    size = max(6.5, 4 + inches(names)), 1.1 + 0.24 * len(entries)
    figure = Figure(figsize=size, layout="constrained")
    axes = figure.subplots()
    for index, entry in enumerate(entries):
        colour = _INK if entry.rank else _MUTED
        if entry.interval:
            axes.plot(entry.interval, [index, index], color=colour, linewidth=1.5)
        axes.plot(entry.score or 0, index, "o" if entry.rank else "s", color=colour, markersize=4)
        if entry.official:
            axes.axvline(entry.score or 0, color=_MUTED, linestyle="--", linewidth=0.8)
    axes.set_yticks(range(len(entries)), names, fontsize=8)
    axes.set(
        xlabel=f"{label(metric)} with 95% interval (squares are baselines)",
        ylim=(len(entries) - 0.4, -0.6),
    )
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def significance(entries: Sequence[Entry], p_values: Floats) -> Figure:
    names = labels([entry.name for entry in entries])
    side = 1.6 + inches(names) + 0.22 * len(entries)
    figure = Figure(figsize=(side, side + 0.4), layout="constrained")
    axes = figure.subplots()
    axes.pcolormesh(
        np.triu(p_values < 0.05),
        cmap="Blues",
        vmin=-0.1,
        vmax=1.3,
        edgecolors="white",
        linewidth=0.5,
    )
    middles = np.arange(len(entries)) + 0.5
    axes.set_xticks(middles, names, rotation=90, fontsize=8)
    axes.set_yticks(middles, names, fontsize=8)
    axes.invert_yaxis()
    axes.set_aspect("equal")
    figure.suptitle("Dark: the row beats the column (p < 0.05)", fontsize=9)
    return figure


def fusion(results: Sequence[Report], metric: str) -> Figure:
    figure = Figure(figsize=(4.5, 2.8), layout="constrained")
    axes = figure.subplots()
    counts = range(1, len(results) + 1)
    low, high = np.array([result.interval or (np.nan, np.nan) for result in results]).T
    axes.fill_between(counts, low, high, color=_INK, alpha=0.15, linewidth=0)
    axes.plot(counts, np.array([result.score for result in results], dtype=float), "o-", color=_INK)
    axes.set(
        xlabel="Best entries fused", ylabel=f"{label(metric)}\nwith 95% interval", xticks=counts
    )
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def curves(drawn: Curves, lines: Sequence[Line], subtitle: str) -> Figure:
    names = labels([line.name for line in lines])
    figure = Figure(figsize=(max(6.5, 4.2 + inches(names)), 3.8), layout="constrained")
    axes = figure.subplots()
    handles = []
    for index, line in enumerate(lines):
        handles += axes.plot(line.x, line.y, "-" if index < 10 else "--", linewidth=1.2)
    figure.legend(handles, names, loc="outside right upper", fontsize=8, frameon=False)
    axes.set(xlabel=label(drawn.x_title), ylabel=label(drawn.y_title), aspect="equal")
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    axes.set_title(f"{label(drawn.title)}\n{label(subtitle)}", fontsize=9)
    return figure


def by_target(entries: Sequence[Entry], metric: MetricSpec) -> Figure:
    targets = list(entries[0].targets)
    values = np.array([list(entry.targets.values()) for entry in entries], dtype=float)
    [axes] = _grids([entry.name for entry in entries], targets)
    _shade(axes, metric.sign * values, [[_short(value) for value in row] for row in values])
    axes.set_title(f"{label(metric.title)}; darker is better", fontsize=9)
    return cast(Figure, axes.figure)


def confusion(matrix: Matrix, entry: str) -> Figure:
    counts = _counts(matrix)
    [axes] = _grids(matrix.names, matrix.names)
    _shade(axes, _shares(counts), counts.astype(str).tolist())
    axes.set(xlabel="Predicted", ylabel="Label")
    axes.set_title(f"{label(matrix.title)}\n{label(entry)}", fontsize=9)
    return cast(Figure, axes.figure)


def normalized_confusions(matrices: Sequence[Matrix], entries: Sequence[str]) -> Figure:
    """Side by side, on one scale. Each row adds up to 1."""
    classes = matrices[0].names
    panels = _grids(classes, classes, len(matrices))
    for axes, matrix, entry in zip(panels, matrices, labels(entries), strict=True):
        shares = _shares(_counts(matrix))
        _shade(axes, shares, [[_short(value) for value in row] for row in shares])
        axes.images[0].set_clim(0, 1)
        axes.set_title(entry, fontsize=9)
        axes.set(xlabel="Predicted")
    panels[0].set(ylabel="Label")
    figure = cast(Figure, panels[0].figure)
    figure.suptitle(f"{label(matrices[0].title)}, as shares of each row", fontsize=9)
    return figure


def _counts(matrix: Matrix) -> Ints:
    return np.array([list(row.values()) for row in matrix.as_dict(with_zeros=True).values()])


def _shares(counts: Ints) -> Floats:
    return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)


def _grids(rows: Sequence[str], columns: Sequence[str], count: int = 1) -> list[Axes]:
    down, across = labels(rows), labels(columns)
    slant = 0.7 * inches(across)
    width = 0.8 + max(inches(down), slant) + count * max(0.42 * len(columns), 2.4)
    figure = Figure(figsize=(width, 1.6 + slant + 0.26 * len(rows)), layout="constrained")
    panels = list(figure.subplots(1, count, sharey=True, squeeze=False)[0])
    for axes in panels:
        axes.set_xticks(range(len(across)), across, rotation=45, ha="right", fontsize=8)
    panels[0].set_yticks(range(len(down)), down, fontsize=8)
    return panels


def _shade(axes: Axes, darkness: Floats, texts: list[list[str]]) -> None:
    # Half transparent, so that black text can be read on every cell.
    axes.imshow(darkness, cmap="Blues", alpha=0.55, aspect="auto")
    for row, column in np.ndindex(darkness.shape):
        text = texts[row][column]
        axes.text(column, row, text, ha="center", va="center", fontsize=7, in_layout=False)


def _short(value: float) -> str:
    return "" if np.isnan(value) else f"{value:.2f}"

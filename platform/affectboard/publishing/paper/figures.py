"""The paper's figures, each as PDF and PNG."""

import io
from collections.abc import Sequence
from typing import cast

import numpy as np
from anyascii import anyascii
from matplotlib import font_manager, rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from affectboard_scoring import Report
from affectboard_scoring.contract.arrays import Floats
from affectboard_scoring.contract.report import Curves, Line, Matrix
from affectboard_scoring.contract.spec import MetricSpec

from ...leaderboards.entries import Entry

_INK, _MUTED = "#1f5fa8", "#6b6b6b"
rcParams["pdf.fonttype"] = 42  # publishers reject the default, Type 3
_GLYPHS = frozenset(font_manager.get_font(font_manager.findfont("DejaVu Sans")).get_charmap())


def _label(name: str) -> str:
    drawable = "".join(
        character if ord(character) in _GLYPHS else anyascii(character) for character in name
    )
    return (drawable if len(drawable) <= 36 else drawable[:35] + "…").replace("$", r"\$")


def files(figure: Figure, stem: str) -> dict[str, bytes]:
    saved = {}
    for kind in ("pdf", "png"):
        stream = io.BytesIO()
        figure.savefig(stream, format=kind, dpi=200)
        saved[f"{stem}.{kind}"] = stream.getvalue()
    return saved


def ranking(entries: Sequence[Entry], metric: str) -> Figure:
    figure = Figure(figsize=(6.5, 0.9 + 0.24 * len(entries)), layout="constrained")
    axes = figure.subplots()
    for index, entry in enumerate(entries):
        colour = _INK if entry.rank else _MUTED
        if entry.interval:
            axes.plot(entry.interval, [index, index], color=colour, linewidth=1.5)
        axes.plot(entry.score or 0, index, "o" if entry.rank else "s", color=colour, markersize=4)
        if entry.official:
            axes.axvline(entry.score or 0, color=_MUTED, linestyle="--", linewidth=0.8)
    axes.set_yticks(range(len(entries)), [_label(entry.name) for entry in entries], fontsize=8)
    axes.set(
        xlabel=f"{_label(metric)} with 95% interval (squares are baselines)",
        ylim=(len(entries) - 0.4, -0.6),
    )
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def significance(entries: Sequence[Entry], p_values: Floats) -> Figure:
    side = 2.6 + 0.22 * len(entries)
    figure = Figure(figsize=(side, side), layout="constrained")
    axes = figure.subplots()
    axes.pcolormesh(
        np.triu(p_values < 0.05),
        cmap="Blues",
        vmin=-0.1,
        vmax=1.3,
        edgecolors="white",
        linewidth=0.5,
    )
    names = [_label(entry.name) for entry in entries]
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
        xlabel="Best entries fused", ylabel=f"{_label(metric)}\nwith 95% interval", xticks=counts
    )
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def curves(drawn: Curves, lines: Sequence[Line], subtitle: str) -> Figure:
    figure = Figure(figsize=(6.5, 3.6), layout="constrained")
    axes = figure.subplots()
    handles = []
    for index, line in enumerate(lines):
        handles += axes.plot(line.x, line.y, "-" if index < 10 else "--", linewidth=1.2)
    names = [_label(line.name) for line in lines]
    figure.legend(handles, names, loc="outside right upper", fontsize=8, frameon=False)
    axes.set(xlabel=_label(drawn.x_title), ylabel=_label(drawn.y_title), aspect="equal")
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    axes.set_title(f"{_label(drawn.title)}\n{_label(subtitle)}", fontsize=9)
    return figure


def by_target(entries: Sequence[Entry], metric: MetricSpec) -> Figure:
    targets = list(entries[0].targets)
    values = np.array([list(entry.targets.values()) for entry in entries], dtype=float)
    axes = _grid([entry.name for entry in entries], targets)
    _shade(axes, metric.sign * values, [[_short(value) for value in row] for row in values])
    axes.set_title(f"{_label(metric.title)}; darker is better", fontsize=9)
    return cast(Figure, axes.figure)


def confusion(matrix: Matrix, entry: str) -> Figure:
    counts = np.array([list(row.values()) for row in matrix.as_dict(with_zeros=True).values()])
    axes = _grid(matrix.names, matrix.names)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    _shade(axes, shares, counts.astype(str).tolist())
    axes.set(xlabel="Predicted", ylabel="Label")
    axes.set_title(f"{_label(matrix.title)}\n{_label(entry)}", fontsize=9)
    return cast(Figure, axes.figure)


def _grid(rows: Sequence[str], columns: Sequence[str]) -> Axes:
    size = 3.5 + 0.42 * len(columns), 2 + 0.26 * len(rows)
    axes = Figure(figsize=size, layout="constrained").subplots()
    names = [_label(name) for name in columns]
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right", fontsize=8)
    axes.set_yticks(range(len(rows)), [_label(name) for name in rows], fontsize=8)
    return axes


def _shade(axes: Axes, darkness: Floats, texts: list[list[str]]) -> None:
    # Half transparent, so that black text can be read on every cell.
    axes.imshow(darkness, cmap="Blues", alpha=0.55, aspect="auto")
    for row, column in np.ndindex(darkness.shape):
        text = texts[row][column]
        axes.text(column, row, text, ha="center", va="center", fontsize=7, in_layout=False)


def _short(value: float) -> str:
    return "" if np.isnan(value) else f"{value:.2f}"

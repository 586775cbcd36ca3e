"""The paper's figures, each as PDF and PNG."""

import io
from collections.abc import Sequence

import numpy as np
from anyascii import anyascii
from matplotlib import font_manager, rcParams
from matplotlib.figure import Figure

from affectboard_scoring import Report
from affectboard_scoring.contract.arrays import Floats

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
        xlabel=f"{metric} with 95% interval (squares are baselines)",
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
    axes.set(xlabel="Best entries fused", ylabel=f"{metric} with 95% interval", xticks=counts)
    axes.spines[["top", "right"]].set_visible(False)
    return figure

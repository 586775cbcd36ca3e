"""An explanation as CSV files and figures."""

import json
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps, font_manager, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from affectboard_scoring import Problem, Refusal
from affectboard_scoring.contract.problems import listed
from affectboard_scoring.tables.writing import csv_text

from .workspace import Workspace

Json = dict[str, Any]
_DRAWN_BY_DEFAULT = 3
_WORDS_DRAWN = 6
_DIMENSIONS_DRAWN = 12
_INCHES_PER_SECOND = 0.3
# For the scripts that matplotlib's own font lacks, on Linux, macOS and Windows.
_OTHER_FONTS = (
    "Noto Sans CJK JP",
    "Noto Sans Thai",
    "Noto Sans Devanagari",
    "Noto Sans Ethiopic",
    "Arial Unicode MS",
    "Microsoft YaHei",
    "Leelawadee UI",
)


@contextmanager
def _any_script() -> Iterator[None]:
    """A letter that no font has is drawn as a box, without a warning for each."""
    installed = set(font_manager.get_font_names())
    fonts = ["DejaVu Sans", *(font for font in _OTHER_FONTS if font in installed)]
    with rc_context({"font.family": fonts}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


@_any_script()
def write_figures(
    explanation: Path,
    out: Path,
    drawn: Sequence[str],
    start: float,
    seconds: float,
    workspace: Workspace,
) -> None:
    """Tables for all recordings, and for those in `drawn` a figure of `seconds` from `start`."""
    summary = json.loads((explanation / "explanation.json").read_text())
    names = summary.get("recordings", [])
    if unknown := [name for name in drawn if name not in names]:
        cause = f"There is no validation recording {listed(unknown)}"
        fix = f"There are {listed(names, 10)}." if names else "Leave it out for a track of texts."
        raise Refusal(Problem("unknown_id", cause, fix))
    out.mkdir(parents=True, exist_ok=True)
    leading = [
        [dimension, direction, *word.values()]
        for dimension, lists in summary["dimensions"].items()
        for direction, words in lists.items()
        for word in words
    ]
    _write(
        out / "words.csv",
        ["dimension", "direction", "word", "relevance", "agreement", "count"],
        leading,
    )
    _words_figure(summary["dimensions"]).savefig(out / "words.png")
    if "texts" in summary:
        _write_texts(explanation, list(summary["dimensions"]), out)
    for place, name in enumerate(names):
        workspace.report("Writing tables and figures", place, len(names))
        recording = json.loads((explanation / "explanation" / f"{place}.json").read_text())
        stem = Path(name).name
        _write_recording(recording, out, stem)
        if name in (drawn or names[:_DRAWN_BY_DEFAULT]):
            _recording_figure(recording, start, seconds).savefig(out / f"{stem}.png")


def _write(path: Path, header: list[str], rows: Sequence[Sequence[object]]) -> None:
    path.write_text(csv_text(header, zip(*rows, strict=True)), encoding="utf-8")


def _write_texts(explanation: Path, dimensions: list[str], out: Path) -> None:
    rows = []
    for place, dimension in enumerate(dimensions):
        samples = json.loads((explanation / "explanation" / f"{place}.json").read_text())
        texts = {text["id"]: text for sample in samples.values() for text in sample}
        rows += [
            [dimension, name, text["label"], text["prediction"], word["word"], word["relevance"]]
            for name, text in texts.items()
            for word in text["words"]
        ]
    _write(out / "texts.csv", ["dimension", "id", "label", "prediction", "word", "relevance"], rows)


def _times(recording: Json) -> list[float]:
    frames = len(next(iter(recording["dimensions"].values()))["label"])
    return [round(recording["start"] + frame * recording["step"], 6) for frame in range(frames)]


def _write_recording(recording: Json, out: Path, stem: str) -> None:
    dimensions, times = recording["dimensions"], _times(recording)
    words = [
        [word["time"], word["turn"], word["text"], word["word"], *word["relevance"].values()]
        for word in recording["words"]
    ]
    _write(out / f"{stem}-transcript.csv", ["time", "turn", "text", "word", *dimensions], words)
    traces = {
        f"{name} {part}": dimensions[name][part]
        for name in dimensions
        for part in ("label", "prediction")
    }
    _write(
        out / f"{stem}-frames.csv",
        ["time", *traces],
        list(zip(times, *traces.values(), strict=True)),
    )
    shares = [
        (times[frame], name, word, value)
        for name, dimension in dimensions.items()
        for word, runs in dimension["relevance"].items()
        for run in runs
        for frame, value in enumerate(run["values"], run["first"])
    ]
    _write(
        out / f"{stem}-relevance.csv", ["time", "dimension", "word", "relevance"], sorted(shares)
    )


def _words_figure(dimensions: Json) -> Figure:
    shown = list(dimensions.items())[:_DIMENSIONS_DRAWN]
    figure = Figure((4 * len(shown), 6), layout="constrained")
    panels = figure.subplots(1, len(shown), squeeze=False)[0]
    for axes, (name, lists) in zip(panels, shown, strict=True):
        words = lists["down"][:10] + lists["up"][:10][::-1]
        labels = [f"{word['word']} ({word['agreement']:.0%})" for word in words]
        values = [word["relevance"] for word in words]
        axes.barh(
            labels, values, color=["tab:red" if value > 0 else "tab:blue" for value in values]
        )
        axes.set(title=name, xlabel="mean relevance (and seeds that agree)")
    return figure


def _recording_figure(recording: Json, start: float, seconds: float) -> Figure:
    """After Figure 4 of Pandit et al. 2019."""
    dimensions, times = recording["dimensions"], np.array(_times(recording))
    shown = (times >= start) & (times <= start + seconds)
    if not shown.any():
        cause = f"{recording['name']} runs from {times[0]:g} to {times[-1]:g} s"
        raise Refusal(Problem("bad_option", cause, "Choose a --start within it."))
    figure = Figure(
        (min(4 + _INCHES_PER_SECOND * seconds, 100), 4.5 * len(dimensions)), layout="constrained"
    )
    panels = figure.subplots(
        3 * len(dimensions), sharex=True, height_ratios=[2, 2, 1] * len(dimensions)
    )
    for row, (name, dimension) in zip(panels.reshape(-1, 3), dimensions.items(), strict=True):
        traces, shares, transcript = row
        for part, colour in (("label", "grey"), ("prediction", "black")):
            traces.plot(
                times[shown], np.array(dimension[part], float)[shown], color=colour, label=part
            )
        traces.set(title=f"{recording['name']}: {name}", xlim=(start, start + seconds))
        by_word = {
            word: _spread(runs, len(times))[shown] for word, runs in dimension["relevance"].items()
        }
        for word in sorted(by_word, key=lambda word: -np.abs(by_word[word]).sum())[:_WORDS_DRAWN]:
            shares.plot(times[shown], by_word[word], label=word)
        shares.set(ylabel="relevance")
        for axes in (traces, shares) if by_word else (traces,):
            axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize="small")
        _draw_words(
            transcript,
            [word for word in recording["words"] if start <= word["time"] <= start + seconds],
            name,
        )
    panels[-1].set(xlabel="seconds; red words push up, blue words push down")
    return figure


def _spread(runs: list[Json], frames: int) -> Any:
    values = np.zeros(frames)
    for run in runs:
        values[run["first"] : run["first"] + len(run["values"])] = run["values"]
    return values


def _draw_words(axes: Axes, words: list[Json], dimension: str) -> None:
    largest = max((abs(word["relevance"][dimension]) for word in words), default=0) or 1
    style: Json = {
        "rotation": 90,
        "ha": "center",
        "va": "center",
        "size": 7,
        "parse_math": False,
        "in_layout": False,
    }
    for word in words:
        colour = colormaps["bwr"](0.5 + 0.3 * word["relevance"][dimension] / largest)
        axes.text(
            word["time"], 0.5, word["text"], bbox={"color": colour, "pad": 0}, clip_on=True, **style
        )
    axes.set(yticks=[])

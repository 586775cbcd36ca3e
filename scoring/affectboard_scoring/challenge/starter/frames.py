"""Guess the tracks of a folder with a file for each recording and a row for each frame."""

from itertools import pairwise
from statistics import median

from ...layouts.clock import FRAMES, MILLISECONDS, ROWS, SECONDS, Clock
from ...tables.names import fold
from .guesses import Guess, Guesses, TrackGuess
from .samples import Cells, Sample, as_number, bare, stacked, stem_of
from .targets import tracks_of

NO_HEADER = "The files have no header. Give these columns their real names, in this order."
_FRAME_NAMES = set(map(fold, Clock(FRAMES, 1).column_names))
_TIME_NAMES = {
    fold(name) for unit in (SECONDS, MILLISECONDS) for name in Clock(unit, 1).column_names
}
_SHORTEST_IN_MILLISECONDS = 10  # nobody rates a recording once in ten seconds or more


def is_clock(column: Cells) -> bool:
    """Whether its name is one that the reader takes for a time or a frame's number."""
    return fold(column.name) in _TIME_NAMES | _FRAME_NAMES


def frame_tracks(files: dict[str, Sample]) -> list[TrackGuess]:
    """From a few files of one folder, by their paths."""
    path, first = next(iter(files.items()))
    naming = [one.name for one in first.columns if one.names == {bare(stem_of(path))}]
    naming = naming[:1] if len(first.columns) > 2 else []
    time = next(filter(is_clock, first.columns), None)
    if first.headerless and naming:
        time = first.columns[1]
    others = [*naming, time.name if time else ""]
    columns = [one for one in stacked(list(files.values())).columns if one.name not in others]
    tracks = tracks_with_clock(columns, time, first.class_names)
    for track in tracks if first.headerless else []:
        track.keys["targets"] = Guess(track.keys["targets"].value, NO_HEADER)
    return tracks


def tracks_with_clock(
    columns: list[Cells], time: Cells | None, class_names: list[str]
) -> list[TrackGuess]:
    """Without a column of times, each row is the next frame."""
    labels = [one for one in columns if len(one.values) > 1 and not one.is_called("id name")]
    tracks = tracks_of(labels, class_names)
    for track in tracks:
        track.keys |= _clock_keys(time)
    return tracks


def _clock_keys(time: Cells | None) -> Guesses:
    if time is None:
        return {"time": Guess(ROWS, "The rows have no times, so each is taken for one frame.")}
    if fold(time.name) in _FRAME_NAMES:
        return {"time": Guess(FRAMES, f"The column {time.name} numbers the frames.")}
    times = [as_number(cell or "") or 0 for cell in time.all[:200].to_pylist()]
    steps = [later - earlier for earlier, later in pairwise(times) if later > earlier] or [1]
    usual = [step for step in steps if step < 1.5 * median(steps)]
    step = sum(usual) / len(usual)  # rounded times make single steps uneven
    unit = MILLISECONDS if step >= _SHORTEST_IN_MILLISECONDS else SECONDS
    return {
        "time": Guess(unit, f"The times rise by {step:g} from row to row."),
        "step": Guess(round(step / 1000 if unit == MILLISECONDS else step, 6), "In seconds."),
    }

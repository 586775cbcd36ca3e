"""How the rows of a recording say when they are."""

import numpy as np
from msgspec import Struct

from ..contract.arrays import Floats

SECONDS, MILLISECONDS, FRAMES, ROWS = "seconds", "milliseconds", "frames", "rows"
_TIME_NAMES = ("timestamp", "time", "frametime", "seconds", "t")
_FRAME_NAMES = ("frame", "frame_id", "frame_number", "frame_index")


class Clock(Struct, frozen=True):
    """Times are kept in seconds, and frames by their numbers. With ROWS, files need neither."""

    unit: str
    first_frame: int  # the number of a file's first row, with ROWS

    @property
    def counts_frames(self) -> bool:
        """Whether times are frame numbers."""
        return self.unit in (FRAMES, ROWS)

    @property
    def column_names(self) -> tuple[str, ...]:
        """The first is the one that we write."""
        if self.counts_frames:
            return _FRAME_NAMES
        return (*_TIME_NAMES[:3], "ms", "t") if self.unit == MILLISECONDS else _TIME_NAMES

    def read(self, cells: Floats) -> Floats:
        """A file's times, in seconds or frames."""
        return cells / 1000 if self.unit == MILLISECONDS else cells

    def written(self, times: Floats) -> list[float]:
        """The reverse of `read`."""
        if self.unit == MILLISECONDS:
            times = np.round(times * 1000, 3)
        whole = self.unit != SECONDS and (times == np.rint(times)).all()
        return (times.astype(np.int64) if whole else times).tolist()

    def said(self, time: float) -> str:
        """A time, for a message."""
        return f"frame {time:.0f}" if self.counts_frames else f"{time:g} s"

    def advice(self, steps: Floats) -> str:
        """How to write the times, for a message."""
        if self.counts_frames:
            return "Number the frames with whole numbers, as the template does."
        every = f"every {steps[0]:g} s" if np.ptp(steps) == 0 else "for each frame"
        return f"Give one row {every}, with times in {self.unit}."

"""The loudness in a few bands of frequency: a rough account of a sound, at almost no cost."""

from collections.abc import Callable, Iterator

import numpy as np

from ..media.decoding import RATE
from ..media.grid import Grid
from ..media.shards import Shard
from .cached import Features, Matrix

_WINDOW = 400  # samples; a grid's step must be a multiple of it
_LOWEST_BINS = np.unique(np.geomspace(2, _WINDOW // 2, 24, endpoint=False).astype(int))


class Bands(Features):
    """The mean and deviation of each band's level within each step of a grid."""

    def __init__(self, grid: Grid) -> None:
        super().__init__(grid, "bands")
        self.grid = grid

    def vectors(self, shard: Shard, tick: Callable[[], None]) -> Iterator[Matrix]:
        recording, points = self.grid.open(shard, tick)
        hop, taper = self.grid.hop, np.hanning(_WINDOW)
        for point in points:
            wave = self.grid.clips.piece(recording, point * hop, (point + 1) * hop)
            power = np.abs(np.fft.rfft(wave.reshape(-1, _WINDOW) * taper)) ** 2
            levels = np.log(np.add.reduceat(power, _LOWEST_BINS, axis=1) + 1e-6)
            yield np.concatenate([levels.mean(0), levels.std(0)], dtype=np.float32)

    def names(self, shape: tuple[int, ...]) -> list[str]:
        lowest = _LOWEST_BINS * RATE // _WINDOW
        return [f"{pool}_from_{hertz}_hz" for pool in ("mean", "std") for hertz in lowest]

"""One array per item, made a shard at a time and cached by content."""

import time
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray

from ..media.shards import Shard, ShardedFiles
from ..model import Model

Matrix: TypeAlias = NDArray[np.floating[Any]]


class Features(ABC):
    stage = "Extracting features"

    def __init__(self, source: ShardedFiles, label: str) -> None:
        """`label` must differ between any two ways of making features."""
        self.source, self.workspace = source, source.workspace
        self.shards = {f"{label}-{shard.name}": shard for shard in source.shards}
        # What each shard that was read took to make, here or elsewhere.
        self.seconds: dict[str, float] = {}

    @abstractmethod
    def vectors(self, shard: Shard, tick: Callable[[], None]) -> Iterator[Matrix]:
        """The array of each of the shard's files, in its order. Call `tick` while you wait."""

    @abstractmethod
    def names(self, shape: tuple[int, ...]) -> list[str]:
        """Of the values in an item's array of this shape, once it is flattened."""

    def missing(self) -> list[str]:
        """The names of the shards that are not cached yet."""
        return [name for name in self.shards if not self.workspace.shared.has(_key(name))]

    def extract(self, names: Sequence[str]) -> None:
        """Make these shards and cache them, unless that has been done meanwhile."""
        done, total = 0, sum(len(self.shards[name].places) for name in names)
        for name in names:
            if not self.workspace.shared.has(_key(name)):
                self._extract(name, done, total)
            done += len(self.shards[name].places)

    def matrix(self) -> Matrix:
        """The arrays of all files, stacked. Missing shards are made first."""
        matrix: Matrix = np.empty((0, 0), np.float32)
        for shard, block in self._blocks():
            if not matrix.size:
                matrix = np.empty((len(self.source.files), *block.shape[1:]), block.dtype)
            matrix[shard.places] = block
        return matrix

    def export(self, ids: Sequence[str], dest: Path) -> None:
        """An .npz of `ids`, `names` and `features`, written without holding more than a shard."""
        names: list[str] = []
        with zipfile.ZipFile(dest, "w") as archive:
            with archive.open("features.npy", "w", force_zip64=True) as member:
                for _, block in self._blocks():
                    if not names:
                        names = self.names(block.shape[1:])
                        header = {
                            "descr": block.dtype.str,
                            "fortran_order": False,
                            "shape": (len(ids), len(names)),
                        }
                        np.lib.format.write_array_header_1_0(member, header)
                    member.write(block.tobytes())
            in_order = [ids[place] for shard in self.shards.values() for place in shard.places]
            for name, texts in (("ids", in_order), ("names", names)):
                with archive.open(f"{name}.npy", "w") as member:
                    np.save(member, np.array(texts))

    def _blocks(self) -> Iterator[tuple[Shard, Matrix]]:
        self.extract(self.missing())
        for done, (name, shard) in enumerate(self.shards.items()):
            self.workspace.report("Loading features", done, len(self.shards))
            stored = Model.from_bytes(self.workspace.shared.get(_key(name)))
            stored = stored or self._extract(name, 0, len(shard.places))
            self.seconds[name] = stored.details.get("seconds", 0)
            yield shard, stored.tensors["features"].numpy()

    def _extract(self, name: str, done: int, total: int) -> Model:
        rows, start = list[Matrix](), time.perf_counter()

        def tick() -> None:
            self.workspace.report(self.stage, done + len(rows), total)

        for row in self.vectors(self.shards[name], tick):
            rows.append(row)
            tick()
        stored = Model(
            {"features": torch.from_numpy(np.stack(rows))}, {"seconds": time.perf_counter() - start}
        )
        self.workspace.shared.put(_key(name), stored.to_bytes())
        return stored


def _key(name: str) -> str:
    return f"features/{name}.safetensors"

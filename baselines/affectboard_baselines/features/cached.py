"""One array per item, or per point in time, made a shard at a time and cached by content."""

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
    """A way of making features. A subclass gives the `vectors` of one shard."""

    stage = "Extracting features"

    def __init__(self, source: ShardedFiles, label: str) -> None:
        """`label` must differ between any two ways of making features."""
        self.source, self.workspace, self.label = source, source.workspace, label
        self.shards = {self._name(shard): shard for shard in source.shards}
        # What each shard that was read took to make, here or elsewhere.
        self.seconds: dict[str, float] = {}

    @abstractmethod
    def vectors(self, shard: Shard, tick: Callable[[], None]) -> Iterator[Matrix]:
        """The array of each of the shard's places, in its order. Call `tick` while you wait."""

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
        for shard, block in self.blocks():
            if not matrix.size:
                count = sum(len(shard.places) for shard in self.source.shards)
                matrix = np.empty((count, *block.shape[1:]), block.dtype)
            matrix[shard.places] = block
        return matrix

    def export(self, ids: Sequence[str], dest: Path, **more: NDArray[Any]) -> None:
        """An .npz of `ids`, `names` and `features`, written without holding more than a shard.

        `more` are further arrays with a value for each row.
        """
        names: list[str] = []
        with zipfile.ZipFile(dest, "w") as archive:
            with archive.open("features.npy", "w", force_zip64=True) as member:
                for _, block in self.blocks():
                    if not names:
                        names = self.names(block.shape[1:])
                        header = {
                            "descr": block.dtype.str,
                            "fortran_order": False,
                            "shape": (len(ids), len(names)),
                        }
                        np.lib.format.write_array_header_1_0(member, header)
                    member.write(block.tobytes())
            order = np.concatenate([shard.places for shard in self.source.shards])
            by_row = {name: np.array(cells)[order] for name, cells in ({"ids": ids} | more).items()}
            for name, array in (by_row | {"names": np.array(names)}).items():
                with archive.open(f"{name}.npy", "w") as member:
                    np.save(member, array)

    def blocks(self, shards: Sequence[Shard] | None = None) -> Iterator[tuple[Shard, Matrix]]:
        """The arrays of these shards, or of all, one shard at a time."""
        shards = self.source.shards if shards is None else shards
        self.extract(self.missing())
        for done, shard in enumerate(shards):
            self.workspace.report("Loading features", done, len(shards))
            name = self._name(shard)
            stored = Model.from_bytes(self.workspace.shared.get(_key(name)))
            stored = stored or self._extract(name, 0, len(shard.places))
            self.seconds[name] = stored.details.get("seconds", 0)
            yield shard, stored.tensors["features"].numpy()

    def _name(self, shard: Shard) -> str:
        return f"{self.label}-{shard.name}"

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

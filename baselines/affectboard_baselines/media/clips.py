"""A corpus's audio, decoded once to disk and read back a clip or a piece at a time."""

import json
from collections.abc import Callable, Collection, Sequence
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from affectboard_scoring.contract.arrays import Ints, Mask
from affectboard_scoring.contract.problems import EXAMPLES, Problem

from ..digests import digest
from ..workspace import Workspace
from .decoding import DECODER, FULL_SCALE, REMEDIES, UNUSABLE, Wave, decode_clip
from .shards import Shard, ShardedFiles

_DECODING = "Decoding audio"


class Clips(ShardedFiles):
    """Each item's sound, by the item's place."""

    def __init__(self, files: Sequence[Path | None], workspace: Workspace) -> None:
        super().__init__(files, workspace)
        self._extents: dict[int, tuple[Path, int, int]] = {}

    def __getitem__(self, place: int) -> Wave:
        """Its shard must have been opened."""
        return self.piece(place, 0, self.length(place))

    def piece(self, place: int, start: int, stop: int) -> Wave:
        """Samples of a clip whose shard is open, with silence beyond its ends."""
        path, offset, length = self._extents[place]
        wave, first, last = np.zeros(stop - start, np.float32), max(start, 0), min(stop, length)
        if first < last:
            samples = np.fromfile(path, np.int16, last - first, offset=2 * (offset + first))
            wave[first - start : last - start] = samples / np.float32(FULL_SCALE)
        return wave

    def length(self, place: int) -> int:
        """In samples. Its shard must have been opened."""
        return self._extents[place][2]

    def open_all(self) -> None:
        """Open every shard."""
        for done, shard in enumerate(self.shards):
            self.open(shard, self._ticker(done))

    def open_clip(self, place: int, tick: Callable[[], None]) -> None:
        """Open its shard, unless that is open."""
        if place not in self._extents:
            self.open(next(shard for shard in self.shards if place in shard.places), tick)

    def open(self, shard: Shard, tick: Callable[[], None]) -> None:
        """Decode the shard, unless this machine has done so before."""
        local = self.workspace.local
        samples = f"audio/{shard.name}.pcm"
        index = f"audio/{shard.name}.json"
        if not (local.has(samples) and local.has(index)):
            lengths, faults = [], []
            with local.writing(samples) as file:
                files = [self.files[place] for place in shard.places]
                decode = partial(decode_clip, scratch=local.folder)
                for clip in self.workspace.map(decode, files):
                    written = sum(file.write(block.tobytes()) for block in clip.blocks)
                    lengths.append(written // 2)
                    faults.append(clip.fault)
                    tick()
            local.put(index, json.dumps({"lengths": lengths, "faults": faults}).encode())
        start, path = 0, local.folder / samples
        lengths = json.loads(local.get(index) or b"")["lengths"]
        for place, length in zip(shard.places, lengths, strict=True):
            self._extents[place] = path, start, length
            start += length

    @cached_property
    def faults(self) -> dict[int, str]:
        """By place."""
        return {place: fault for place, (_, fault) in enumerate(self._found) if fault}

    @cached_property
    def lengths(self) -> Ints:
        """Of all clips, in samples."""
        return np.array([length for length, _ in self._found])

    @cached_property
    def _found(self) -> list[tuple[int, str | None]]:
        """Lengths and faults are shared, so a machine that has all features need decode nothing."""
        found: dict[int, tuple[int, str | None]] = {}
        for done, shard in enumerate(self.shards):
            tick, key = self._ticker(done), f"faults/{shard.name}.json"
            tick()
            if not (known := self.workspace.shared.get(key)):
                self.open(shard, tick)
                known = self.workspace.local.get(f"audio/{shard.name}.json") or b""
                self.workspace.shared.put(key, known)
            index = json.loads(known)
            of_clips = zip(index["lengths"], index["faults"], strict=True)
            found.update(zip(shard.places, of_clips, strict=True))
        return [found[place] for place in range(len(self.files))]

    def audible(self) -> Mask:
        """Which clips can be used for training."""
        return np.array(
            [self.faults.get(place) not in UNUSABLE for place in range(len(self.files))]
        )

    def report(self, ids: Sequence[str], besides: Collection[str] = ()) -> list[str]:
        """A line for each clip with a fault `besides` these, with what is done about it."""
        names = [file.name if file else name for file, name in zip(self.files, ids, strict=True)]
        return [
            f"{names[place]} is {fault}: {REMEDIES[fault]}."
            for place, fault in self.faults.items()
            if fault not in besides
        ]

    def problems(self, names: Sequence[str]) -> list[Problem]:
        """Which clips cannot be used, for when too few others are left."""
        problems = []
        for fault, fix in UNUSABLE.items():
            if faulty := [names[place] for place, found in self.faults.items() if found == fault]:
                cause = f"{len(faulty):,} of the {len(names):,} files"
                cause += f" {'is' if len(faulty) == 1 else 'are'} {fault}"
                problems.append(Problem("no_audio", cause, fix, faulty[:EXAMPLES], len(faulty)))
        return problems

    def _digests(self) -> list[str]:
        """Shards, features and fingerprints are all named after these."""
        return [digest(DECODER, content) for content in super()._digests()]

    def _ticker(self, done: int) -> Callable[[], None]:
        return lambda: self.workspace.report(_DECODING, done, len(self.shards))

"""Divide files into shards by content: a changed file costs one shard, a renamed one nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..digests import digest, file_digests
from ..workspace import Workspace

_FILES_PER_SHARD = 256


@dataclass(frozen=True)
class Shard:
    """Files or points whose features are made and cached together."""

    name: str
    places: Sequence[int]  # of its files among all, or of its points on a grid


class ShardedFiles:
    """Each item's file and digest, and the shards that they fall into."""

    def __init__(self, files: Sequence[Path | None], workspace: Workspace) -> None:
        self.files, self.workspace = files, workspace
        self.digests = self._digests()
        count = 1 << ((len(files) - 1) // _FILES_PER_SHARD).bit_length()
        buckets: dict[int, list[int]] = {}
        for place in sorted(range(len(files)), key=self.digests.__getitem__):
            buckets.setdefault(int(self.digests[place], 16) % count, []).append(place)
        self.shards = [
            Shard(digest([self.digests[place] for place in places]), places)
            for places in buckets.values()
        ]

    def _digests(self) -> list[str]:
        return file_digests(self.files, self.workspace)

"""Keep an encoder's output text by text, so that each is encoded once, whichever track has it."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import TypeAlias

import torch
from safetensors import SafetensorError
from safetensors.torch import load, load_file, save
from torch import Tensor

from ..digests import digest
from ..workspace import FolderStore, Store, Workspace

# Gives, batch by batch, the places of some of the texts and a matrix for each of them.
Encode: TypeAlias = Callable[[list[str]], Iterator[tuple[list[int], Tensor]]]
_BYTES_PER_SHARD = 2**24


class TextCache:
    """It holds shards of matrices, and numbered lists that say which texts each shard has."""

    def __init__(self, name: str, store: Store, workspace: Workspace) -> None:
        self.name, self.store, self.workspace = name, store, workspace
        self._lists = 0  # how many are known to be there

    def matrices(self, texts: Sequence[str], encode: Encode) -> list[Tensor]:
        """One for each text. Those from a folder are mapped, so they need not fit in memory."""
        names = {text: digest(text.encode()) for text in texts}
        found = dict(self._cached(set(names.values())))
        missing = [text for text, name in names.items() if name not in found]
        unsaved: dict[str, Tensor] = {}
        size = done = 0
        for places, batch in encode(missing) if missing else ():
            unsaved |= zip([names[missing[place]] for place in places], batch.cpu(), strict=True)
            size += batch.nbytes
            done += len(places)
            if size >= _BYTES_PER_SHARD or done == len(missing):
                self._save(unsaved)
                found |= self._shard(list(unsaved)) or unsaved
                unsaved, size = {}, 0
            self.workspace.report("Encoding texts", done, len(missing))
        return [found[names[text]] for text in texts]

    def _cached(self, wanted: set[str]) -> Iterator[tuple[str, Tensor]]:
        for number in count():
            if (listing := self.store.get(self._list_key(number))) is None:
                self._lists = number
                return
            if not wanted.isdisjoint(names := listing.decode().split()):
                yield from self._shard(names).items()

    def _shard(self, names: list[str]) -> dict[str, Tensor]:
        """Empty if it is lost or cut short."""
        key, store = self._shard_key(names), self.store
        try:
            if isinstance(store, FolderStore):
                shard = load_file(store.folder / key)
            else:
                shard = load(store.get(key) or b"")
        except (SafetensorError, FileNotFoundError):
            return {}
        return dict(zip(names, shard["rows"].split(shard["lengths"].tolist()), strict=True))

    def _save(self, matrices: dict[str, Tensor]) -> None:
        """If two runs take one number at once, a list is lost and its texts are encoded again."""
        names, lengths = list(matrices), torch.tensor([len(one) for one in matrices.values()])
        shard = {"rows": torch.cat(list(matrices.values())), "lengths": lengths}
        self.store.put(self._shard_key(names), save(shard))
        while self.store.has(self._list_key(self._lists)):
            self._lists += 1
        self.store.put(self._list_key(self._lists), " ".join(names).encode())

    def _list_key(self, number: int) -> str:
        return f"features/{self.name}-{number}.txt"

    def _shard_key(self, names: list[str]) -> str:
        return f"features/{self.name}-{digest(names)}.safetensors"

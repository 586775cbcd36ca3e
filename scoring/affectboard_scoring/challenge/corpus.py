"""A challenge's files: where they lie, and which of them are each item's media."""

from pathlib import Path

from ..contract.problems import ChallengeError, Problem, in_challenge_file
from ..data.definition import DataDefinition
from ..data.items import ItemList, ListedItems
from ..data.own_tables import OwnTables
from ..data.paths import Paths
from ..data.splits import Splits
from ..layouts.layout import Layout
from .definition_file import FILE_NAME, read_definition, read_text
from .feature_tables import FeatureTables
from .media import find_media


class Corpus:
    """It reads each file when it is first needed, and keeps it for all tracks."""

    def __init__(self, folder: Path, data: Path | None = None, trust: bool = False) -> None:
        self.trust = trust  # whether its scorers may run here, with no container
        self.folder = folder.parent if folder.name == FILE_NAME else folder
        self.roots = [self.folder, data] if data else [self.folder]
        self.paths = Paths(self.roots)
        self.definition = read_definition(self.folder)
        self.splits = Splits(self.definition.data)
        self._tables: dict[str, OwnTables] = {}
        self._items: dict[tuple[str, str], ItemList] = {}
        self._media: dict[tuple[ItemList, str, str], list[Path | None]] = {}
        self._features: dict[tuple[ItemList, str], FeatureTables] = {}

    def text(self, path: str | None) -> str:
        """A text file of the folder; empty for None."""
        if path is None:
            return ""
        with in_challenge_file(path):
            return read_text(self.paths.locate(path))

    def has(self, path: str, data: DataDefinition) -> bool:
        """False only for an optional path that is absent."""
        return path not in data.optional or self.paths.exists(path, Splits(data))

    def item_list(self, data: DataDefinition, labels: str, layout: Layout) -> ItemList:
        """Tracks with the same [data] share their tables, and where they can their items."""
        key = (repr(data), data.items or labels)
        if key not in self._items:
            tables = self._tables.setdefault(key[0], OwnTables(self.paths, data))
            details = data.details if data.details and self.has(data.details, data) else None
            if data.items:
                self._items[key] = ListedItems(tables, data.items, details)
            else:
                self._items[key] = layout.items_of(tables, labels, details)
        return self._items[key]

    def feature_tables(self, items: ItemList, path: str) -> FeatureTables | None:
        """None unless the path is one of `data.features`, and leads to tables."""
        tables = self._features.setdefault((items, path), FeatureTables(items, path))
        return tables if path in items.data.features.values() and tables.exist else None

    def media_files(self, items: ItemList, path: str, split: str) -> list[Path | None]:
        """Each item's file in a folder of media. Other files there are ignored."""
        if (items, path, split) not in self._media:
            self._media[items, path, split] = self._match_media(items, path, split)
        return self._media[items, path, split]

    def _match_media(self, items: ItemList, path: str, split: str) -> list[Path | None]:
        if not len(items.of(split).ids):
            return []
        if tables := self.feature_tables(items, path):
            return tables.files(split)
        found = self.paths.by_split(path, items.splits)
        names = found.get(None) or found.get(split, [])
        by_folder = [find_media(items, split, self._folders(name)) for name in names]
        files: list[Path | None] = [None] * len(items.of(split).ids)
        for place, candidates in enumerate(zip(*by_folder, strict=True)):
            there = [file for file in candidates if file]
            if len(there) > 1:
                cause = f"{path} has two files for one item, called {there[0].name}"
                raise ChallengeError(Problem("several_files", cause, "Keep one."))
            files[place] = there[0] if there else None
        return files

    def _folders(self, path: str) -> list[Path]:
        """Under every root, since the test media come in a download of their own."""
        folders = [root / path for root in self.roots if (root / path).exists()]
        if not all(folder.is_dir() for folder in folders):
            raise ChallengeError(Problem("missing_file", f"{path} is not a folder"))
        return folders

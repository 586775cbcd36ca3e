"""The keys of [data], which a track may also give for itself."""

from typing import Annotated

from msgspec import Meta

from ..contract.sections import Section
from ..contract.values import FolderPath, Names, Slug, SomeNames, Text

DEFAULT_ID = "File_ID"
MediaName = Annotated[str, Meta(pattern=r"^[\w-]{1,50}$")]


class DataDefinition(Section, kw_only=True):
    """Where the items are listed, how their tables are written, and which media they have."""

    items: FolderPath | None = None  # by default, each track's labels list its items
    id: SomeNames = []
    group: Text | None = None
    attributes: list[Text] = []
    details: FolderPath | None = None
    audio: FolderPath | None = None
    video: FolderPath | None = None
    transcripts: FolderPath | None = None
    features: dict[MediaName, FolderPath] = {}
    media_name: Text | None = None  # as "dia{Dialogue_ID}_utt{Utterance_ID}"
    optional: list[FolderPath] = []
    public_labels: bool = False
    text: SomeNames = []
    split_column: Text | None = None
    splits: dict[Slug, SomeNames] = {}
    withheld: list[Slug] = []
    header: Names | None = None
    other_names: dict[Text, SomeNames] = {}
    by_position: bool = False

    @property
    def described_by(self) -> list[str]:
        """The columns that describe an item: its group, and its attributes."""
        return list(dict.fromkeys(filter(None, [self.group, *self.attributes])))

    @property
    def media(self) -> dict[str, str]:
        """The folders that hold one file per item."""
        folders = {"audio": self.audio, "video": self.video, "transcripts": self.transcripts}
        folders |= {f"features-{name}": path for name, path in self.features.items()}
        return {name: path for name, path in folders.items() if path}

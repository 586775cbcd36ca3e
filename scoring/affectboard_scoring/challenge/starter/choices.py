"""What an organizer says in place of the guesses, and what there is to choose from."""

from datetime import datetime

from msgspec import Struct

ID, SPLIT, GROUP, LABEL = "id", "split", "group", "label"
TEXT, ATTRIBUTE, UNUSED = "text", "attribute", "unused"


class TrackChoice(Struct):
    """A track without targets is left out."""

    targets: list[str]
    kind: str
    metric: str
    names: dict[str, str] = {}  # for the targets of files without a header


class Choices(Struct, kw_only=True):
    """Whatever is left out here is guessed."""

    title: str = ""
    slug: str = ""
    closes: datetime | None = None
    zone: str = "UTC"  # the one in which `closes` was typed; a definition keeps only its offset
    public_labels: bool = False
    roles: dict[str, dict[str, str]] = {}  # by a table's path, then by column
    splits: dict[str, str] = {}  # by their spellings
    tracks: dict[str, TrackChoice] = {}  # by `FoundTrack.key`


class FoundColumn(Struct):
    """One of a table's columns, with a few of its cells."""

    name: str
    role: str
    examples: list[str]


class FoundTable(Struct):
    """One of the organizer's, or one for each split."""

    path: str
    rows: int
    columns: list[FoundColumn]


class FoundTrack(Struct):
    """Its key changes when other roles make it another track."""

    key: str
    slug: str
    labels: str
    columns: list[str]  # those that can be its targets
    metrics: dict[str, list[tuple[str, str]]]  # by kind: the name and title of each that fits
    chosen: TrackChoice
    unnamed: bool  # its files have no header, so its targets need names


class Findings(Struct):
    """The guesses, as corrected by the choices."""

    tables: list[FoundTable]
    splits: dict[str, str]  # by their spellings
    tracks: list[FoundTrack]
    definition: str  # the text of challenge.toml; empty if there is no track

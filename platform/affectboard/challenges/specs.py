"""What a version of the labels stores about each track."""

from msgspec import Struct

from affectboard_scoring.contract.spec import TrackSpec


class StoredSplit(Struct, kw_only=True):
    items: int  # that a file must hold
    labelled: int | None = None
    groups: int
    resampled: str
    key: str  # its name in storage
    manifest: str  # likewise
    digest: str = ""  # of the labels
    withheld: bool = True  # from participants


class StoredScorer(Struct, kw_only=True):
    """The archive of an organizer's scorer, with the files that come along."""

    stored: str
    size: int
    sha256: str


class StoredTrack(TrackSpec, kw_only=True):
    media: list[str]
    has_texts: bool = False
    splits: dict[str, StoredSplit]
    training_digest: str = ""
    scorer_files: StoredScorer | None = None
    # Release 0.1.0 kept the options and digests in the stored files alone; see `stored.completed`.
    incomplete: bool = False

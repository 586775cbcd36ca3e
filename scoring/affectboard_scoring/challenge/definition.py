"""The keys of challenge.toml. A kind of track adds its own."""

from typing import Annotated, Any, Literal

from msgspec import Meta, field

from ..contract.problems import Refusal, listed
from ..contract.sections import Section, read_section, unknown_key
from ..contract.splits import SPELLINGS, TEST
from ..contract.values import (
    Count,
    FolderPath,
    Instant,
    Names,
    Number,
    Share,
    Slug,
    Text,
    Word,
    lowered,
    require_distinct,
)
from ..kinds import KINDS
from ..kinds.kind import Kind
from ..metrics import METRICS
from ..tables.names import fold

DEFAULT_TEST_CAP = 5
_NOT_GIVEN = -1

Cap = Annotated[Count | None, lambda value: None if lowered(value) == "unlimited" else value]
Split = Annotated[
    Literal["validation", "test"], lambda value: SPELLINGS.get(str(lowered(value)), value)
]


class DataDefinition(Section, kw_only=True):
    """The section [data]."""

    items: FolderPath
    id: Text = "File_ID"
    group: Text | None = None
    attributes: list[Text] = []
    details: FolderPath | None = None
    audio: FolderPath | None = None
    transcripts: FolderPath | None = None
    features: dict[Annotated[str, Meta(pattern=r"^[\w-]{1,50}$")], FolderPath] = {}
    optional: list[FolderPath] = []
    public_labels: bool = False

    @property
    def described_by(self) -> list[str]:
        """The columns that describe an item: its group, and its attributes."""
        return list(dict.fromkeys(filter(None, [self.group, *self.attributes])))

    @property
    def media(self) -> dict[str, str]:
        """The folders that hold one file per item."""
        folders = {"audio": self.audio, "transcripts": self.transcripts}
        folders |= {f"features-{name}": path for name, path in self.features.items()}
        return {name: path for name, path in folders.items() if path}


class PublishedScore(Section, kw_only=True):
    """A figure from a paper."""

    system: Text
    source: Text
    validation: Number | None = None
    test: Number | None = None


class TrackDefinition(Section, kw_only=True):
    """One of [[tracks]]. `options` holds the keys that belong to its kind."""

    other_keys = "options"

    slug: Slug
    title: Text = ""
    kind: Word
    labels: FolderPath
    metrics: list[Word] = []
    targets: Names | None = None
    options: dict[str, Any] = {}
    missing_labels: bool = False
    published: list[PublishedScore] = []

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise ValueError(f"kind {self.kind!r} is none of {listed(KINDS)}")
        kind = KINDS[self.kind]
        self.options = self._read_options(kind).as_table()
        self.metrics = list(dict.fromkeys(_metric_named(name, kind) for name in self.metrics))
        self.metrics = self.metrics or [kind.default_metric]
        self.title = self.title or self.slug

    def _read_options(self, kind: type[Kind[Any]]) -> Section:
        own = kind.Options.__struct_fields__
        others = {
            name for other in KINDS.built_in.values() for name in other.Options.__struct_fields__
        }
        given = {name: value for name, value in self.options.items() if value or name not in others}
        if foreign := sorted(set(given) & others - set(own)):
            raise ValueError(f"a {self.kind} track takes no {listed(foreign)}")
        if unknown := [name for name in given if name not in own]:
            raise Refusal(*(unknown_key(name, own) for name in unknown))
        given |= {name: self.options[name] for name in own if name in self.options}
        return read_section(kind.Options, given)


def _metric_named(name: str, kind: type[Kind[Any]]) -> str:
    """Ours may be written in any case or spacing, or by their titles."""
    spellings = {fold(metric.title): metric.name for metric in METRICS.built_in.values()}
    found = spellings.get(fold(name), name)
    if found not in METRICS or METRICS[found].takes not in kind.offers:
        offered = listed(metric.name for metric in METRICS.usable() if metric.takes in kind.offers)
        raise ValueError(f"metrics: a {kind.name} track offers {offered}, not {name}")
    return found


class PhaseDefinition(Section, kw_only=True):
    """One of [[phases]]."""

    slug: Slug
    title: Text = ""
    split: Split = "test"
    opens: Instant | None = None
    closes: Instant | None = None
    cap: Cap = _NOT_GIVEN
    daily_cap: Cap = None
    cap_scope: Annotated[Literal["track", "challenge"], lowered] = "track"
    feedback: Annotated[Literal["public", "own", "none"], lowered] = "public"
    counts: Annotated[Literal["best", "last", "chosen"], lowered] = "best"
    private_share: Share | None = None
    detailed_scores: bool = False
    freezes: Instant | None = None
    post_challenge: bool = False

    def __post_init__(self) -> None:
        if self.opens and self.closes and self.opens >= self.closes:
            raise ValueError("the phase closes before it opens")
        if self.private_share and self.split != TEST:
            raise ValueError(
                "only the test split has a private part; "
                "validation labels are given to participants"
            )
        if self.cap == _NOT_GIVEN:
            self.cap = DEFAULT_TEST_CAP if self.split == TEST else None
        self.title = self.title or self.slug.replace("_", " ").capitalize()


class ChallengeDefinition(Section, kw_only=True):
    """The whole file."""

    slug: Slug
    title: Text
    description: FolderPath | None = None
    eula: FolderPath | None = None
    draft: bool = False
    team_size: Count = 10
    # Left out, a new challenge needs approval, and a stored one keeps its mode.
    licence_mode: Annotated[Literal["online", "approval", "countersigned"] | None, lowered] = None
    data: DataDefinition
    tracks: list[TrackDefinition]
    phases: list[PhaseDefinition] = field(default_factory=lambda: [PhaseDefinition(slug=TEST)])

    def __post_init__(self) -> None:
        if not self.tracks or not self.phases:
            raise ValueError("a challenge needs at least one track and one phase")
        require_distinct(f"the track {track.slug}" for track in self.tracks)
        require_distinct(f"the phase {phase.slug}" for phase in self.phases)

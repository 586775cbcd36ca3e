"""The keys of challenge.toml."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import date, datetime
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    StringConstraints,
    model_validator,
)

from ..tables.names import fold
from ..kinds import KINDS
from ..contract.problems import listed
from ..contract.splits import SPELLINGS, TEST

DEFAULT_TEST_CAP = 5


def _slug(text: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,49}", text):
        raise ValueError("use up to 50 lower-case letters, digits, hyphens and underscores")
    return text


def _inside_folder(text: str) -> str:
    path = PurePosixPath(text.replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts or ":" in text:
        raise ValueError("give a path inside the challenge folder")
    return str(path)


def _instant(value: Any) -> Any:
    if isinstance(value, str):
        value = datetime.fromisoformat(
            re.sub(r"(?i)\s*UTC$", "Z", re.sub(r"(?i)\s*AoE$", "-12:00", value.strip()))
        )
    if not isinstance(value, datetime) or value.tzinfo is None:
        what = "a time and a zone" if type(value) is date else "a zone"
        raise ValueError(
            f'a date needs {what}, as 2027-03-01T23:59:59+01:00 or "2027-03-01 23:59:59 AoE"'
        )
    return value


def _lowered(value: Any) -> Any:
    return value.strip().casefold() if isinstance(value, str) else value


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("give a number")
    return value


def _distinct(names: Iterable[str]) -> None:
    if repeated := [name for name, uses in Counter(names).items() if uses > 1]:
        raise ValueError(f"{listed(repeated)} stands more than once")


def _distinct_names(names: list[str]) -> list[str]:
    _distinct(names)
    return names


Word = BeforeValidator(_lowered)
Text = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=r"^[^\x00]*$"),
]
Slug = Annotated[Text, AfterValidator(_slug)]
FolderPath = Annotated[Text, AfterValidator(_inside_folder)]
Names = Annotated[list[Text], Field(min_length=1), AfterValidator(_distinct_names)]
Instant = Annotated[AwareDatetime, BeforeValidator(_instant)]
Count = Annotated[int, Field(ge=1, le=1_000_000), BeforeValidator(_not_boolean)]
Cap = Annotated[
    Count | None, BeforeValidator(lambda value: None if _lowered(value) == "unlimited" else value)
]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class DataDefinition(Section):
    items: FolderPath
    id: Text = "File_ID"
    group: Text | None = None
    attributes: list[Text] = []
    details: FolderPath | None = None
    audio: FolderPath | None = None
    transcripts: FolderPath | None = None
    features: dict[Annotated[str, StringConstraints(pattern=r"^[\w-]{1,50}$")], FolderPath] = {}
    optional: list[FolderPath] = []
    public_labels: bool = False

    @property
    def described_by(self) -> list[str]:
        return list(dict.fromkeys([*([self.group] if self.group else []), *self.attributes]))

    @property
    def media(self) -> dict[str, str]:
        """The folders that hold one file per item."""
        folders = {"audio": self.audio, "transcripts": self.transcripts}
        folders |= {f"features-{name}": path for name, path in self.features.items()}
        return {name: path for name, path in folders.items() if path}


class PublishedScore(Section):
    system: Text
    source: Text
    validation: FiniteFloat | None = None
    test: FiniteFloat | None = None


class TrackDefinition(Section):
    slug: Slug
    title: Text = ""
    kind: Annotated[str, Word]
    labels: FolderPath
    metrics: list[Annotated[str, Word]] = []
    targets: Names | None = None
    classes: Names | None = None
    range: tuple[FiniteFloat, FiniteFloat] | None = None
    step: Annotated[float, Field(ge=1e-4, le=3600), BeforeValidator(_not_boolean)] | None = None
    per_recording: bool = False
    missing_labels: bool = False
    published: list[PublishedScore] = []

    @model_validator(mode="after")
    def _suit_the_kind(self) -> Self:
        if self.kind not in KINDS:
            raise ValueError(f"kind {self.kind!r} is none of {listed(KINDS)}")
        kind = KINDS[self.kind]
        offered = {fold(metric.title): metric.name for metric in kind.metrics}
        if unknown := [name for name in self.metrics if fold(name) not in offered]:
            raise ValueError(
                f"metrics: a {self.kind} track offers {listed(offered.values())}, not {listed(unknown)}"
            )
        self.metrics = list(dict.fromkeys(offered[fold(name)] for name in self.metrics)) or [
            kind.metrics[0].name
        ]
        given = {
            option for other in KINDS.values() for option in other.options if getattr(self, option)
        }
        if foreign := sorted(given - kind.options):
            raise ValueError(f"a {self.kind} track takes no {listed(foreign)}")
        if lacking := sorted(kind.required_options - given):
            raise ValueError(f"a {self.kind} track needs {listed(lacking)}")
        if self.range and self.range[0] >= self.range[1]:
            raise ValueError("range is [lowest, highest]")
        self.title = self.title or self.slug
        return self


class PhaseDefinition(Section):
    slug: Slug
    title: Text = ""
    split: Annotated[
        Literal["validation", "test"],
        BeforeValidator(lambda value: SPELLINGS.get(str(_lowered(value)), value)),
    ] = "test"
    opens: Instant | None = None
    closes: Instant | None = None
    cap: Cap = None
    daily_cap: Cap = None
    cap_scope: Annotated[Literal["track", "challenge"], Word] = "track"
    feedback: Annotated[Literal["public", "own", "none"], Word] = "public"
    counts: Annotated[Literal["best", "last", "chosen"], Word] = "best"
    private_share: Annotated[float, Field(gt=0, lt=1)] | None = None
    detailed_scores: bool = False
    freezes: Instant | None = None
    post_challenge: bool = False

    @model_validator(mode="after")
    def _be_consistent(self) -> Self:
        if self.opens and self.closes and self.opens >= self.closes:
            raise ValueError("the phase closes before it opens")
        if self.private_share and self.split != TEST:
            raise ValueError(
                "only the test split has a private part; validation labels are given to participants"
            )
        if "cap" not in self.model_fields_set and self.split == TEST:
            self.cap = DEFAULT_TEST_CAP
        self.title = self.title or self.slug.replace("_", " ").capitalize()
        return self


class ChallengeDefinition(Section):
    slug: Slug
    title: Text
    description: FolderPath | None = None
    eula: FolderPath | None = None
    draft: bool = False
    team_size: Count = 10
    licence_mode: Annotated[Literal["online", "approval", "countersigned"], Word] = "approval"
    data: DataDefinition
    tracks: Annotated[list[TrackDefinition], Field(min_length=1)]
    phases: Annotated[
        list[PhaseDefinition],
        Field(min_length=1, default_factory=lambda: [PhaseDefinition(slug=TEST)]),
    ]

    @model_validator(mode="after")
    def _have_distinct_slugs(self) -> Self:
        _distinct(f"the track {track.slug}" for track in self.tracks)
        _distinct(f"the phase {phase.slug}" for phase in self.phases)
        return self

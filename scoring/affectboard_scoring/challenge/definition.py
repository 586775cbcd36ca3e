"""The keys of challenge.toml. A kind of track adds its own."""

from fnmatch import fnmatch
from typing import Annotated, Literal

from msgspec import Meta, field

from ..contract.formula import Formula, variable
from ..contract.problems import Refusal, listed
from ..contract.sections import Section
from ..contract.splits import TEST, TRAIN, UNLABELLED
from ..contract.values import (
    Count,
    FolderPath,
    FormulaText,
    Instant,
    Share,
    Slug,
    SomeNames,
    Text,
    lowered,
    require_distinct,
)
from ..data.definition import DataDefinition
from ..data.splits import Splits
from .papers_definition import PapersDefinition
from .track_definition import TrackDefinition
from .website_definition import WebsiteDefinition

DEFAULT_TEST_CAP = 5
_NOT_GIVEN = -1

Cap = Annotated[Count | None, lambda value: None if lowered(value) == "unlimited" else value]


class PhaseDefinition(Section, kw_only=True):
    """One of [[phases]]. With no `tracks`, it has them all."""

    slug: Slug
    title: Text = ""
    split: Text = TEST
    tracks: SomeNames = []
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
    takes: Annotated[Literal["files", "code"], lowered] = "files"
    shows_run_time: bool = False

    def __post_init__(self) -> None:
        if self.opens and self.closes and self.opens >= self.closes:
            raise ValueError("the phase closes before it opens")
        if self.freezes and self.closes and self.freezes > self.closes:
            raise ValueError("the leaderboard freezes after the deadline; give an earlier freeze")
        if self.shows_run_time and self.takes != "code":
            raise ValueError("only a phase that takes code has a run time to show")
        self.title = self.title or self.slug.replace("_", " ").capitalize()

    def settle(self, withheld: bool) -> None:
        """Apply what depends on whether participants have the labels of its split."""
        if self.private_share and not withheld:
            raise ValueError(
                "only a split whose labels are withheld has a private part; "
                f"{self.split} labels are given to participants"
            )
        if self.cap == _NOT_GIVEN:
            self.cap = DEFAULT_TEST_CAP if withheld else None


class BoardDefinition(Section, kw_only=True):
    """One of [[boards]]: a ranking over several tracks."""

    slug: Slug
    title: Text = ""
    tracks: SomeNames = []  # by default those in the formula, or else all
    combine: Annotated[Literal["mean", "mean_rank", "formula"], lowered] = "mean"
    formula: FormulaText | None = None
    higher_is_better: bool = True  # of a formula

    def __post_init__(self) -> None:
        if self.formula and self.combine == "mean":
            self.combine = "formula"
        if (self.combine == "formula") != bool(self.formula):
            raise ValueError("give either combine or a formula")
        self.title = self.title or self.slug


class DownloadDefinition(Section, kw_only=True):
    """One of [[downloads]]: a file or folder of the organizer's, or the name of one of ours."""

    name: Annotated[str, Meta(pattern=r"^[A-Za-z0-9][\w-]{0,59}$")]
    path: FolderPath | None = None
    phase: Slug | None = None  # it waits until that one opens
    waits: bool = True  # False hands out test inputs at once

    def __post_init__(self) -> None:
        if self.phase and not self.waits:
            raise ValueError("give either phase or waits = false")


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
    data: DataDefinition = field(default_factory=DataDefinition)
    tracks: list[TrackDefinition]
    phases: list[PhaseDefinition] = field(default_factory=lambda: [PhaseDefinition(slug=TEST)])
    boards: list[BoardDefinition] = []
    downloads: list[DownloadDefinition] = []
    website: WebsiteDefinition = field(default_factory=WebsiteDefinition)
    papers: PapersDefinition | None = None

    def __post_init__(self) -> None:
        if not self.tracks or not self.phases:
            raise ValueError("a challenge needs at least one track and one phase")
        ranked = [track.slug for track in self.tracks] + [board.slug for board in self.boards]
        require_distinct(f"the track or board {slug}" for slug in ranked)
        require_distinct(f"the phase {phase.slug}" for phase in self.phases)
        require_distinct(f"the download {download.name}" for download in self.downloads)
        for track in self.tracks:
            track.inherit(self.data)
        self._settle_phases()
        for board in self.boards:
            self._settle_board(board)
        for download in self.downloads:
            if download.phase not in (None, *(phase.slug for phase in self.phases)):
                raise ValueError(f"the download {download.name} names no phase of this challenge")
        for slug in self.papers.needed_in if self.papers else []:
            if slug not in (phase.slug for phase in self.phases):
                raise ValueError(f"papers.needed_in: {slug} is no phase of this challenge")

    def _settle_phases(self) -> None:
        splits = Splits(self.data)
        if unknown := [name for name in self.data.withheld if name not in splits.names[1:-1]]:
            raise ValueError(f"data.withheld: {listed(unknown)} is no split that can be withheld")
        for phase in self.phases:
            try:
                phase.split = splits.named(phase.split)
            except Refusal:
                phase.split = TRAIN
            if phase.split in (TRAIN, UNLABELLED):
                scored = listed(splits.names[1:-1])
                raise ValueError(f"the phase {phase.slug}: its split must be one of {scored}")
            phase.settle(splits.withholds(phase.split))
            phase.tracks = self._tracks_named(phase.tracks, f"the phase {phase.slug}")
        for phase in self.phases:
            if phase.takes == "code" and splits.withholds(phase.split):
                self._require_kept_back(phase)

    def _require_kept_back(self, phase: PhaseDefinition) -> None:
        why = f"the phase {phase.slug} takes code, so the {phase.split} inputs are never released"
        for other in self.phases:
            if other.split == phase.split and other.takes != "code":
                raise ValueError(
                    f"{why}, but the phase {other.slug} needs them. "
                    'Give it takes = "code" too, or another split'
                )
        for download in self.downloads:
            ours = download.path is None and download.name.endswith(f"-{phase.split}")
            if ours and (download.phase or not download.waits):
                raise ValueError(f"{why}. Remove the download {download.name}, which holds them")

    def _settle_board(self, board: BoardDefinition) -> None:
        by_variable = {variable(track.slug): track.slug for track in self.tracks}
        owner = f"the board {board.slug}"
        if board.formula:
            names = Formula(board.formula).names
            if unknown := [name for name in names if name not in by_variable]:
                known = f"The tracks are written {listed(by_variable)}"
                raise ValueError(f"{owner}: {listed(unknown)} is no track. {known}")
            board.tracks = [by_variable[name] for name in names]
        board.tracks = self._tracks_named(board.tracks or ["*"], owner)
        if len(board.tracks) < 2:
            raise ValueError(f"{owner} needs at least two tracks")
        directions = {
            one.ranking.higher_is_better for one in self.tracks if one.slug in board.tracks
        }
        if board.combine == "mean" and len(directions) > 1:
            raise ValueError(
                f"{owner} would average scores with errors; use a formula or mean_rank"
            )
        if board.combine != "formula":
            board.higher_is_better = board.combine == "mean" and directions.pop()

    def _tracks_named(self, patterns: list[str], owner: str) -> list[str]:
        """A * in a name stands for anything."""
        slugs = [track.slug for track in self.tracks]
        for pattern in patterns:
            if not any(fnmatch(slug, pattern) for slug in slugs):
                raise ValueError(f"{owner}: {pattern} is none of the tracks {listed(slugs)}")
        return [slug for slug in slugs if any(fnmatch(slug, pattern) for pattern in patterns)]

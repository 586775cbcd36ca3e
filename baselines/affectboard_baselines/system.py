"""A system as it is listed and described. Importing this loads none of the code that trains."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any

from affectboard_scoring.contract.problems import Problem, Refusal, listed, quoted
from affectboard_scoring.contract.spec import TrackSpec

from .options import Options, Settings

if TYPE_CHECKING:
    from affectboard_scoring import Track

EVERY_KIND = ("regression", "classification", "multilabel", "detection", "continuous", "parts")
TEXT = "text"  # counts among the media of a track whose items have texts

# What a track's rows are.
ITEMS = "one row for each item"
STEPS = "frames at a fixed step"
RATES = "frames at each recording's own rate"
NUMBERED = "numbered frames"
ANY_ROWS = (ITEMS, STEPS, RATES, NUMBERED)


@dataclass(frozen=True, kw_only=True)
class Way:
    """A system's recipe for one layout of track. The fields are those of `System`."""

    name: str
    implementation: type | str
    kinds: tuple[str, ...] = EVERY_KIND
    rows: tuple[str, ...] = (ITEMS,)
    media: tuple[str, ...] = ()
    recipe: str = ""  # by default the system's
    features_file: str | None = None
    needs_validation: bool = False
    settings: type[Settings] | None = None  # the system's options, with other defaults


@dataclass(frozen=True, kw_only=True)
class System:
    """What the entry points `affectboard.systems` name; see docs/adding-a-system.md."""

    name: str
    title: str
    recipe: str  # in words, as Markdown
    kinds: tuple[str, ...]  # of the tracks that it suits; "*" is any
    # Its `Recipe` class. Given as "package.module:Class", it is imported only to train or predict.
    implementation: type | str
    rows: tuple[str, ...] = ()  # by default ITEMS, and STEPS on a continuous track
    media: tuple[str, ...] = ()  # any one of these names or patterns will do; it may need none
    needs_validation: bool = False  # it cannot make its choices within training
    other_ways: tuple[Way, ...] = ()  # for other layouts; the first way that fits is taken
    way: str = ""  # which of them this is, once `way_for` has chosen
    settings: type[Settings] = Settings
    features_file: str | None = None  # the name under which a site offers its features
    paper: bool = False  # the best of these is the official baseline, unless another is named
    official: bool = True  # whether it can be the official baseline at all
    by_default: bool = False  # it runs unless others are named, as a paper's system does
    downloads: bool = False  # it fetches a model, and so runs only when it is named
    combines: bool = False  # it is made of the track's other finished runs

    @property
    def ways(self) -> list["System"]:
        """The system as it is on each layout of track."""
        others: list[dict[str, Any]] = [
            vars(way)
            | {"name": self.name, "way": way.name, "recipe": way.recipe or self.recipe}
            | {"settings": way.settings or self.settings}
            for way in self.other_ways
        ]
        return [replace(self, other_ways=(), **fields) for fields in ({}, *others)]

    @property
    def needs(self) -> str:
        """The tracks that it suits, in words."""
        return "; or ".join(way._needs() for way in self.ways)

    @property
    def runs_unnamed(self) -> bool:
        """Whether it runs when no system is named."""
        return (self.paper or self.by_default) and not self.downloads

    @property
    def can_be_combined(self) -> bool:
        """Whether `fusion` takes its runs."""
        return self.official and not self.combines

    def departures(self, options: Options) -> list[str]:
        """How a run with these options differs from the full recipe, in words."""
        return self.settings.departures(options)

    def suits(self, track: "Track") -> bool:
        """Whether it can be trained on the track."""
        from .task import gives_validation

        return self.fits(track.spec, media_of(track), gives_validation(track))

    def fits(self, spec: TrackSpec, media: Collection[str], validation: bool = True) -> bool:
        """Whether it can be trained on such a track, given its media and validation labels."""
        way = self.way_for(spec, media)
        return way is not None and (validation or not way.needs_validation)

    def way_for(self, spec: TrackSpec, media: Collection[str]) -> "System | None":
        """The system as it is on such a track."""
        return next((way for way in self.ways if way._takes(spec, media)), None)

    def media_among(self, media: Collection[str]) -> list[str]:
        """Those that it reads, the one that it prefers first."""
        return [name for pattern in self.media for name in media if fnmatchcase(name, pattern)]

    def _takes(self, spec: TrackSpec, media: Collection[str]) -> bool:
        kinds = {spec.kind, *(part["kind"] for part in spec.options.get("parts", ()))}
        # Nothing of ours can judge free text, so no system could choose between two runs.
        has_kind = "free" not in kinds and ("*" in self.kinds or kinds <= set(self.kinds))
        rows = self.rows or (STEPS if spec.kind == "continuous" else ITEMS,)
        has_media = not self.media or bool(self.media_among(media))
        return has_kind and rows_of(spec) in rows and has_media

    def _needs(self) -> str:
        any_kind = "*" in self.kinds or set(self.kinds) == set(EVERY_KIND)
        words = "a track" if any_kind else f"a {' or '.join(self.kinds)} track"
        media = " or ".join(name.removesuffix("-*") for name in self.media)
        rows = " or ".join(self.rows) if set(self.rows) != set(ANY_ROWS) else ""
        labels = "validation labels that participants get" if self.needs_validation else ""
        needed = " and ".join(filter(None, [media, rows, labels]))
        return f"{words} with {needed}" if needed else words


def media_of(track: "Track") -> list[str]:
    """The names of what a system could read: the track's folders of media, and its texts."""
    return [*track.media, *([TEXT] if track.data.text else [])]


def rows_of(spec: TrackSpec) -> str:
    """One of ANY_ROWS."""
    if spec.options.get("time") in ("frames", "rows"):
        return NUMBERED
    if spec.options.get("rate"):
        return RATES
    return STEPS if spec.options.get("step") else ITEMS


def options_for(systems: Sequence[System], assignments: Sequence[str], **flags: Any) -> Options:
    """A command's flags and its `--set NAME=VALUE`s, checked against the systems that will run."""
    known = sorted({name for system in systems for name in system.settings.names()})
    for assignment in assignments:
        name, sign, value = (part.strip() for part in assignment.partition("="))
        if not sign:
            cause = f"--set {quoted(assignment)} has no value"
            raise Refusal(Problem("bad_option", cause, "Write --set NAME=VALUE."))
        if name not in known:
            names = listed(dict.fromkeys(system.name for system in systems))
            cause = f"{quoted(name)} is no option of {names}"
            fix = f"Use {listed(known, len(known))}." if known else "Leave it out."
            raise Refusal(Problem("bad_option", cause, fix))
        if flags.get(name) is not None:
            raise Refusal(Problem("bad_option", f"{name} is given twice", "Give it once."))
        flags[name] = value
    options = Options(**flags)
    for system in systems:
        system.settings.of(options)  # refuses a wrong value before anything is trained
    return options

"""A system as it is listed and described. Importing this loads none of the code that trains."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from affectboard_scoring.contract.problems import Problem, Refusal, listed, quoted
from affectboard_scoring.contract.spec import TrackSpec

from .options import Options, Settings

if TYPE_CHECKING:
    from affectboard_scoring import Track


@dataclass(frozen=True, kw_only=True)
class System:
    name: str
    title: str
    recipe: str  # in words, as Markdown
    kinds: tuple[str, ...]  # of the tracks that it suits
    # Its `Recipe` class. Given as "package.module:Class", it is imported only to train or predict.
    implementation: type | str
    media: tuple[str, ...] = ()  # any one of these will do; a system may also need none
    settings: type[Settings] = Settings
    features_file: str | None = None  # the name under which a site offers its features
    paper: bool = False  # the papers' systems run unless others are named

    @property
    def needs(self) -> str:
        """The tracks that it suits, in words."""
        track = f"a {' or '.join(self.kinds)} track"
        return f"{track} with {' or '.join(self.media)}" if self.media else track

    def departures(self, options: Options) -> list[str]:
        """How a run with these options differs from the full recipe, in words."""
        return self.settings.departures(options)

    def suits(self, track: "Track") -> bool:
        """Whether it can be trained on the track."""
        return self.fits(track.spec, list(track.media))

    def fits(self, spec: TrackSpec, media: Collection[str]) -> bool:
        """Whether it can be trained on such a track with these media."""
        has_media = not self.media or any(name in media for name in self.media)
        return spec.kind in self.kinds and has_media and _has_plain_rows(spec)


def _has_plain_rows(spec: TrackSpec) -> bool:
    """A system learns one row for each item, or on a continuous track one for each fixed step."""
    timing = {name: spec.options.get(name) for name in ("step", "rate", "time")}
    if spec.kind != "continuous":
        return not any(timing.values())
    return not timing["rate"] and timing["time"] not in ("frames", "rows")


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
            mend = f"Use {listed(known, len(known))}." if known else "Leave it out."
            raise Refusal(Problem("bad_option", cause, mend))
        if flags.get(name) is not None:
            raise Refusal(Problem("bad_option", f"{name} is given twice", "Give it once."))
        flags[name] = value
    options = Options(**flags)
    for system in systems:
        system.settings.of(options)  # refuses a wrong value before anything is trained
    return options

"""What is stored about a track. All of it comes from the participants' copy."""

from msgspec import Struct

from affectboard_scoring.contract.report import Value

SIDE_LENGTH = 1000  # of the map
FEWEST_IN_PUBLIC = 5  # that a value of an attribute must count, or its name could point to a person


class SplitCounts(Struct, kw_only=True):
    name: str
    withheld: bool
    items: int
    frames: int | None = None
    seconds: float | None = None
    groups: int | None = None
    # The names of the downloads that must be released before the split, or its seconds, are shown.
    needs: list[str] = []
    seconds_need: list[str] = []


class Tally(Struct, kw_only=True):
    """How often a class, a label or a value of an attribute occurs."""

    name: str
    counts: dict[str, int]  # by split; never one that is withheld


class Attribute(Struct, kw_only=True):
    name: str
    values: list[Tally]  # the commonest
    common_values: list[Tally]  # likewise, but none below FEWEST_IN_PUBLIC


class Spread(Struct, kw_only=True):
    """Of a number in one split."""

    split: str
    count: int
    mean: float
    deviation: float
    low: float
    high: float
    bins: list[int]  # between `Number.low` and `Number.high`


class Number(Struct, kw_only=True):
    name: str
    low: float
    high: float
    spreads: list[Spread]


class Choice(Struct, kw_only=True):
    """The classes of one target, or the labels that are either given or not."""

    title: str
    tallies: list[Tally]


class Correlations(Struct, kw_only=True):
    names: list[str]
    rows: list[list[Value]]
    out_of: int  # there may be more labels than names


class Axis(Struct, kw_only=True):
    name: str
    low: float  # at 0 of the map's side
    high: float  # at its end


class LabelMap(Struct, kw_only=True):
    """Points run from 0 to SIDE_LENGTH, with y upwards."""

    method: str  # in words
    out_of: int  # labelled training items, of which the points may be a sample
    x: list[int]
    y: list[int]
    groups: list[int]  # each point's place in `legend`
    legend: list[str]
    axes: list[Axis]  # none, x, or x and y


class Facts(Struct, kw_only=True):
    needs: str  # the download of the labels, without which nothing is shown
    splits: list[SplitCounts]
    group: str | None  # the name of the column of speakers
    attributes: list[Attribute]
    row: str  # what a label belongs to: "items" or "frames"
    numbers: list[Number]
    choices: list[Choice]
    correlations: Correlations | None
    map: LabelMap | None


class Member(Struct, kw_only=True):
    """Where a file lies in a download. Media are packed without compression."""

    archive: str
    name: str
    start: int
    size: int


class Item(Struct, kw_only=True):
    """A training item on the map."""

    id: str
    labels: list[tuple[str, str]]
    more_labels: int  # that are left out
    texts: list[tuple[str, str]]
    media: dict[str, Member]  # by "audio", "video" or "transcripts"

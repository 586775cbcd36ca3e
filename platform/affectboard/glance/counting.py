"""Count each split's items, time, speakers and attributes."""

from collections import Counter
from collections.abc import Callable

from affectboard_scoring import Track

from .archives import Copy
from .facts import FEWEST_IN_PUBLIC, Attribute, SplitCounts, Tally

_MOST_VALUES = 12
_OTHERS = "all others"
_UNKNOWN = "not given"


def split_counts(copy: Copy, track: Track, split: str, tell: Callable[[str], None]) -> SplitCounts:
    items, options = track.item_list.of(split), track.kind.options
    withheld = track.item_list.splits.withholds(split)
    counts = SplitCounts(name=split, withheld=withheld, items=len(items.ids))
    if track.data.text:  # then even the list of a test set's items waits, with their texts
        counts.needs = [name for name in copy.names if name.endswith(f"-texts-{split}.zip")]
    if track.data.group and not withheld:
        groups = set(items.columns[track.data.group].to_pylist()) - {None}
        counts.groups = len(groups) or None
    if options.has_frames:
        labels = track.labels_of(split)
        counts.frames = int(labels.frames.sum())
        if options.time not in ("frames", "rows"):
            counts.seconds = float(labels.frames @ labels.steps)
            return counts
    if media := next((name for name in ("audio", "video") if name in track.media), None):
        paths = [path for path in copy.media(track, media, split) if path]
        counts.seconds_need = sorted(set(map(copy.archive_of, paths)))
        if len(paths) == counts.items:
            counts.seconds = _seconds(copy, paths, tell)
    return counts


def _seconds(copy: Copy, paths: list[str], tell: Callable[[str], None]) -> float | None:
    """None if any file's length is unknown, since a part of the sum would pass for the whole."""
    total = 0.0
    for done, path in enumerate(copy.in_stored_order(paths)):
        # Others than organizers read this, so it holds no count of files that are not released.
        tell(f"measuring recordings, {done / len(paths):.0%} of one split")
        if (seconds := copy.seconds(path)) is None:
            return None
        total += seconds
    return total


def attribute(track: Track, name: str, splits: list[str]) -> Attribute:
    """It counts speakers where the track has them, and else items."""
    by_split: dict[str, Counter[str]] = {}
    everyone: set[tuple[object, str]] = set()
    for split in splits:
        columns = track.item_list.of(split).columns
        values = [value or _UNKNOWN for value in columns[name].to_pylist()]
        owners: list[object] = [(split, row) for row in range(len(values))]
        if track.data.group:
            owners = columns[track.data.group].to_pylist()
        pairs = {pair for pair in zip(owners, values, strict=True) if pair[0] is not None}
        by_split[split] = Counter(value for _, value in pairs)
        everyone |= pairs
    totals = Counter(value for _, value in everyone)
    commonest = sorted(totals, key=lambda value: (-totals[value], value))[:_MOST_VALUES]
    common = [value for value in commonest if totals[value] >= FEWEST_IN_PUBLIC]
    return Attribute(
        name=name, values=_tallies(by_split, commonest), common_values=_tallies(by_split, common)
    )


def _tallies(by_split: dict[str, Counter[str]], named: list[str]) -> list[Tally]:
    tallies = [
        Tally(name=value, counts={split: counts[value] for split, counts in by_split.items()})
        for value in named
    ]
    rest = {
        split: counts.total() - sum(counts[value] for value in named)
        for split, counts in by_split.items()
    }
    if named and any(rest.values()):
        tallies.append(Tally(name=_OTHERS, counts=rest))
    return tallies

"""How the labels that participants hold are distributed, and how they go together."""

from dataclasses import dataclass

import numpy as np

from affectboard_scoring import Track
from affectboard_scoring.contract.arrays import Floats

from .facts import Choice, Correlations, Number, Spread, Tally

_BINS = 20
_MOST_CORRELATED = 40

BySplit = dict[str, Floats]  # targets by rows


@dataclass(frozen=True)
class Target:
    """Told apart by its values, so that a kind from another package needs nothing here."""

    place: int
    name: str
    classes: list[str]
    yes_or_no: bool


def targets_of(track: Track, labels: BySplit) -> list[Target]:
    targets = []
    for place, name in enumerate(track.kind.targets):
        if track.kind.holds_text(name):
            continue
        classes = track.kind.classes_of(name)
        binary = all(np.isin(_known(values[place]), (0, 1)).all() for values in labels.values())
        targets.append(Target(place, name, classes, yes_or_no=binary and not classes))
    return targets


def _known(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def numbers(targets: list[Target], labels: BySplit) -> list[Number]:
    found = []
    for target in targets:
        if target.classes or target.yes_or_no:
            continue
        by_split = {split: _known(values[target.place]) for split, values in labels.items()}
        edges = np.histogram_bin_edges(np.concatenate(list(by_split.values())), _BINS)
        spreads = [_spread(split, known, edges) for split, known in by_split.items() if len(known)]
        found.append(
            Number(name=target.name, low=float(edges[0]), high=float(edges[-1]), spreads=spreads)
        )
    return found


def _spread(split: str, values: Floats, edges: Floats) -> Spread:
    return Spread(
        split=split,
        count=len(values),
        mean=float(values.mean()),
        deviation=float(values.std()),
        low=float(values.min()),
        high=float(values.max()),
        bins=np.histogram(values, edges)[0].tolist(),
    )


def choices(targets: list[Target], labels: BySplit) -> list[Choice]:
    found = [_classes(target, labels) for target in targets if target.classes]
    given = [
        Tally(
            name=target.name,
            counts={split: int(np.nansum(rows[target.place])) for split, rows in labels.items()},
        )
        for target in targets
        if target.yes_or_no
    ]
    return [*found, Choice(title="Label", tallies=given)] if given else found


def _classes(target: Target, labels: BySplit) -> Choice:
    counts = {
        split: np.bincount(_known(values[target.place]).astype(int), minlength=len(target.classes))
        for split, values in labels.items()
    }
    tallies = [
        Tally(name=name, counts={split: int(counts[split][place]) for split in labels})
        for place, name in enumerate(target.classes)
    ]
    return Choice(title=target.name, tallies=tallies)


def correlations(targets: list[Target], training: Floats) -> Correlations | None:
    """Pearson's, for each pair over the rows that have both labels."""
    measured = [target for target in targets if not target.classes]
    shown = measured[:_MOST_CORRELATED]
    if len(shown) < 2 or not training.size:
        return None
    values = np.ma.masked_invalid(training[[target.place for target in shown]])
    known = (~np.ma.getmaskarray(values)).astype(float)
    centred = (values - values.mean(axis=1, keepdims=True)).filled(0)
    with np.errstate(all="ignore"):
        counts, sums, squares = known @ known.T, centred @ known.T, centred**2 @ known.T
        variances = squares - sums**2 / counts
        variances[variances <= 1e-12 * squares] = np.nan  # a constant, but for rounding
        matrix = (centred @ centred.T - sums * sums.T / counts) / np.sqrt(variances * variances.T)
    rows = [[None if np.isnan(one) else round(one, 4) for one in row] for row in matrix.tolist()]
    return Correlations(names=[target.name for target in shown], rows=rows, out_of=len(measured))

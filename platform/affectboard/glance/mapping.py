"""Lay a seeded sample of the training items out on a plane, by their labels alone."""

from dataclasses import dataclass

import numpy as np

from affectboard_scoring.contract.arrays import Floats, Ints
from affectboard_scoring.data.labels import Labels

from .distributions import Target
from .facts import SIDE_LENGTH, Axis, LabelMap

MOST_POINTS = 2000
_SEED = 0
_MOST_GROUPS = 40
_COLOURS = 10  # beyond _MOST_GROUPS, only the largest get one each
_NUDGE = 0.01  # of a label's range; items with equal labels would hide each other


@dataclass
class Sample:
    """A class is a column of its own. An item with frames has their mean."""

    places: Ints  # among the training items
    out_of: int
    names: list[str]
    values: Floats  # items by names; NaN where there is no label
    classed: list[Target]  # their columns come first


def draw_sample(targets: list[Target], labels: Labels) -> Sample:
    ends = np.cumsum(labels.frames)
    starts = ends - labels.frames
    labelled_before = np.append(0, np.cumsum(~np.isnan(labels.values).all(axis=0)))
    labelled = np.flatnonzero(labelled_before[ends] > labelled_before[starts])
    places = np.sort(np.random.default_rng(_SEED).permutation(labelled)[:MOST_POINTS])
    if len(targets) == 1 and targets[0].yes_or_no:
        targets = [Target(0, targets[0].name, ["no", "yes"], yes_or_no=False)]
    numbers = [target for target in targets if not target.classes]
    classed = [target for target in targets if target.classes]
    names = [f"{target.name}: {name}" for target in classed for name in target.classes]
    names += [target.name for target in numbers]
    number_places = [target.place for target in numbers]
    values = np.empty((len(places), len(names)))
    with np.errstate(invalid="ignore"):
        for row, place in enumerate(places):
            rows = labels.values[:, starts[place] : ends[place]]
            own = rows[number_places]
            means = np.nansum(own, axis=1) / (~np.isnan(own)).sum(axis=1)
            values[row] = np.concatenate([*(_shares(one, rows) for one in classed), means])
    return Sample(places, len(labelled), names, values, classed)


def _shares(target: Target, rows: Floats) -> Floats:
    known = rows[target.place][~np.isnan(rows[target.place])]
    return np.bincount(known.astype(int), minlength=len(target.classes)) / len(known)


def label_map(sample: Sample) -> LabelMap:
    random = np.random.default_rng(_SEED)
    values = np.ma.masked_invalid(sample.values)
    lows, highs = values.min(axis=0).filled(0), values.max(axis=0).filled(0)
    spans = np.where(highs > lows, highs - lows, 1)
    scaled = (values - lows) / spans
    filled = np.where(np.isnan(sample.values), scaled.mean(axis=0).filled(0), scaled.filled(0))
    columns = len(sample.names)
    one_class_each = np.isin(sample.values, (0, 1)).all() and (values.sum(axis=1) == 1).all()
    groups, legend, colours = _groups(sample, scaled.filled(0))
    axes = []
    if one_class_each and columns > 1:
        points = _discs(sample.values.argmax(axis=1), random)
        method = "Each class is a disc of its items, the largest first. Distances mean nothing."
        colours = ""
    elif columns <= 2:
        points = random.random((len(filled), 2))
        points[:, :columns] = _nudged(filled, random)
        axes = [
            Axis(name=name, low=float(low), high=float(low + span))
            for name, low, span in zip(sample.names, lows, spans, strict=True)
        ]
        method = "The axes are the two labels."
        if columns == 1:
            method = "The label rises from left to right. Heights are random."
        if not sample.classed:
            groups, legend, colours = np.zeros_like(groups), ["Training items"], ""
    else:
        points = _t_sne(_nudged(filled, random))
        method = "This is a t-SNE map, on which items with similar labels lie close together."
    x, y = np.rint(np.clip(points, 0, 1) * SIDE_LENGTH).astype(int).T.tolist()
    return LabelMap(
        method=f"{method} {colours}".strip(),
        out_of=sample.out_of,
        x=x,
        y=y,
        groups=groups.tolist(),
        legend=legend,
        axes=axes,
    )


def _nudged(values: Floats, random: np.random.Generator) -> Floats:
    _, kinds, counts = np.unique(values, axis=0, return_inverse=True, return_counts=True)
    tied = counts[kinds.ravel()] > 1
    return np.where(tied[:, None], random.normal(values, _NUDGE), values)


def _t_sne(values: Floats) -> Floats:
    from sklearn.manifold import TSNE  # only the side process may hold it
    from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

    if len(values) < 2:
        return np.full((len(values), 2), 0.5)
    perplexity = min(30, max((len(values) - 1) / 3, 1))
    with threadpool_limits(1):  # the other cores are for scoring
        points = TSNE(perplexity=perplexity, max_iter=500, random_state=_SEED).fit_transform(values)
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    return 0.5 + (points - middle) / (np.ptp(points, axis=0).max() or 1)


def _discs(classes: Ints, random: np.random.Generator) -> Floats:
    """t-SNE would find nothing here: any two classes are equally far apart."""
    _, kinds, counts = np.unique(classes, return_inverse=True, return_counts=True)
    across = int(np.ceil(np.sqrt(len(counts))))
    rank = np.argsort(np.argsort(-counts, kind="stable"))[kinds]
    radius = 0.46 * np.sqrt(counts[kinds] / counts.max() * random.random(len(kinds)))
    angle = 2 * np.pi * random.random(len(kinds))
    x = rank % across + 0.5 + radius * np.cos(angle)
    empty_rows = across - np.ceil(len(counts) / across)
    y = rank // across + (1 + empty_rows) / 2 + radius * np.sin(angle)
    return np.column_stack([x / across, 1 - y / across])


def _groups(sample: Sample, scaled: Floats) -> tuple[Ints, list[str], str]:
    """Each point's place in the legend, the legend, and what it means."""
    if sample.classed:
        names = sample.classed[0].classes
        strengths = np.nan_to_num(sample.values[:, : len(names)])
        meaning = f"Colours show an item's main class of {sample.classed[0].name}."
    else:
        strengths, names = scaled, sample.names
        meaning = "Colours show the label that is highest within its own range."
    # Of equally strong labels the rarest wins, or a common one would hide all the others.
    strongest = (strengths - 1e-9 * strengths.mean(axis=0)).argmax(axis=1)
    strongest[strengths.max(axis=1) == 0] = len(names)
    names = [*names, "None", "All others"]
    present, counts = np.unique(strongest, return_counts=True)
    if len(present) > _MOST_GROUPS:
        largest = present[np.argsort(-counts, kind="stable")[: _COLOURS - 1]]
        strongest[~np.isin(strongest, largest)] = len(names) - 1
    present, groups = np.unique(strongest, return_inverse=True)
    return groups, [names[place] for place in present], meaning

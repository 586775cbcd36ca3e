"""From soft scores to predictions, by rules that are tuned for the metric that ranks the track."""

from collections.abc import Callable, Sequence

import numpy as np

from affectboard_scoring.contract.arrays import Floats, Ints
from affectboard_scoring.kinds import make_kind
from affectboard_scoring.layouts.layout import TableCells
from affectboard_scoring.tables.writing import csv_text

from .model import Model
from .outputs import (
    CLASSES,
    NUMBERS,
    ORDERED,
    YES_OR_NO,
    Block,
    Outputs,
    Rule,
    Soft,
    cuts_at,
    mean_place,
)
from .task import Task

_MOST_ROWS = 50_000
# A threshold is tried at these distances, in log odds, from the labels' own share.
_THRESHOLD_SHIFTS = np.linspace(-4, 4, 41)
_CUT_SHIFTS = np.linspace(-2, 2, 21)
_NEIGHBOURS = np.array([1, 2, 3, 2, 1]) / 9
_PRIOR_POWERS = (0, 0.25, -0.25, 0.5, -0.5, 0.75, -0.75, 1, -1, 1.25)


def scored_rows(task: Task, soft: Soft) -> Ints:
    """The rows that have both a label and a score; of very many, an even sample."""
    rows = np.flatnonzero(task.labelled & ~np.isnan(soft).any(axis=1))
    return rows[:: len(rows) // _MOST_ROWS + 1]


def tuned_rules(task: Task, soft: Soft, faithful: bool = False) -> list[Rule]:
    """A rule for each block, from the scores of rows that the model has not learned from.

    With `faithful`, numbers and unordered classes stay as the model gives them.
    """
    rows = scored_rows(task, soft)
    if not len(rows):
        return [{} for _ in task.outputs.blocks]
    tuner = _Tuner(task, soft[rows], rows)
    return [tuner.tune(block, faithful) for block in task.outputs.blocks]


class _Tuner:
    """Changes one block at a time, and one target of it, while the others keep their values."""

    def __init__(self, task: Task, soft: Soft, rows: Ints) -> None:
        self.soft, self.prior = soft, np.array(task.outputs.prior)
        self.wanted = task.outputs.encode(task.labels[:, rows])
        self.values = task.outputs.roughly(soft)
        self.judge = task.judge_of(rows)

    def tune(self, block: Block, faithful: bool) -> Rule:
        soft, wanted = self.soft[:, block.columns], self.wanted[:, block.columns]
        rules: list[Rule] = [{}]
        if block.form == YES_OR_NO:
            rules = [self._thresholds(block, soft, wanted)]
        elif block.form == NUMBERS and not faithful:
            rules = [self._lines(block, soft, wanted)]
        elif block.form == ORDERED or (block.exclusive and not faithful):
            # Dividing by the classes' shares serves UAR and harms accuracy.
            shares = self.prior[block.columns]
            shares = np.where(shares > 0, shares, 1)
            rules = [{"weights": (shares**-power).tolist()} for power in _PRIOR_POWERS]
        if block.form == ORDERED:
            rules.append(self._cuts(block, soft, wanted))
        best = max(rules, key=lambda rule: self._merit(block.targets, block.values(soft, rule)))
        self.values[block.targets] = block.values(soft, best)
        return best

    def _merit(self, targets: slice, values: Floats) -> float:
        self.values[targets] = values
        return self.judge.merit(self.judge.score(self.values))

    def _merit_of_target(self, place: int) -> Callable[[Floats], float]:
        if not self.judge.metric.per_target:
            return lambda values: self._merit(slice(place, place + 1), values)
        alone = self.judge.of_target(place)
        return lambda values: alone.merit(alone.score(values[None]))

    def _thresholds(self, block: Block, soft: Soft, wanted: Soft) -> Rule:
        thresholds = []
        columns = zip(soft.T.astype(np.float64), wanted.T, strict=True)
        for place, (scores, labels) in enumerate(columns, block.first_target):
            merit, known = self._merit_of_target(place), ~np.isnan(labels)
            best = 0.5
            if 0 < labels[known].sum() < known.sum():
                tried = cuts_at(
                    scores[known], _shifted(1 - labels[known].mean(), _THRESHOLD_SHIFTS)
                )
                best = tried[_peak([merit(1.0 * (scores > one)) for one in tried])]
            self.values[place] = scores > best
            thresholds.append(best)
        return {"thresholds": thresholds}

    def _cuts(self, block: Block, soft: Soft, wanted: Soft) -> Rule:
        known = ~np.isnan(wanted[:, 0])
        if not known.any():
            return {}
        places, shares = mean_place(soft[known]), wanted[known].mean(0).cumsum()[:-1]
        cuts = cuts_at(places, shares)
        for number, share in enumerate(shares):
            tried = [
                [*cuts[:number], cut, *cuts[number + 1 :]]
                for cut in cuts_at(places, _shifted(share, _CUT_SHIFTS))
            ]
            values = (block.values(soft, {"cuts": one}) for one in tried)
            cuts = tried[_peak([self._merit(block.targets, one) for one in values])]
        return {"cuts": sorted(cuts)}

    def _lines(self, block: Block, soft: Soft, wanted: Soft) -> Rule:
        rule: Rule = {"gains": [], "offsets": []}
        for number, (scores, labels) in enumerate(zip(soft.T, wanted.T, strict=True)):
            place, low, high = block.first_target + number, block.lows[number], block.highs[number]
            merit, known = self._merit_of_target(place), ~np.isnan(labels)
            lines = _lines_for(scores[known].astype(np.float64), labels[known].astype(np.float64))
            values = [(scores * gain + by).clip(0, 1) * (high - low) + low for gain, by in lines]
            best = int(np.argmax([merit(one) for one in values]))
            self.values[place] = values[best]
            rule["gains"].append(lines[best][0])
            rule["offsets"].append(lines[best][1])
        return rule


def _lines_for(scores: Floats, labels: Floats) -> list[tuple[float, float]]:
    """Gains and offsets. CCC wants the labels' spread, MSE less of it, and MAE their median."""
    if len(scores) < 2 or scores.std() < 1e-9 or not labels.std():
        return [(1.0, 0.0)]
    full = labels.std() / scores.std()
    least_squares = full * max(np.corrcoef(scores, labels)[0, 1], 1e-3)
    return [(1.0, 0.0)] + [
        (float(gain), float(centre(labels - gain * scores)))
        for gain in (least_squares, (least_squares + full) / 2, full)
        for centre in (np.mean, np.median)
    ]


def _shifted(share: float, shifts: Floats) -> Floats:
    odds = np.exp(shifts) * share
    return odds / (odds + max(1 - share, 0))


def _peak(merits: Sequence[float]) -> int:
    """The best among its neighbours too, since one lucky item makes a spike; or else the middle."""
    edged = np.pad(merits, len(_NEIGHBOURS) // 2, mode="edge")
    smooth = np.convolve(edged, _NEIGHBOURS, mode="valid")
    from_middle = np.abs(np.arange(len(merits)) - len(merits) // 2)
    return int(np.lexsort((from_middle, -smooth))[0])


def outputs_of(model: Model) -> Outputs:
    """What the model's scores stand for."""
    if "outputs" in model.details:
        return Outputs.from_json(model.details["outputs"])
    # Weights from before there were rules know numbers or classes only.
    known = model.details["objective"]
    if "classes" in known:
        return Outputs([Block(form=CLASSES, names=known["classes"], exclusive=True)])
    ends = {"lows": known["lows"], "highs": known["highs"]}
    return Outputs([Block(form=NUMBERS, names=known["targets"], **ends)])


def decide(model: Model, soft: Soft) -> Floats:
    """A trained system's predictions, as targets by rows."""
    return outputs_of(model).values(soft, model.details.get("rules", [{}]))


def cells_of(model: Model, values: Floats) -> TableCells:
    """Each column of a prediction file, with its cells."""
    if "columns" in model.details:
        kind = make_kind(**model.details["columns"])
    else:
        known = model.details.get("objective", model.details)  # as earlier releases kept them
        options, classes = known.get("options", {}), known.get("classes", ())
        kind = make_kind(model.details["kind"], options, known["targets"], classes)
    return kind.encode(values, labels=False)


def table_of(model: Model, names: Sequence[str], values: Floats) -> str:
    """A CSV with one row for each item."""
    cells = cells_of(model, values)
    return csv_text([model.details["id"], *cells], [names, *cells.values()])

"""Score arrays as a track would, without a folder."""

import numpy as np

from affectboard_scoring import Result
from affectboard_scoring.contract.spec import TrackSpec
from affectboard_scoring.data.answer_key import AnswerKey
from affectboard_scoring.kinds import make_kind
from affectboard_scoring.kinds.definition import MetricDefinition
from affectboard_scoring.resampling.draws import Draws
from affectboard_scoring.scorer.scorer import Scorer
from affectboard_scoring.tables.arrow import from_texts


def scorer_for(
    labels,
    groups=None,
    classes=0,
    metric=None,
    frames=None,
    *,
    kind=None,
    columns=None,
    mean_by=None,
    over=None,
    **options,
):
    """`labels` are targets by rows, `columns` are the items' attributes, and `options` the kind's.

    Without a `kind`, it is classification if there are classes, and else regression.
    """
    if frames is not None:
        options["step"] = 0.1
    frames = np.ones(labels.shape[1], dtype=int) if frames is None else np.array(frames)
    groups = np.arange(len(frames)) % 7 if groups is None else np.array(groups)
    kind = kind or ("classification" if classes else "regression")
    names = {
        "targets": [f"t{n}" for n in range(len(labels))],
        "classes": [f"c{n}" for n in range(classes)],
    }
    if classes:
        options["classes"] = names["classes"]
    made = make_kind(kind, options, **names)
    listed = MetricDefinition(name=metric or made.default_metric, mean_by=mean_by, over=over)
    spec = TrackSpec(kind=kind, options=options, metrics=[listed.spec(made)], fusion="", **names)
    columns = {"Half": ["a" if n % 2 else "b" for n in range(len(frames))]} | (columns or {})
    key = AnswerKey(
        split="test",
        draws="test",
        resampled="Speaker",
        group_names=from_texts(map(str, range(groups.max() + 1))),
        attributes={name: from_texts(map(str, cells)) for name, cells in columns.items()},
        values=labels.astype(float),
        frames=frames,
        groups=groups,
        chosen=np.ones(len(frames), dtype=bool),
        **names,
    )
    return Scorer(spec, key)


def result_of(scorer, values):
    return Result("t", "test", scorer.report(values, with_free=True))


def resampled_rows(groups, name="test"):
    """For each resample, its rows: those of each group, as often as the group was drawn."""
    groups = np.unique(groups, return_inverse=True)[1]
    counts = np.concatenate(list(Draws(name, int(groups.max()) + 1).blocks()))
    return [np.repeat(np.arange(len(groups)), row[groups]) for row in counts]


def numbers(seed, rows=60, targets=3):
    """Labels, and predictions that follow them on another scale."""
    random = np.random.default_rng(seed)
    labels = random.normal(size=(targets, rows))
    return labels, random.uniform(-2, 2) * labels + random.normal(random.normal(), 1, labels.shape)

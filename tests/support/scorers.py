"""Score arrays as a track would, without a folder."""

import numpy as np

from affectboard_scoring import Result
from affectboard_scoring.contract.spec import TrackSpec
from affectboard_scoring.data.answer_key import AnswerKey
from affectboard_scoring.metrics import METRICS
from affectboard_scoring.scorer.scorer import Scorer
from affectboard_scoring.tables.arrow import from_texts


def scorer_for(labels, groups=None, classes=0, metric=None, frames=None, per_recording=False):
    frames = np.ones(labels.shape[1], dtype=int) if frames is None else np.array(frames)
    groups = np.arange(len(frames)) % 7 if groups is None else np.array(groups)
    columns = {
        "targets": [f"t{n}" for n in range(len(labels))],
        "classes": [f"c{n}" for n in range(classes)],
    }
    spec = TrackSpec(
        kind="classification" if classes else "continuous",
        options={} if classes else {"step": 0.1, "per_recording": per_recording},
        metrics=[METRICS[metric or ("uar" if classes else "ccc")].spec],
        fusion="",
        **columns,
    )
    key = AnswerKey(
        split="test",
        draws="test",
        resampled="Speaker",
        group_names=from_texts(map(str, range(groups.max() + 1))),
        attributes={"Half": from_texts("a" if n % 2 else "b" for n in range(len(frames)))},
        values=labels.astype(float),
        frames=frames,
        groups=groups,
        chosen=np.ones(len(frames), dtype=bool),
        **columns,
    )
    return Scorer(spec, key)


def result_of(scorer, values):
    return Result("t", "test", scorer.report(values, with_free=True))

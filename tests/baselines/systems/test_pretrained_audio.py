import numpy as np
import pytest

from affectboard_baselines import runner
from affectboard_baselines.options import Options
from affectboard_scoring import load_challenge
from affectboard_scoring.kinds.definition import MetricDefinition


def track_of(folder, slug):
    return load_challenge(folder).track(slug)


@pytest.mark.parametrize(("metric", "balanced"), [("uar", True), ("accuracy", False)])
def test_classes_are_balanced_only_where_the_metric_gains(
    metric, balanced, bursts, encoders, workspace, tmp_path
):
    track = track_of(bursts, "type")
    track.definition.metrics = [MetricDefinition(name=metric)]
    random = np.random.default_rng(0)
    for split in track.splits:
        codes = track.labels_of(split).values
        mislabelled = random.random(codes.shape) < 0.6
        codes[:] = (codes < 4) & ~mislabelled  # so the rare class is never the likelier one
    record = runner.train(
        "pretrained-audio", track, Options(encoder=encoders["whisper"]), workspace, tmp_path
    )
    assert ("classes" in record["settings"]) == balanced

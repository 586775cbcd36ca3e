import numpy as np
import pandas as pd
import pytest

from affectboard_baselines import SCORES_FILE, runner
from affectboard_baselines.model import read_model
from affectboard_baselines.options import Options
from tests.support.folders import challenge_of

DEFINITION = """
[data]
id = "File_ID"
audio = "audio/wav"

[[tracks]]
slug = "all"
labels = "labels.csv"
formula = "(number + flags + level + score) / 4"
parts = [
    { slug = "number", kind = "regression", targets = ["Awe"], metrics = ["ccc"] },
    { slug = "flags", kind = "multilabel", targets = ["tense", "soft"], metrics = ["f1"] },
    { slug = "level", kind = "classification", targets = ["level"], metrics = ["uar"], \
classes = ["low", "mid", "high"], ordered = true },
    { slug = "score", kind = "detection", targets = ["shrill"], metrics = ["auc"] },
]
"""


@pytest.mark.parametrize(
    ("system", "validation"),
    [("end2you", "Val"), ("pretrained-audio", "Val"), ("pretrained-audio", "Train")],
)
def test_one_model_learns_parts_of_every_kind(
    system, validation, bursts, own_bursts, encoders, workspace, tmp_path
):
    high = pd.read_csv(bursts / "labels/high_info.csv")
    kind = pd.read_csv(bursts / "labels/type_info.csv").Voc_Type.astype("category").cat.codes
    labels = (
        high[["File_ID", "Split", "Awe"]]
        .replace("Val", validation)
        .assign(
            tense=1 * kind.isin([0, 7]),
            soft=1 * kind.isin([2, 3, 5]),
            level=pd.qcut(high.Awe, 3, ["low", "mid", "high"]),
            shrill=1 * kind.isin([0, 4, 7]),
        )
    )
    files = {"labels.csv": labels.to_csv(index=False)}
    track = challenge_of(own_bursts, DEFINITION, files).track("all")
    options = Options(encoder=encoders["whisper"], epochs=2, rate=1e-3)
    record = runner.train(system, track, options, workspace, tmp_path / "run")
    by_chance = runner.train("chance", track, options, workspace, tmp_path / "chance")
    assert record["held_out"] > by_chance["held_out"] + 0.2
    model = read_model(tmp_path / "run")
    assert len(model.details["rules"][1]["thresholds"]) == 2
    assert (tmp_path / "run" / SCORES_FILE).is_file()
    table = runner.predict(model, track.media_files("audio", "test"), Options(), workspace)
    written = track.check(tmp_path / "run/test.csv").values
    np.testing.assert_allclose(track.check(table.encode()).values, written, atol=1e-4)

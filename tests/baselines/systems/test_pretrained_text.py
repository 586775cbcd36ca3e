import numpy as np
import pytest

from affectboard_baselines import runner
from affectboard_baselines.media.timeline import Timeline
from affectboard_baselines.media.utterance import Utterance
from affectboard_baselines.options import Options
from affectboard_baselines.systems.pretrained_text.response import (
    BANDS,
    LAGS,
    delay_of,
    exposure,
    fitted_response,
)
from affectboard_scoring import load_challenge

SHORT = Options(short=True)


@pytest.mark.parametrize("lag", [0.5, 3.0])
def test_the_raters_delay_is_learned(lag, talk, workspace):
    timeline = runner.recipe_for(
        "botw-svr", load_challenge(talk).tracks[0], SHORT, workspace
    ).timeline_of("train")
    true = np.eye(BANDS)[list(LAGS).index(lag)]
    ratings = np.random.default_rng(0).normal(size=(sum(map(len, timeline.transcripts)), 2))
    labels = exposure(timeline, true) @ ratings + 0.3
    assert delay_of(fitted_response(timeline, ratings, labels)) == pytest.approx(
        delay_of(true), abs=0.05
    )


def test_an_utterance_is_felt_after_the_filters_lag():
    timeline = Timeline(["a"], [[Utterance(1, 3, "ja")]], np.array([12]), np.zeros(1), 0.5)
    felt = exposure(timeline, np.eye(BANDS)[list(LAGS).index(1)])
    assert felt.toarray().ravel().tolist() == [0, 0, 0, 0, 0, 1, 1, 1, 1, 0, 0, 0]

import numpy as np
import pytest
from scipy import sparse

from affectboard_baselines import runner
from affectboard_baselines.features.bags import bags, vocabulary_of
from affectboard_baselines.media.timeline import Timeline
from affectboard_baselines.media.transcripts import read_transcript
from affectboard_baselines.options import Options
from affectboard_scoring import load_challenge
from benchmarks.plain_text import counted_frame_by_frame

SHORT = Options(short=True)


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "a.csv").write_bytes(text.encode(encoding))
        return read_transcript(tmp_path / "a.csv")

    return read


def test_a_worked_example(read):
    overlapping = read("4.00;6.00;'Schön, schön!'\n5.00;5.60;'geht's <laughter>, einmal'\n")
    other = read("0.00;1.00;'<Laughter> GEHT\u2019S'\n")
    timeline = Timeline(
        list("abc"), [overlapping, read(""), other], np.array([120, 10, 50]), np.zeros(3), 0.1
    )
    assert timeline.words[0].times.tolist() == [4.5, 5.5, 5.1, 5.3, 5.5]
    vocabulary = vocabulary_of(timeline)
    assert vocabulary == ["<laughter>", "geht's", "schön"]

    # A word at t is counted from t - 3 s up to t + 3 s, and then 1 s later.
    counts = np.zeros((180, 3))
    counts[33:93, 0] += 1  # 5.3 s
    counts[31:91, 1] += 1  # 5.1 s
    counts[25:85, 2] += 1  # 4.5 s
    counts[35:95, 2] += 1  # 5.5 s
    counts[130:173, 0] += 1  # 0.25 s into the third recording, which starts at row 130
    counts[130:178, 1] += 1  # 0.75 s
    np.testing.assert_allclose(
        bags(timeline, vocabulary, 1.0).toarray(), np.log10(counts + 1), atol=1e-7
    )


@pytest.mark.parametrize("delay", [0, 2.5])
def test_features_equal_those_counted_frame_by_frame(delay, talk, workspace):
    timeline = runner.recipe_for(
        "botw-svr", load_challenge(talk).tracks[0], SHORT, workspace
    ).timeline_of("validation")
    vocabulary = vocabulary_of(timeline)[::2]
    features = bags(timeline, vocabulary, delay)
    np.testing.assert_allclose(
        features.toarray(), counted_frame_by_frame(timeline, vocabulary, delay), atol=1e-7
    )
    assert features.data.all()


def test_silence_alone_gives_zeros():
    features = bags(Timeline(["a"], [[]], np.array([5]), np.zeros(1), 0.1), ["ja"], 0)
    assert (features.shape, features.nnz) == ((5, 1), 0)


def test_exported_features_open_with_scipy(talk, workspace, tmp_path):
    track = load_challenge(talk).tracks[0]
    assert runner.export_features("botw", track, SHORT, workspace, tmp_path / "features")
    matrix, named = sparse.load_npz(tmp_path / "features"), np.load(tmp_path / "features")
    assert matrix.shape == (track.labels.frames.sum(), len(named["vocabulary"]))
    assert (named["names"][-1], named["times"][1]) == ("Test_01", 0.1)

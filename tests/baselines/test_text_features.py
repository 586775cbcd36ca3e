import numpy as np
import pytest
from scipy import sparse

from affectboard_baselines import runner
from affectboard_baselines.catalogue import Options
from affectboard_baselines.text.bags import bags, vocabulary_of
from affectboard_baselines.text.response import BANDS, LAGS, delay_of, exposure, fitted_response
from affectboard_baselines.text.svr import BotwSvr
from affectboard_baselines.text.timeline import Timeline
from affectboard_baselines.text.transcripts import read_transcript
from affectboard_baselines.text.utterance import Utterance
from affectboard_baselines.text.words import words_of
from affectboard_scoring import Refusal, load_challenge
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

    counts = np.zeros(
        (180, 3)
    )  # a word at t is counted from t - 3 s up to t + 3 s, and then 1 s later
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
    timeline = BotwSvr(load_challenge(talk).tracks[0], SHORT, workspace).timelines["validation"]
    vocabulary = vocabulary_of(timeline)[::2]
    features = bags(timeline, vocabulary, delay)
    np.testing.assert_allclose(
        features.toarray(), counted_frame_by_frame(timeline, vocabulary, delay), atol=1e-7
    )
    assert features.data.all()


def test_silence_alone_gives_zeros():
    features = bags(Timeline(["a"], [[]], np.array([5]), np.zeros(1), 0.1), ["ja"], 0)
    assert (features.shape, features.nnz) == ((5, 1), 0)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("„Groß“ - GROSS … mu\u0308de?", ["gross", "gross", "müde"]),
        ("ja,ja\u2014'tis well-known", ["ja", "ja", "tis", "well-known"]),
        ("so<slight laughter>. 1 < 2", ["so", "<slight laughter>", "1", "2"]),
        ("यह अच्छा है। Очень!", ["यह", "अच्छा", "है", "очень"]),
    ],
)
def test_words_are_folded_and_lose_their_punctuation(text, expected):
    assert words_of([Utterance(0, 1, text)]).folded == expected


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("1.2;3.45;'so; geht's, schön'\n", "utf-8-sig"),
        ("start;end;text\r\n\r\n1,2;3,45;'so; geht's, schön';\r\n", "utf-16"),
        ("1.2\t3.45\tso; geht's, schön", "cp1252"),
        ('"1.2","3.45","\'so; geht\'s, schön\'"\r', "utf-8"),
    ],
)
def test_transcripts_are_read_as_people_save_them(text, encoding, read):
    assert read(text, encoding) == [Utterance(1.2, 3.45, "so; geht's, schön")]


@pytest.mark.parametrize(
    "line",
    [
        "3;2;'backwards'",
        "0:01;0:02;'clock'",
        "0;1.2;3.4;'index'",
        "1;2;A;'speaker'",
        "1;2;'a';'b'",
        "only words",
        "n/a;2;'first'\n3;4;'b'",
        "start;duration;said\n1;2;a",
        "start;finish;who;said\n1;2;A;b",
    ],
)
def test_a_line_that_could_be_misread_is_refused(line, read):
    with pytest.raises(Refusal, match="line 1"):
        read(line)


def test_a_faulty_transcript_is_named_and_an_empty_one_is_noted(own_talk, workspace, tmp_path):
    (own_talk / "transcriptions/Test_01.csv").write_text("")
    record = runner.train(
        "botw-svr", load_challenge(own_talk).tracks[0], SHORT, workspace, tmp_path
    )
    assert record["notes"] == ["These transcripts are empty: Test_01."]
    assert record["settings"]["delay"] == 1.0
    (own_talk / "transcriptions/Train_02.csv").write_text("1;2;'ja'\nnein\n")
    with pytest.raises(Refusal, match=r"Train_02\.csv.*line 2"):
        runner.train("botw-svr", load_challenge(own_talk).tracks[0], SHORT, workspace, tmp_path)


def test_exported_features_open_with_scipy(talk, workspace, tmp_path):
    track = load_challenge(talk).tracks[0]
    assert runner.export_features("botw", track, SHORT, workspace, tmp_path / "features")
    matrix, named = sparse.load_npz(tmp_path / "features"), np.load(tmp_path / "features")
    assert matrix.shape == (track.labels.frames.sum(), len(named["vocabulary"]))
    assert (named["names"][-1], named["times"][1]) == ("Test_01", 0.1)


@pytest.mark.parametrize("lag", [0.5, 3.0])
def test_the_raters_delay_is_learned(lag, talk, workspace):
    timeline = BotwSvr(load_challenge(talk).tracks[0], SHORT, workspace).timelines["train"]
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

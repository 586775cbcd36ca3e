import json
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest

from affectboard_scoring import ChallengeError, Refusal, load_challenge, rank_intervals
from affectboard_scoring.challenge.downloads import downloads
from affectboard_scoring.challenge.overview import require_ready
from affectboard_scoring.challenge.scorer_trial import try_scorer
from affectboard_scoring.data.answer_key import AnswerKey
from affectboard_scoring.scorer.own import program
from affectboard_scoring.scorer.own.answers import Answer, ScorerFailure
from affectboard_scoring.scorer.own.reports import own_reports
from affectboard_scoring.scorer.own.requests import Case, request_for
from tests.support.corpora import edit_table, predictions, redefine, small_bursts
from tests.support.field import MAKERS, Field
from tests.support.own_scorers import MAE, open_vocabulary, with_scorer


@pytest.fixture
def folder(tmp_path):
    return small_bursts(tmp_path / "challenge")


@pytest.fixture
def run(tmp_path, monkeypatch):
    """The real program, but in this process, which has pandas already."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def run(track, request, seconds):
        (tmp_path / "request").write_bytes(request)
        script = track.scorer_paths[track.definition.scorer.file]
        program.main(script, tmp_path / "request", tmp_path / "answer")
        return Answer.read((tmp_path / "answer").read_bytes())

    return run


def report_of(run, track, seed=0, split="test"):
    scored = [(track.scorer(split), track.check(predictions(track, seed, split=split), split))]
    return own_reports(track.spec, scored, partial(run, track))[0]


def trial_of(run, folder, code, **keys):
    track = load_challenge(with_scorer(folder, code, **keys)).track("two")
    return try_scorer(track, partial(run, track))


def seen_by_scorer(track, file, split, uses=None):
    seen = []

    def score(labels, predictions, items):
        seen.extend([labels, predictions, items])
        return 0

    request = request_for([Case(track.scorer(split), track.check(file, split))], None)
    case = program.Case(json.loads(request)["cases"][0], score)
    case.score(np.ones(len(case.groups), int) if uses is None else uses(case.groups))
    return seen


def test_it_is_paired_with_built_in_metrics_resample_by_resample(folder, run):
    redefine(folder, lambda table: [one.update(metrics=["mae"]) for one in table["tracks"][1:2]])
    plain = load_challenge(folder).track("two")
    expected = plain.score(predictions(plain), "test")
    with_scorer(folder, interval_seconds=600, keys={"metrics": ["ccc"]})
    report = report_of(run, load_challenge(folder).track("two"))
    assert [one.title for one in report.metrics] == ["Mean error", "Hits", "CCC"]
    assert report.score == pytest.approx(expected.metrics["mae"])
    assert report.by_metric["ccc"] == pytest.approx(expected.metrics["ccc"])
    assert report.resamples == pytest.approx(expected.report.resamples)
    assert (report.drawn, report.ranking.higher_is_better) == (1000, False)


@pytest.mark.parametrize(("seconds", "drawn"), [(250, 200), (99, 0), (1.5, 0)])
def test_a_slow_scorer_gets_the_first_whole_hundreds(folder, run, monkeypatch, seconds, drawn):
    """On this clock each call takes a second."""
    code = "import time\ndef score(labels, predictions):\n time.now += 1\n return len(labels)"
    monkeypatch.setattr("time.now", 0, raising=False)
    clock = type("Clock", (), {"monotonic": lambda: sys.modules["time"].now})
    monkeypatch.setattr(program, "time", clock)
    track = load_challenge(with_scorer(folder, code, interval_seconds=seconds)).track("two")
    report, scorer = report_of(run, track), track.scorer("test")
    sizes = next(scorer.draws.batches()) @ np.bincount(scorer.key.groups)
    assert report.resamples == [*sizes[:drawn], *[None] * (1000 - drawn)]
    assert report.drawn == drawn
    assert (report.interval is None) == (drawn == 0)
    assert sys.modules["time"].now <= 1 + min(
        drawn + 10, seconds
    )  # it does not begin what it cannot finish


def test_resamples_that_were_never_made_are_no_defeats(folder):
    track = load_challenge(folder).track("two")
    best, middle, last = (track.score(predictions(track, 1, one), "test") for one in (0, 0.5, 1))
    best.report.resamples[200:] = [None] * 800
    middle.report.resamples = [None] * 1000
    assert rank_intervals([best, middle, last]) == [(1, 1), (2, 2), (3, 3)]


@pytest.mark.parametrize("name", MAKERS)
def test_every_layout_gives_aligned_tables_with_a_unique_index(name, tmp_path):
    field = Field(name, tmp_path)
    run = field.runs[0]
    track = load_challenge(field.definition, field.corpus).track(run.track)
    labels, given, items = seen_by_scorer(track, run.file, run.split, lambda groups: groups % 3)
    assert list(labels) == list(given) == track.kind.targets
    assert labels.index.equals(given.index)
    assert labels.index.equals(items.index)
    assert labels.index.is_unique
    frame = ["frame"] if track.kind.options.has_frames else []
    assert labels.index.names == [*track.item_list.id_columns, *frame]
    assert labels.notna().any(axis=1).all()
    for target in given:
        classes = track.kind.classes_of(target)
        assert set(given[target]) <= set(classes) if classes else given[target].dtype == float


def test_rows_are_those_of_their_ids_and_copies_are_marked(tmp_path):
    folder = open_vocabulary(tmp_path / "example")
    track, file = load_challenge(folder).track("words"), folder / "validation-run.csv"
    sent = pd.read_csv(file, index_col="name")
    table = pd.read_csv(folder / "labels.csv", index_col="name").loc[sent.index]
    labels, given, items = seen_by_scorer(track, sent[::-1].reset_index(), "validation")
    assert given.to_dict() == sent.to_dict()
    assert labels.join(items).to_dict() == table[["openset", "speaker"]].to_dict()
    labels, _, items = seen_by_scorer(track, file, "validation", lambda groups: 2 * (groups == 0))
    first = table[table.speaker == table.speaker.min()]
    assert list(labels.index) == [*first.index, *(first.index + "#2")]
    assert list(labels.openset) == 2 * list(first.openset)
    assert items.speaker.nunique() == 2


@pytest.mark.parametrize(
    ("body", "told"),
    [
        ("labels['nothing']", "line 2, in score"),
        ("pass", "returned None"),
        ("return 'good'", "type str"),
        ("return {'A': [1, 2]}", "'A' is a value of the type list"),
        ("return {}", "needs an entry"),
        ("return {1: 0.5}", "texts as its keys"),
        ("raise SystemExit(0)", "SystemExit"),
        ("return float('nan')", "no finite Score"),
        ("return {'x' * 41: 1}", "40 characters"),
        ("return {'F 1': 1, 'f-1': 1}", "like another metric"),
        ("return {str(n): n for n in range(21)}", "Keep 20"),
        ("return {'A': 1, str(labels.iloc[0, 0]): 1}", "same keys"),
        ("return (labels == predictions).values.mean()", "higher_is_better = true"),
        ("return (", "SyntaxError"),
    ],
)
def test_the_trial_says_what_is_wrong(folder, run, body, told):
    with pytest.raises(ScorerFailure, match=told) as failure:
        trial_of(run, folder, f"def score(labels, predictions):\n    {body}")
    assert "program.py" not in str(failure.value)


def test_the_trial_finds_a_scorer_that_fails_on_resamples(folder, run):
    code = "def score(labels, predictions):\n assert '#' not in labels.index[-1]\n return 1"
    with pytest.raises(ScorerFailure, match=r"(?s)failed on the resamples.*AssertionError"):
        trial_of(run, folder, code, interval_seconds=0.5)


def test_the_trial_fixes_names_and_directions(folder, run):
    trial = trial_of(run, folder, MAE)
    found = [(one.name, one.title, one.higher_is_better) for one in trial.spec.metrics]
    assert found == [("mean_error", "Mean error", False), ("hits", "Hits", True)]
    assert "perfect submission gets Mean error 0.0000, Hits 1.0000" in trial.notes[-1]
    track = load_challenge(with_scorer(folder, MAE.replace("Hits", "Other"))).track("two")
    scored = [(track.scorer("test"), track.check(predictions(track)))]
    with pytest.raises(ScorerFailure, match="same keys"):
        own_reports(trial.spec, scored, partial(run, track))


def test_what_is_not_finite_is_undefined(folder, run):
    code = """
    import numpy as np, pandas as pd
    def score(labels, predictions):
        return pd.Series({"A": np.inf, "B": np.nan, "C": np.float32(2)})
    """
    report = report_of(run, load_challenge(with_scorer(folder, code)).track("two"))
    assert report.by_metric == {"a": None, "b": None, "c": 2}


def test_it_runs_only_where_the_folder_is_trusted(folder, tmp_path):
    mark = tmp_path / "ran"
    with_scorer(folder, f"open({str(mark)!r}, 'w')\n{MAE}")
    challenge = load_challenge(folder)
    require_ready(challenge)
    track = challenge.track("two")
    file = predictions(track)
    for attempt in (
        lambda: track.score(file, "test"),
        lambda: track.compare(file, file, "test"),
        lambda: track.scorer("test").report(track.check(file).values),
        lambda: track.scorer("test").score(track.check(file).values),
    ):
        with pytest.raises(ChallengeError, match="--trust"):
            attempt()
    assert track.without_scorer.score(file, "test").metric == "ccc"
    assert not mark.exists()
    assert load_challenge(folder, trust=True).track("two").score(file, "test").score > 0
    assert mark.exists()


def handed_out(folder):
    challenge = load_challenge(folder)
    require_ready(challenge)
    return {path: content for one in downloads(challenge) for path, content in one.files.items()}


def test_beside_the_definition_it_gets_neither_labels_nor_media(tmp_path):
    folder = open_vocabulary(tmp_path / "example")
    (folder / "words.txt").write_text("glad")
    (folder / ".env").write_text("secret")
    (folder / "link.csv").symlink_to("labels.csv")
    with_scorer(folder, track="words", file="score.py")
    files = load_challenge(folder).track("words").scorer_files
    assert list(files) == ["score.py", "validation-run.csv", "words.txt"]
    assert not set(files) & set(handed_out(folder))
    with (folder / "corpus.zip").open("wb") as large:
        large.truncate(200_000_000)
    with pytest.raises(ChallengeError, match=r"corpus.zip.*folder of its own"):
        handed_out(folder)


def test_it_is_handed_out_only_on_purpose_and_never_with_labels(folder):
    redefine(with_scorer(folder), downloads=[{"name": "kit", "path": "scorer"}])
    with pytest.raises(ChallengeError, match=r"scorer/score\.py would be given"):
        handed_out(folder)
    redefine(with_scorer(folder, share=True), downloads=[])
    assert "scorer/score.py" in handed_out(folder)
    (folder / "scorer/perfect.csv").write_bytes(
        predictions(load_challenge(folder).track("two"), 0, 0)
    )
    with pytest.raises(ChallengeError, match="holds the test labels"):
        handed_out(folder)
    with pytest.raises(ChallengeError, match="folder of its own"):
        handed_out(with_scorer(folder, file="score.py", share=True))


def test_a_copy_without_the_scorer_checks_files_and_says_why_it_cannot_score(folder, tmp_path):
    for path, text in handed_out(with_scorer(folder)).items():
        (tmp_path / "copy" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "copy" / path).write_text(text)
    track = load_challenge(tmp_path / "copy", trust=True).track("two")
    file = predictions(track, split="validation")
    assert track.check(file, "validation").values.shape == (2, 40)
    with pytest.raises(ChallengeError, match="keep their scorer to themselves"):
        track.score(file)


class TestFreeText:
    @pytest.fixture
    def track(self, tmp_path):
        return load_challenge(open_vocabulary(tmp_path / "example")).track("words")

    def table(self, track, *cells):
        ids = track.manifest("test").ids.to_pylist()
        return pd.DataFrame({"name": ids, "openset": [*cells, *["calm"] * (len(ids) - len(cells))]})

    def test_cells_stay_as_they_were_written(self, track):
        cells = ["NA", "None", "007", "1.50", "=1+1", 'a "b", c', "two\nlines", "喜, 怒", "", "nan"]
        file = self.table(track, *cells).to_csv(index=False).encode()
        assert list(seen_by_scorer(track, file, "test")[1].openset[: len(cells)]) == cells
        checked = track.check(file)
        assert [warning.code for warning in checked.warnings] == ["empty_text"]
        assert track.check(checked.to_csv().encode()).fingerprint == checked.fingerprint
        assert track.check(self.table(track, "na", *cells[1:])).fingerprint != checked.fingerprint

    def test_an_accent_is_the_same_however_it_is_stored(self, track):
        composed, apart = (track.check(self.table(track, one)) for one in ("\xe9", "e\u0301"))
        assert composed.fingerprint == apart.fingerprint

    def test_long_cells_and_an_unfilled_template_are_refused(self, track):
        track.check(self.table(track, "é" * 300))
        with pytest.raises(Refusal, match="1 text is longer than 300 characters"):
            track.check(self.table(track, "é" * 301))
        with pytest.raises(Refusal, match="40 values are empty"):
            track.check(track.template().encode())

    def test_a_key_holds_the_texts_of_its_split_and_nothing_else_does(self, track):
        folder = track.corpus.folder
        edit_table(
            folder / "labels.csv",
            lambda table: table.assign(
                openset=table.openset.where(table.split != "test", table.openset + ", withheld")
            ),
        )
        track = load_challenge(folder).track("words")
        key = AnswerKey.from_bytes(track.answer_key("test").to_bytes())
        assert all(key.texts[code].endswith("withheld") for code in key.values[0])
        assert b"withheld" not in track.answer_key("validation").to_bytes()
        assert b"withheld" not in track.manifest("test").to_bytes()
        tables = [text for path, text in handed_out(folder).items() if path.startswith("words/")]
        assert len(tables) == 3
        assert not any("withheld" in text for text in tables)

    def test_it_needs_a_scorer(self, track):
        redefine(track.corpus.folder, lambda table: table["tracks"][0].pop("scorer"))
        with pytest.raises(ChallengeError, match="name a scorer"):
            load_challenge(track.corpus.folder)


def test_texts_can_be_one_part_of_a_track_and_can_have_frames(tmp_path):
    folder = open_vocabulary(tmp_path / "example")
    edit_table(folder / "labels.csv", lambda table: table.assign(length=table.openset.str.len()))
    parts = [
        {"slug": "words", "kind": "free", "targets": ["openset"]},
        {"slug": "size", "kind": "regression", "targets": ["length"]},
    ]
    own = {"slug": "mixed", "labels": "labels.csv", "parts": parts, "scorer": "scorer/score.py"}
    track = load_challenge(redefine(folder, tracks=[own])).track("mixed")
    table = pd.read_csv(folder / "labels.csv").query("split == 'test'")
    labels, given, _ = seen_by_scorer(track, table[["name", "openset", "length"]], "test")
    assert labels.equals(given)
    assert labels.length.dtype == float
    assert list(labels.openset.str.len()) == list(labels.length)

    frames = table[["name"]].merge(pd.DataFrame({"time": [0, 1], "said": ["a", "b, c"]}), "cross")
    (folder / "frames").mkdir()
    for name in pd.read_csv(folder / "labels.csv").name:
        (folder / f"frames/{name}.csv").write_text('time,said\n0,a\n1,"b, c"\n')
    own = {"slug": "timed", "kind": "free", "step": 1, "labels": "frames", "targets": ["said"]}
    data = {"id": "name", "items": "labels.csv"}
    redefine(folder, data=data, tracks=[own | {"scorer": "scorer/score.py"}])
    labels, given, _ = seen_by_scorer(load_challenge(folder).track("timed"), frames, "test")
    assert labels.equals(given)
    assert set(given.said.xs(1, level="frame")) == {"b, c"}

from affectboard_scoring import load_challenge
from affectboard_scoring.contract import process
from affectboard_scoring.scorer.predictions import Predictions
from tests.support.corpora import small_bursts


def test_a_command_s_threads_and_a_scorer_s_memory_change_no_report(tmp_path, monkeypatch):
    folder = small_bursts(tmp_path / "challenge")
    used = load_challenge(folder).track("culture")
    labels = used.answer_key("test").values
    files = [
        Predictions(used.manifest("test"), values).to_csv().encode()
        for values in (labels[::-1], labels[:, ::-1], labels * 0)
    ]
    expected = [used.score(file, "test").report for file in files]
    monkeypatch.setattr(process, "is_command", True)
    monkeypatch.setattr(process, "_WORTH_SHARING", 1)
    for file, report in zip(files, expected, strict=True):
        assert load_challenge(folder).track("culture").score(file, "test").report == report

import pytest

from affectboard_baselines import runner
from affectboard_baselines.options import Options
from affectboard_scoring import Refusal, load_challenge

SHORT = Options(short=True)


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

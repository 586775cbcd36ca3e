import pytest

from affectboard_baselines import runner
from affectboard_baselines.options import Options
from affectboard_scoring import Refusal, load_challenge
from tests.baselines.planted import track_in
from tests.baselines.written import write_texts
from tests.support.corpora import edit_table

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


def test_the_loss_is_the_absolute_one(workspace, tmp_path):
    """It follows the median, so a few wild labels move nothing."""

    def spoil(table):
        table.loc[:190:20, "joy"] = 500

    edit_table(write_texts(tmp_path) / "labels.csv", spoil)
    record = runner.train("botw-svr", track_in(tmp_path, "numbers"), SHORT, workspace, tmp_path)
    assert record["held_out"] > 0.8

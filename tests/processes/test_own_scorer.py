"""A track with an organizer's scorer, through the operator's commands."""

import pytest

from affectboard_scoring.contract.rounding import score_text
from tests.support.corpora import predictions
from tests.support.own_scorers import with_scorer
from tests.support.running import Site

pytestmark = [pytest.mark.slow, pytest.mark.thorough]
SLUG = "demo-bursts"


def test_it_scores_baselines_and_outlives_a_restore_and_the_deletion_of_a_copy(
    tmp_path, site, source, sandbox_environment
):
    track = source.track("two")
    folder = with_scorer(source.folder, interval_seconds=30)
    site.environment |= sandbox_environment

    def is_scored_rightly(site, token, seed):
        data = predictions(track, seed)
        error = abs(track.check(data).values - track.answer_key("test").values).mean()
        sent = site.submit(token, SLUG, "two", data).json()
        [score] = site.outcome(token, sent["id"])["scores"]
        return score["score"] == round(error, 4)

    site.admin("load_challenge", folder)
    printed = site.admin("run_baselines", SLUG, "--system", "chance", "--track", "two")
    (token,) = site.enrol(SLUG, 1)
    site.serve().wait_until_up("scorers")
    assert is_scored_rightly(site, token, 1)
    [baseline] = [entry for entry in site.entries(SLUG, "two") if entry["system"]]
    assert "Mean error" in printed
    assert score_text(baseline["score"]) in printed

    site.admin("copy_challenge", SLUG, "next", "--title=Next", "--organizer=chair@example.org")
    assert len(list(site.home.glob("**/challenges/*/scorers/*"))) == 2
    site.admin("delete_challenge", "next", "--confirm=next")
    assert len(list(site.home.glob("**/challenges/*/scorers/*"))) == 1
    site.admin("backup", tmp_path / "backup")
    site.stop()

    with Site(tmp_path / "restored", **sandbox_environment) as restored:
        restored.admin("restore", tmp_path / "backup")
        restored.serve().wait_until_up("scorers")
        assert is_scored_rightly(restored, token, 2)

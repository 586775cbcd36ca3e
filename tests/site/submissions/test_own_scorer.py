"""With the real engine. Each load and each score starts a container."""

import io
import zipfile

import pytest

from affectboard.backups.named_files import named_by
from affectboard.celery import SCORERS, SIDE
from affectboard.challenges.exposure import exposure
from affectboard.challenges.models import Challenge
from affectboard.challenges.stored import scorers
from affectboard.ending.copying import copy_challenge
from affectboard.loading import labels
from affectboard.loading.uploads import preview_upload
from affectboard.publishing.paper.pack import paper_pack
from affectboard.runtime import storage
from affectboard.runtime.errors import Conflict, Invalid
from affectboard.runtime.models import Heartbeat
from affectboard.submissions import scorer_calls, scorer_failures
from affectboard.submissions.models import Submission
from affectboard.submissions.retrying import retry
from affectboard.submissions.scorer_calls import in_command
from affectboard_scoring import ChallengeError
from tests.support.corpora import redefine
from tests.support.own_scorers import MAE, open_vocabulary, with_scorer
from tests.support.world import World, api, browser, load_folder, person, work

pytestmark = pytest.mark.django_db
# It passes its trial, whose predictions are all labels.
FAILS_ON_LARGE = f"""{MAE}
plain = score
def score(labels, predictions):
    if predictions.values.max() > 50:
        print("printed secret")
        raise ValueError("raised secret")
    return plain(labels, predictions)
"""


def thorough(test):
    return pytest.mark.slow(pytest.mark.thorough(test))


@pytest.fixture
def world_with(sandboxed, folder):
    def make(code=MAE, **scorer):
        with in_command():
            return World(with_scorer(folder, code, **scorer))

    return make


def large(world, seed):
    header, first, rest = world.file(seed).split(b"\n", 2)
    return b"\n".join([header, first.rpartition(b",")[0] + b",99", rest])


def mean_error(world, data, key=None):
    track = world.source.track("two")
    errors = abs(track.check(data).values - track.answer_key("test").values)
    return round(errors[:, slice(None) if key is None else key.chosen].mean(), 4)


def test_both_parts_are_scored_on_the_queue_for_scorers_and_teams_see_one_number(world_with):
    world = world_with(interval_seconds=0.001)
    phase = world.phase(private_share=0.5)
    user, data = world.captain(), world.file()
    submission = world.submit(user, data)
    ordinary = world.submit(user, track="high")
    work()
    assert Submission.objects.get(pk=ordinary.pk).status == "scored"
    assert Submission.objects.get(pk=submission.pk).status == "queued"
    work([SCORERS])

    parts = scorers(world.challenge.labels, world.track(), phase)
    expected = {part: mean_error(world, data, one.key) for part, one in parts.items()}
    told = api(world.organizer).get(f"/api/v1/submissions/{submission.pk}").json()["scores"]
    assert {one["part"]: one["score"] for one in told} == expected
    assert list(told[0]["metrics"]) == ["mean_error", "hits"]
    [own] = api(user).get(f"/api/v1/submissions/{submission.pk}").json()["scores"]
    assert own["metrics"] == {"mean_error": expected["public"]}
    assert (own["interval"], own["resamples"]) == (None, 0)
    board = api().get(f"{world.api}/tracks/two/leaderboard").json()
    assert (board["resamples"], board["entries"][0]["rank"]) == (0, 1)
    assert "There are no intervals" in browser().get(f"{world.page}/tracks/two/leaderboard/").text
    page = browser(world.organizer).get(submission.get_absolute_url())
    assert "Scores by attribute cannot be worked out" in page.text

    for file in world.challenge.labels.files.all():
        with zipfile.ZipFile(io.BytesIO(storage.read(file.stored))) as archive:
            assert not [name for name in archive.namelist() if "scorer" in name]


@thorough
def test_the_bound_counts_the_runs_of_code_that_failures_make_free(world_with):
    world = world_with()
    world.phase(takes="code", feedback="none", cap=1, cap_scope="challenge")
    assert "at most 32 bytes of the test inputs" in exposure(world.challenge)  # 11 times 23.1 bits


def test_a_failure_returns_the_attempt_and_only_organizers_learn_why(
    world_with, mail_to, monkeypatch
):
    monkeypatch.setattr(scorer_failures, "MOST_FAILURES", 1)
    world = world_with(FAILS_ON_LARGE)
    user = world.captain()
    submission = world.submit(user, large(world, 1))
    work([SCORERS])
    assert world.used(user) == 0
    address = submission.get_absolute_url()
    for_team = [
        browser(user).get(address).text,
        api(user).get(f"/api/v1/submissions/{submission.pk}").text,
        mail_to(user.email),
    ]
    assert "could not score" in for_team[0]
    assert not any("secret" in text or "Traceback" in text for text in for_team)
    page = browser(world.organizer).get(address).text
    assert "ValueError: raised secret" in page
    assert "printed secret" in page
    for again in (lambda: world.submit(user), lambda: retry(user, submission)):
        with pytest.raises(Conflict, match="once they have changed it"):
            again()
    world.submit(user, track="high")
    world.submit(world.captain())


def test_without_an_engine_or_its_image_it_is_refused_with_the_remedy(folder, settings):
    with_scorer(folder, image="another")
    settings.ENGINE = ""
    with pytest.raises(Invalid, match="AFFECTBOARD_ENGINE"):
        load_folder(folder)
    settings.ENGINE = "podman"
    with pytest.raises(Invalid, match="AFFECTBOARD_IMAGES"):
        load_folder(folder)
    with pytest.raises(Invalid, match="the scorer's keys memory_gb"):
        load_folder(with_scorer(folder, memory_gb=4096))
    assert not Challenge.objects.exists()


def test_the_web_process_never_starts_a_container(folder, settings, tmp_path):
    settings.ENGINE = str(tmp_path / "no-such-engine")
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for file in with_scorer(folder).rglob("*"):
            archive.write(file, file.relative_to(folder))
    packed.seek(0)
    with pytest.raises(Conflict, match="worker scorers"):
        preview_upload(person(), None, packed, overwrite=False)


@thorough
def test_a_trial_may_have_more_calls_than_the_sites_time_limit_allows_for(world_with, settings):
    settings.MAX_MINUTES = 2  # enough for both parts of a submission
    assert world_with(seconds=60).challenge.labels.specs["two"].scorer.tried


@thorough
def test_a_failure_that_nobody_fetched_is_not_kept_as_the_answer(sandboxed, folder, monkeypatch):
    def die_waiting(job, packed):
        job.answer, job.due_at = '{"error": "It ran out of time."}', None
        job.save()
        raise KeyboardInterrupt

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(Heartbeat, "served_queues", lambda: [SCORERS])
        patched.setattr(scorer_calls, "_wait_for_worker", die_waiting)
        load_folder(with_scorer(folder))
    with in_command():
        assert World(folder).challenge.labels.specs["two"].scorer.tried


@thorough
def test_a_changed_word_list_rescores_through_the_review_and_a_copy_keeps_it(world_with, folder):
    (folder / "scorer").mkdir()
    (folder / "scorer/factor.txt").write_text("1")
    code = "def score(a, b):\n return int(open('factor.txt').read()) * abs(a - b).values.mean()"
    world = world_with(code)
    data = world.file()
    world.submit(world.captain(), data)
    work([SCORERS])
    with in_command():
        assert world.reload().startswith("Nothing changed.")
        (folder / "scorer/factor.txt").write_text("10")
        assert "The new scoring rules wait" in world.reload()
    waiting = labels.waiting_labels(world.challenge)
    work()
    assert labels.unfinished(waiting) == 1
    work([SCORERS])
    assert world.entries()[0]["score"] == mean_error(world, data)
    labels.switch_labels(world.organizer, waiting)
    assert world.entries()[0]["score"] == pytest.approx(10 * mean_error(world, data), abs=1e-3)
    world.challenge.refresh_from_db()
    with in_command():
        copy, _ = copy_challenge(None, world.challenge, "next", "Next", move_dates=False)
    files = copy.labels.specs["two"].scorer_files
    assert files.stored.startswith("challenges/next/")
    assert files.sha256 == waiting.specs["two"].scorer_files.sha256


@thorough
@pytest.mark.parametrize(
    ("body", "told"),
    [
        ("while True: pass", "ran out of time"),
        ("return len(b'x' * 2**30)", "ran out of memory"),
        ("import os; os._exit(0)", "without a score"),
    ],
)
def test_a_scorer_that_overruns_a_limit_is_refused(world_with, body, told):
    with pytest.raises(ChallengeError, match=told):
        world_with(f"def score(a, b):\n {body}", seconds=2, memory_gb=0.25)


@thorough
def test_combined_boards_comparisons_and_the_pack_say_how_many_resamples_they_have(
    world_with, folder
):
    """Its resamples are undefined after the first 300, or all where an error is huge."""
    code = """
    calls = 0
    def score(labels, predictions):
        global calls
        whole = calls in (0, 1000) and "#" not in labels.index[-1]
        calls = 0 if whole else calls + 1
        error = abs(labels.values - predictions.values).mean()
        return float("nan") if calls > 300 or (calls and error > 5) else error
    """
    redefine(folder, boards=[{"slug": "both", "tracks": ["two", "high"], "combine": "mean_rank"}])
    world = world_with(code, interval_seconds=60)
    header, *rows = world.file().splitlines()
    far_off = b"\n".join([header, *(row.partition(b",")[0] + b",99,99" for row in rows)])
    for data, noise in ((world.file(noise=0.05), 0.05), (world.file(noise=1), 0.6), (far_off, 1)):
        user = world.captain()
        world.submit(user, data)
        world.submit(user, track="high", noise=noise)
    work([SCORERS])
    for track in ("two", "both"):
        entries = world.entries(world.organizer, track)
        assert [one["rank_interval"] for one in entries] == [[1, 1], [2, 2], None]
        board = api(world.organizer).get(f"{world.api}/tracks/{track}/leaderboard").json()
        assert board["resamples"] == 300
    text = " ".join(browser().get(f"{world.page}/tracks/two/leaderboard/").text.split())
    assert "from 300 resamples" in text
    assert "It gave none for 1 entry" in text
    compared = browser(world.organizer).get(f"{world.page}/console/results/test/tracks/two/")
    assert "is better" in compared.text
    pack = {name.partition("/")[2]: one for name, one in paper_pack(world.phase(), 2, False)}
    assert pack["method.md"].count("only the first 300 resamples") == 2
    assert "No worker serves" in pack["two/fusion-is-missing.txt"]
    assert len(pack["two/significance.csv"].splitlines()) == 3
    with in_command():
        assert any(
            name.endswith("two/fusion.csv") for name, _ in paper_pack(world.phase(), 2, False)
        )


@thorough
def test_the_example_has_a_glance_and_its_scorer_is_among_its_files(sandboxed, tmp_path):
    with in_command():
        world = World(open_vocabulary(tmp_path / "example"))
    work([SIDE])
    for page in ("glance/", "baselines/", "console/baselines/", "console/data/"):
        assert browser(world.organizer).get(f"{world.page}/{page}").status_code == 200
    assert "speaker" in browser(world.organizer).get(f"{world.page}/glance/").text
    stored = world.challenge.labels.specs["words"].scorer_files.stored
    assert stored in named_by(world.challenge.labels)
    assert storage.exists(stored)
    assert stored.startswith(f"challenges/{world.slug}/")  # where a deletion looks

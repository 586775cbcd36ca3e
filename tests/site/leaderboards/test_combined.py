"""Boards that combine tracks, and boards of tracks with formulas, curves and labels."""

import csv
import io
import zipfile

import numpy as np
import pytest
from scipy.stats import rankdata

from affectboard.challenges.exposure import most_revealed
from affectboard.loading.labels import discard_labels, switch_labels
from affectboard.publishing.results import publish_results
from tests.support.world import World, api, browser, work

TRACKS = """
slug = "several"
title = "Several synthetic tracks"
eula = "EULA.md"
licence_mode = "online"

[data]
items = "labels.csv"
id = "id"
group = "speaker"

[[tracks]]
for_each = { x = "X", y = "Y" }
slug = "score-{each}"
title = "Score {each_title}"
kind = "regression"
labels = "labels.csv"
targets = ["{each}"]
metrics = ["pcc"]

[[tracks]]
slug = "error"
labels = "labels.csv"
formula = "x + y"
higher_is_better = false
parts = [
    { slug = "x", kind = "regression", targets = ["x"], metrics = ["mae"] },
    { slug = "y", kind = "regression", targets = ["y"], metrics = ["mse"] },
]

[[tracks]]
slug = "found"
kind = "detection"
labels = "labels.csv"
targets = ["joy"]
metrics = ["auc"]

[[tracks]]
slug = "tags"
kind = "multilabel"
labels = "labels.csv"
targets = ["joy", "fear"]
metrics = ["f1"]

[[phases]]
slug = "early"
split = "validation"
tracks = "score-*"

[[phases]]
slug = "test"
cap = 3
"""
BOARDS = """
[[boards]]
slug = "mean"
tracks = "score-*"

[[boards]]
slug = "loss"
formula = "error / positive(score_x)"
higher_is_better = false

[[boards]]
slug = "places"
tracks = ["score-x", "error"]
combine = "mean_rank"
"""
COMBINED = ("score-x", "score-y", "error")


def write_labels(folder, seed):
    random = np.random.default_rng(seed)
    lines = ["id,split,speaker,x,y,joy,fear"]
    for number, split in enumerate(["train"] * 20 + ["validation"] * 20 + ["test"] * 400):
        x, y = random.normal(size=2).round(3)
        lines.append(f"i{number:03},{split},s{number // 10},{x},{y},{int(x > 0)},{int(y > 0)}")
    (folder / "labels.csv").write_text("\n".join(lines) + "\n")


@pytest.fixture
def world(db, tmp_path):
    (tmp_path / "EULA.md").write_text("For research only.")
    (tmp_path / "challenge.toml").write_text(TRACKS + BOARDS)
    write_labels(tmp_path, seed=0)
    return World(tmp_path)


def enter(world, name, noise, tracks=COMBINED):
    """Returns the captain, and each file's exact result."""
    user = world.captain(name)
    files = {track: world.file(seed=ord(name[0]), noise=noise, track=track) for track in tracks}
    for track, data in files.items():
        world.submit(user, data, track)
    work()
    return user, {one: world.source.track(one).score(data, "test") for one, data in files.items()}


def by_name(world, board, viewer=None, **query):
    return {entry["name"]: entry for entry in world.entries(viewer, board, **query)}


def middle(resamples):
    return pytest.approx(np.percentile(resamples, [2.5, 97.5]), abs=1e-4)


def test_boards_combine_the_shown_scores_and_each_resample(world):
    teams = {"Ash": 0.3, "Birch": 0.33, "Cedar": 0.6}
    results = {name: enter(world, name, noise)[1] for name, noise in teams.items()}
    results["Elm"] = enter(world, "Elm", 0.1, ["score-x"])[1]
    mean, loss, places = (
        by_name(world, one, world.organizer) for one in ("mean", "loss", "places")
    )

    def ranks(track, sign):
        names = [name for name in results if track in results[name]]
        resamples = np.stack([results[name][track].resamples for name in names])
        return dict(zip(names, rankdata(-sign * resamples, "min", axis=0), strict=True))

    for name in teams:
        x, y, error = (results[name][track] for track in COMBINED)
        shown_x, shown_y, shown_error = (round(one.score, 4) for one in (x, y, error))
        assert mean[name]["score"] == round((shown_x + shown_y) / 2, 4)
        assert mean[name]["tracks"] == {"score-x": shown_x, "score-y": shown_y}
        assert mean[name]["interval"] == middle((x.resamples + y.resamples) / 2)
        assert loss[name]["score"] == round(shown_error / shown_x, 4)
        assert loss[name]["interval"] == middle(error.resamples / x.resamples)
        own = [by_name(world, track)[name]["rank"] for track in ("score-x", "error")]
        assert places[name]["score"] == sum(own) / 2
        resampled = (ranks("score-x", 1)[name] + ranks("error", -1)[name]) / 2
        assert places[name]["interval"] == middle(resampled)
    for board in (mean, loss, places):
        assert list(board)[2:] == ["Cedar", "Elm"]
        assert board["Cedar"]["rank"] == 3
        assert (board["Elm"]["rank"], board["Elm"]["score"]) == (None, None)
    assert [mean[name]["rank_interval"] for name in teams] == [[1, 2], [1, 2], [3, 3]]
    assert mean["Elm"]["missing"] == ["score-y"]
    assert next(iter(by_name(world, "mean", sort="track:score-x"))) == "Elm"
    assert "lacks score-y" in browser().get(f"{world.page}/tracks/mean/leaderboard/").text
    assert "incomplete" in browser().get(f"{world.page}/leaderboard/").text


def test_an_undefined_formula_is_unranked(world):
    user, _ = enter(world, "Ash", 0.3, ["error"])
    header, *rows = csv.reader(world.file(noise=0, track="score-x").decode().splitlines())
    reversed_rows = [",".join(header), *(f"{item},{-float(x)}" for item, x in rows)]
    world.submit(user, "\n".join(reversed_rows).encode(), "score-x")
    [entry] = world.entries(track="loss")
    assert (entry["score"], entry["rank"], entry["missing"]) == (None, None, [])
    assert "undefined" in browser().get(f"{world.page}/tracks/loss/leaderboard/").text


def test_a_baseline_needs_every_track(world):
    enter(world, "Ash", 0.1)
    world.baseline(track="score-x", noise=0.8)
    assert list(by_name(world, "mean")) == ["Ash"]
    world.baseline(track="score-y", noise=0.8)
    team, baseline = world.entries(track="mean")
    assert (team["beats_baseline"], baseline["official"], baseline["rank"]) == (True, True, None)


def test_a_combined_board_shows_no_more_than_its_tracks(world):
    world.phase(private_share=0.5)
    user, _ = enter(world, "Ash", 0.3)
    [entry] = world.entries(user, "mean")
    assert entry["interval"] == [round(end, 2) for end in entry["interval"]]
    assert entry["tracks"]["score-x"] == world.entries(user, "score-x")[0]["score"]
    final = f"{world.api}/tracks/mean/leaderboard?board=final"
    assert api(user).get(final).status_code == 404
    [private] = api(world.organizer).get(final).json()["entries"]
    assert private["score"] != entry["score"]

    world.phase(counts="chosen")
    [entry] = world.entries(user, "mean")
    assert (entry["rank"], entry["interval"], entry["rank_interval"]) == (1, None, None)
    world.phase(feedback="own")
    assert world.entries(user, "mean") == []
    publish_results(world.organizer, world.phase())
    assert world.entries(user, "mean", phase="test") == [private]


def test_combined_intervals_count_towards_what_a_team_can_learn(world):
    def revealed(boards):
        world.challenge.refresh_from_db()
        world.challenge.boards = boards
        phase = world.phase()
        phase.cap, phase.tracks = 1, ["score-x", "score-y"]
        return most_revealed(world.challenge, [phase])[0]

    # Each of two attempts adds two ends of 202 values and one mark, and a label takes one bit.
    boards = world.challenge.boards
    assert revealed(boards) - revealed([]) == pytest.approx(2 * (2 * np.log2(202) + 1), abs=1.5)


def test_boards_follow_corrected_labels_until_they_are_published(world):
    enter(world, "Ash", 0.3)
    [before] = world.entries(track="mean")
    write_labels(world.folder, seed=1)
    world.reload()
    work()
    switch_labels(world.organizer, world.challenge.label_versions.get(state="waiting"))
    [corrected] = world.entries(track="mean")
    assert corrected["score"] < 0.3 < before["score"]

    publish_results(world.organizer, world.phase())
    published = world.entries(track="mean", phase="test")
    (world.folder / "challenge.toml").write_text(TRACKS)
    world.reload()
    assert world.entries(track="mean", phase="test") == published
    assert {board["phase"] for board in api().get(f"{world.api}/boards").json()} == {"test"}


def test_a_board_stays_as_it_was_until_its_new_track_is_in_force(world):
    enter(world, "Ash", 0.3)
    write_labels(world.folder, seed=1)
    more = TRACKS.replace('y = "Y" }', 'y = "Y", joy = "Joy" }')
    (world.folder / "challenge.toml").write_text(more + BOARDS)
    before = world.entries(track="mean")
    world.reload()
    assert world.entries(track="mean") == before
    discard_labels(world.organizer, world.challenge.label_versions.get(state="waiting"))
    assert world.entries(track="mean") == before

    world.reload()
    work()
    switch_labels(world.organizer, world.challenge.label_versions.get(state="waiting"))
    assert world.entries(track="mean")[0]["missing"] == ["score-joy"]


def test_a_phase_has_only_its_own_tracks_and_their_boards(world):
    boards = api().get(f"{world.api}/boards").json()
    assert [board["slug"] for board in boards if board["phase"] == "early"] == ["mean"]
    overview = browser().get(f"{world.page}/leaderboard/?phase=early").text
    assert "tracks/score-x/" in overview
    assert "tracks/error/" not in overview
    for slug in ("error", "loss"):
        assert "phase=early" not in browser().get(f"{world.page}/tracks/{slug}/leaderboard/").text
        assert api().get(f"{world.api}/tracks/{slug}/leaderboard?phase=early").status_code == 404


def test_curves_and_tables_are_drawn_for_organizers_and_in_the_paper_pack(world):
    user, _ = enter(world, "Ash", 0.3, [*COMBINED, "found", "tags"])
    pages = {
        one.track.slug: f"/submissions/{one.pk}/" for one in world.team(user).submissions.all()
    }
    organizer = browser(world.organizer)
    assert organizer.get(pages["found"]).text.count('<polyline class="curve') == 2
    assert "<polyline" not in browser(user).get(pages["found"]).text
    assert "one number" not in organizer.get(pages["error"]).text

    reply = api(world.organizer).get(f"{world.api}/phases/test/paper")
    archive = zipfile.ZipFile(io.BytesIO(reply.getvalue()))
    names = {name.partition("/")[2] for name in archive.namelist()}
    assert {"found/best-roc.pdf", "tags/targets.pdf", "tags/best-labels.tex"} <= names
    assert {"mean/results.tex", "mean/tracks.tex", "places/significance.csv"} <= names
    assert "error/targets.csv" not in names
    export = api(world.organizer).get(f"{world.api}/exports/leaderboards").text
    assert "test,mean,live,1,Ash" in export


def test_two_entries_of_a_combined_board_are_compared_by_their_paired_resamples(world):
    results = [enter(world, name, noise) for name, noise in (("Ash", 0.2), ("Birch", 0.6))]
    enter(world, "Elm", 0.1, ["score-x"])
    client, url = browser(world.organizer), f"{world.page}/console/results/test/tracks/"
    assert f"{url}mean/" in client.get(f"{world.page}/console/results/").text
    ash, birch = (sum(own[one].resamples for one in COMBINED[:2]) / 2 for _, own in results)
    page = client.get(f"{url}mean/")
    assert page.context["comparison"].interval == middle(ash - birch)
    assert "Elm" not in page.text
    for board in ("mean", "loss", "places"):
        page = client.get(f"{url}{board}/", {"first": f"team-{world.team(results[1][0]).pk}"})
        assert "Ash is better" in page.text, board

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from affectboard.challenges.stored import scorers
from affectboard.leaderboards import analysis
from affectboard.loading import editing
from affectboard.participation import rulings, teams
from affectboard.publishing.results import publish_results
from affectboard.runtime.errors import Conflict, Denied
from affectboard.submissions.choosing import choose
from affectboard_scoring import Predictions
from tests.support.corpora import redefine
from tests.support.forms import frame
from tests.support.world import World, api, browser, hours, work


def summary(entries):
    return [(entry["rank"], entry["name"]) for entry in entries]


def right_on(world, part):
    """A file that is perfect on one part of the test split, and inverted on the other."""
    key = scorers(world.challenge.labels, world.track(), world.phase())[part].key
    return (
        Predictions(
            world.source.track("two").manifest("test"),
            np.where(key.chosen, key.values, 1 - key.values),
        )
        .to_csv()
        .encode()
    )


def test_equal_scores_share_a_rank_and_baselines_and_organizers_stand_unranked(world):
    tied = world.file(noise=0.3)
    world.submit(world.captain("Earlier"), tied)
    nudged = frame(tied.decode())
    nudged.loc[0, "Valence"] += 1e-9
    world.submit(world.captain("Later"), nudged.to_csv().encode())
    world.submit(world.captain("Weak"), noise=1)
    teams.found_team(world.sign(world.organizer), world.challenge, "Hosts")
    world.submit(world.organizer, noise=0)
    world.baseline("egemaps", noise=0.9)
    world.baseline("pretrained-audio", noise=0.1)
    entries = world.entries()
    assert [row for row in summary(entries) if row[1] != "eGeMAPS"] == [
        (None, "Hosts"),
        (None, "Pretrained audio encoder"),
        (1, "Earlier"),
        (1, "Later"),
        (3, "Weak"),
    ]
    assert [entry["system"] for entry in entries if entry["official"]] == ["egemaps"]
    ranked = [
        (entry["beats_baseline"], entry["rank_interval"][1], entry["attempts"])
        for entry in entries
        if entry["rank"]
    ]
    assert (ranked[0][0], ranked[2]) == (True, (False, 3, 1))


def test_an_error_metric_ranks_the_lowest_first(db, folder):
    world = World(redefine(folder, lambda d: d["tracks"][1].update(metrics=["rmse", "ccc"])))
    world.submit(world.captain("Far"), noise=1)
    world.submit(near := world.captain("Near"), noise=0)
    world.submit(near, noise=1)
    assert [(entry["name"], entry["score"] == 0) for entry in world.entries()] == [
        ("Near", True),
        ("Far", False),
    ]


def test_the_entry_that_counts_is_the_best_the_last_or_the_chosen(world):
    user, files = world.captain(), [world.file(noise=noise) for noise in (0.5, 0, 0.9)]
    first, *_ = [world.submit(user, data) for data in files]
    with pytest.raises(Conflict):
        choose(user, first)
    for counts, expected in (("best", 1), ("last", 2), ("chosen", 1)):
        world.phase(counts=counts)
        assert world.entries()[0]["score"] == world.true_score(files[expected])
    choose(user, first)
    assert world.entries()[0]["score"] == world.true_score(files[0])
    world.phase(closes=timezone.now())
    with pytest.raises(Denied, match="closed"):
        choose(user, first)


def test_the_private_part_decides_but_never_chooses(world):
    world.phase(private_share=0.5)
    overfit = world.captain("Overfit")
    world.submit(overfit, right_on(world, "private"))
    world.submit(overfit, right_on(world, "public"))
    world.submit(world.captain("Steady"), noise=0.4)
    assert summary(world.entries()) == [(1, "Overfit"), (2, "Steady")]
    assert [row.shift for row in analysis.rank_shift(world.phase(), world.track())] == [1, -1]
    publish_results(world.organizer, world.phase())
    final = world.entries(phase="test")
    assert (summary(final), final[1]["score"] < 0) == ([(1, "Steady"), (2, "Overfit")], True)


def test_a_freeze_holds_the_board_until_the_results(world):
    user = world.captain()
    world.submit(user, early := world.file(), at=hours(-2))
    world.phase(freezes=hours(-1))
    late = world.submit(user, noise=0)
    assert (world.entries()[0]["score"], world.entries(world.organizer)[0]["score"]) == (
        world.true_score(early),
        1,
    )
    assert api(user).get(f"/api/v1/submissions/{late.pk}").json()["score"] == 1
    publish_results(world.organizer, world.phase())
    assert world.entries(phase="test")[0]["score"] == 1


def test_publishing_fixes_the_ranking_and_later_entries_get_their_own_board(world):
    winner, other = world.captain("Winner"), world.captain("Other")
    proof = world.submit(winner, noise=0.1).proof
    world.submit(other, noise=0.8)
    with pytest.raises(Conflict, match="still being scored"):
        publish_results(world.organizer, world.phase())
    before = world.entries(world.organizer)
    publish_results(world.organizer, world.phase())
    editing.edit_phase(
        world.organizer,
        world.challenge,
        None,
        slug="post",
        title="Post",
        opens=hours(-1),
        post_challenge=True,
    )
    assert world.post(api(other), world.file(), phase="test").status_code == 403
    assert world.post(api(other), world.file(noise=0)).json()["phase"] == "post"
    teams.describe_team(
        winner, world.challenge, name="Renamed", paper_url="https://example.org/paper"
    )
    rulings.set_disqualified(world.organizer, world.team(winner), True, "Too late to matter")
    with pytest.raises(Conflict):
        world.phase(counts="last")
    assert world.entries(phase="test") == [
        before[0] | {"paper_url": "https://example.org/paper"},
        before[1],
    ]
    assert summary(world.entries(phase="post")) == [(1, "Other")]
    assert all(
        text in browser().get(f"/verify/{proof}/").text
        for text in (f"{before[0]['score']:.4f}", "Final rank", "disqualified")
    )


def test_sorting_searching_paging_and_the_own_team_pinned(world, monkeypatch):
    monkeypatch.setattr("affectboard.web.paging.PAGE_SIZE", 2)
    world.phase(detailed_scores=True)
    users = [world.captain(name) for name in ("Alpha", "Beta", "Gamma")]
    for user, noise in zip(users, (0, 0.4, 1), strict=True):
        table = frame(world.file(noise=noise).decode())
        if user == users[2]:
            table["Arousal"] = frame(world.file(noise=0).decode()).Arousal
            table["Valence"] = 1 - frame(world.file(noise=0).decode()).Valence
        world.submit(user, table.to_csv().encode())
    assert [entry["name"] for entry in world.entries(sort="target:Arousal")] == [
        "Alpha",
        "Gamma",
        "Beta",
    ]
    assert (
        summary(world.entries(q="BET"))
        == summary(world.entries(offset=1, limit=1))
        == [(2, "Beta")]
    )
    url = f"{world.page}/tracks/two/leaderboard/"
    assert "<bdi>Gamma" not in browser().get(url).text
    assert "<bdi>Gamma" in browser(users[2]).get(url).text
    assert "<bdi>Gamma" in browser(users[2]).get(f"{world.page}/leaderboard/").text


def test_no_pages_queries_grow_with_teams_or_submissions(world):
    user = world.captain()
    first = world.submit(user)
    console = [
        "",
        "people/",
        "teams/",
        "submissions/",
        "records/",
        "results/test/tracks/two/",
        f"teams/{world.team(user).pk}/",
    ]
    console += [
        f"records/{name}.csv"
        for name in ("signatures", "teams", "submissions", "leaderboards", "attempts", "log")
    ]
    pages = ["", "leaderboard/", "tracks/two/leaderboard/", "team/", "submissions/"]
    visits = [(browser(world.organizer), f"{world.page}/console/{page}") for page in console]
    visits += [
        (browser(user), url)
        for url in ("/", first.get_absolute_url(), *(f"{world.page}/{page}" for page in pages))
    ]
    visits += [
        (api(user), f"{world.api}/{route}")
        for route in ("tracks/two/leaderboard", "submissions", "team")
    ]

    def queries_after(newcomers):
        for _ in range(newcomers):
            world.submit(world.captain())
        world.submit(user)
        work()
        counts = {}
        for client, url in visits:
            with CaptureQueriesContext(connection) as queries:
                assert client.get(url).status_code == 200
            counts[url] = len(queries)
        return counts

    few, many = queries_after(1), queries_after(6)
    assert {url: count for url, count in many.items() if count > few[url]} == {}


def test_a_post_challenge_phase_gives_nothing_away_before_the_results(world):
    client = api(world.captain())
    world.baseline()
    editing.edit_phase(
        world.organizer,
        world.challenge,
        None,
        slug="post",
        title="Post",
        opens=hours(-1),
        post_challenge=True,
    )
    assert (
        world.post(client, world.file(), phase="post").status_code,
        world.entries(phase="post"),
    ) == (403, [])
    publish_results(world.organizer, world.phase())
    assert (
        world.post(client, world.file(), phase="post").status_code,
        len(world.entries(phase="post")),
    ) == (201, 2)


def test_a_repeat_says_that_it_does_not_become_the_last_entry(world):
    world.phase(counts="last")
    client, first, second = api(world.captain()), world.file(), world.file()
    replies = [world.post(client, data).json() for data in (first, second, first, second)]
    assert [
        f"still submission {replies[1]['id']}" in str(reply["warnings"]) for reply in replies
    ] == [
        False,
        False,
        True,
        False,
    ]


def test_a_short_run_does_not_replace_a_full_one(world):
    full = world.baseline(noise=0.1)
    world.baseline(noise=0.9, short=True)
    assert [entry["name"] for entry in world.entries()] == [full.title]

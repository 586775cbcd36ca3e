"""Uploads wait while a board is ranked under the challenge's lock, so that is done sparingly."""

from django.db import connection

from affectboard.leaderboards import rebuilding
from affectboard.leaderboards.models import Board
from affectboard.leaderboards.ranker import Ranker
from affectboard.participation import rulings
from affectboard.publishing import results
from tests.support.corpora import redefine
from tests.support.world import hours, work


def stored(*columns):
    return list(Board.objects.order_by("pk").values_list(*columns))


def test_rules_that_no_board_rests_on_change_without_a_ranking(world):
    captain = world.captain()
    world.submit(captain, noise=0.1)
    world.submit(captain, last := world.file(noise=0.9))
    work()
    before = stored("wanted", "rankings")
    world.phase(title="Final", opens=hours(1), closes=hours(2), cap=1, daily_cap=1)
    world.phase(feedback="own", detailed_scores=True)
    redefine(world.folder, title="Another title")
    world.reload()
    assert stored("wanted", "rankings") == before
    rebuilding.rank_again(world.challenge)
    assert stored("rankings") == [(rankings,) for _, rankings in before]

    redefine(world.folder, lambda definition: definition["phases"][-1].update(counts="last"))
    world.reload()
    assert stored("built") == stored("wanted")
    assert world.entries(world.organizer, phase="test")[0]["score"] == world.true_score(last)


def test_publishing_ranks_outside_any_transaction(world, monkeypatch):
    world.submit(world.captain())
    work()
    depths, outside = set(), len(connection.atomic_blocks)

    def watched(*place):
        depths.add(len(connection.atomic_blocks))
        return Ranker(*place)

    monkeypatch.setattr(rebuilding, "Ranker", watched)
    results.publish_results(world.organizer, world.phase())
    assert depths == {outside}


def test_publishing_takes_in_a_change_that_comes_while_it_ranks(world, monkeypatch):
    cheat, other = world.captain("Cheat"), world.captain("Other")
    world.submit(cheat)
    world.submit(other)
    work()

    def overtaken(challenge, only):
        monkeypatch.undo()
        rebuilding.rank_again(challenge, only)
        rulings.set_disqualified(world.organizer, world.team(cheat), True, "A reason")

    monkeypatch.setattr(results, "rank_again", overtaken)
    results.publish_results(world.organizer, world.phase())
    assert [entry["name"] for entry in world.entries(phase="test")] == ["Other"]

"""Who sees what, and when."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from affectboard.glance.reading import find_item
from affectboard.participation.models import Signature
from tests.support.corpora import edit_table, redefine
from tests.support.glances import bursts_with, glance_of
from tests.support.world import World, browser, hours, person


@pytest.fixture
def folder(tmp_path):
    return bursts_with(tmp_path / "challenge", ["two"], seconds=0.1)


def clip(world, number):
    """The address of a point's audio, and the organizer's own file."""
    pk, track = glance_of(world).pk, world.source.track("two")
    place = (
        track.item_list.of("train")
        .ids.to_pylist()
        .index(find_item(world.challenge, pk, number)[1].id)
    )
    path = track.media_files("audio", "train")[place]
    return f"{world.page}/glance/{pk}/{number}/audio", path.read_bytes()


def check_ranges(client, url, content):
    for header, status, expected in [
        ("", 200, content),
        ("bytes=10-19", 206, content[10:20]),
        ("bytes=-7", 206, content[-7:]),
        ("bytes=40-99999999", 206, content[40:]),
    ]:
        reply = client.get(url, headers={"Range": header})
        assert (reply.status_code, reply.getvalue()) == (status, expected)
        assert reply["Content-Type"] == "audio/wav"
    assert client.get(url, headers={"Range": f"bytes={len(content)}-"}).status_code == 416


def test_a_clip_is_served_in_ranges_logged_and_refused_once_revoked(world):
    user = world.sign()
    client, (url, content) = browser(user), clip(world, 7)
    assert url in client.get(url.removesuffix("audio")).text
    check_ranges(client, url, content)
    names = list(user.downloads.values_list("name", flat=True))
    assert (len(names), names[0][-4:]) == (6, ".wav")
    assert client.get(url.replace("/7/", "/80/")).status_code == 404
    assert client.get(url.replace("audio", "video")).status_code == 404
    Signature.objects.filter(user=user).update(status="revoked")
    assert {client.get(one).status_code for one in (url, url.removesuffix("audio"))} == {403}
    assert 'id="map"' not in client.get(f"{world.page}/glance/").text
    assert user.downloads.count() == 6


@pytest.mark.slow
def test_a_bucket_serves_the_same(db, folder, bucket):
    world = World(folder)
    check_ranges(browser(world.sign()), *clip(world, 79))
    assert glance_of(world).facts.splits[0].seconds > 4


def test_the_public_sees_counts_only_and_no_rare_value(db, folder):
    def one_from_nauru(table):
        lone = table.Speaker.eq(table.Speaker[table.Split == "Train"].iloc[0])
        return table.assign(Country=lone.map({True: "Nauru", False: "Chad"}))

    edit_table(folder / "labels/data_info.csv", one_from_nauru)
    world = World(folder)
    glance_of(world)
    for user, licensed in ((None, False), (person(), False), (world.sign(), True)):
        text = browser(user).get(f"{world.page}/glance/").text
        assert "Country: Chad" in text
        assert {word in text for word in ("Nauru", "Valence", "map-data")} == {licensed}


def test_what_is_not_released_is_not_counted_or_played(db, folder):
    waits = [{"name": "audio", "phase": "test"}]
    world = World(redefine(folder, downloads=waits))
    url, _ = clip(world, 0)
    client = browser(world.sign())
    assert "not released" not in client.get(f"{world.page}/glance/").text
    world.phase(opens=hours(1))
    for viewer in (client, browser(world.organizer)):
        assert "Duration" not in viewer.get(f"{world.page}/glance/").text
        assert viewer.get(url).status_code == 403
        assert "Not released yet: audio" in viewer.get(url.removesuffix("audio")).text


def test_no_total_gives_away_the_duration_of_a_test_set_that_waits(world):
    world.phase(opens=hours(1))
    assert glance_of(world).counts(True)[1][1][3:] == ["not released", "n/a"]


def test_labels_that_wait_show_nothing(db, folder):
    world = World(redefine(folder, downloads=[{"name": "labels", "phase": "test"}]))
    url, _ = clip(world, 0)
    world.phase(opens=hours(1))
    client = browser(world.sign())
    assert "<table" not in client.get(f"{world.page}/glance/").text
    assert {client.get(one).status_code for one in (url, url.removesuffix("audio"))} == {403}


def test_an_old_tab_gets_no_item_of_corrected_data(world):
    url, _ = clip(world, 0)
    edit_table(world.folder / "labels/two_info.csv", lambda t: t.assign(Valence=t.Valence / 2))
    world.reload()
    reply = browser(world.sign()).get(url)
    assert (reply.status_code, "reload the page" in reply.text) == (404, True)


def test_the_pages_make_a_fixed_number_of_queries(world):
    url, _ = clip(world, 0)
    client = browser(world.captain())

    def queries():
        with CaptureQueriesContext(connection) as made:
            for address in (f"{world.page}/glance/", url.removesuffix("audio")):
                assert client.get(address).status_code == 200
        return len(made)

    before = queries()
    for _ in range(3):
        world.captain()
    assert queries() == before

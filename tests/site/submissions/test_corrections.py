"""What a team is told when the organizers correct the data."""

import pytest

from affectboard.loading import labels
from affectboard.publishing.results import publish_results
from affectboard.runtime.models import OutgoingMail
from affectboard.submissions.failures import fail
from tests.support.corpora import edit_table
from tests.support.world import api, browser, work


def switch(world):
    world.reload()
    work()
    labels.switch_labels(world.organizer, labels.waiting_labels(world.challenge))


def shrink_test_labels(world):
    def shrink(table):
        table.loc[table.Split == "Test", ["Valence", "Arousal"]] *= 0.8

    edit_table(world.folder / "labels/two_info.csv", shrink)


def test_a_file_that_lacks_a_new_item_gets_no_retry_and_its_team_is_asked_for_another(
    world, mail_to
):
    member = world.join(user := world.captain())
    first, second = world.submit(user), world.submit(user)
    work()
    tables = {path: path.read_text() for path in (world.folder / "labels").iterdir()}
    for path, text in tables.items():
        path.write_text(text.replace(",Val,", ",Test,", 1))
    switch(world)

    page, route = (
        browser(user).get(first.get_absolute_url()).text,
        f"/api/v1/submissions/{first.pk}",
    )
    assert ("send a new file" in page, "Try again" in page) == (True, False)
    assert "lacks items" in api(user).get(route).json()["outdated"]
    refused = api(user).post(f"{route}/retry")
    assert (refused.status_code, world.used(user)) == (409, 0)
    assert "Send a new file" in refused.json()["detail"]
    asked = OutgoingMail.objects.get(to=member.email, subject__contains="new file")
    assert f"No. {first.pk} (two), No. {second.pk} (two)" in asked.body
    assert "fault is ours" not in mail_to(user.email)
    assert "2 entries do not fit" in mail_to(world.organizer.email)

    for path, text in tables.items():  # the correction is taken back
        path.write_text(text)
    switch(world)
    assert api(user).post(f"{route}/retry").status_code == 200
    assert len(world.entries()) == 1


def test_no_retry_is_offered_without_an_attempt_for_it(world):
    world.phase(cap=1)
    broken = world.submit(user := world.captain())
    fail(world.challenge, broken.evaluations.all())
    assert "Try again" in browser(user).get(broken.get_absolute_url()).text
    world.submit(user)
    page = browser(user).get(broken.get_absolute_url()).text
    assert ("Try again" in page, "used all 1" in page) == (False, True)


def test_a_team_sees_the_score_that_it_had_before_a_correction(world):
    user = world.captain()
    changed, same = world.submit(user), world.submit(user, track="high")
    before = world.entries()[0]["score"]
    shrink_test_labels(world)
    switch(world)

    def earlier(submission):
        return api(user).get(f"/api/v1/submissions/{submission.pk}").json()["scores"][0]["earlier"]

    assert world.entries()[0]["score"] != before
    assert (earlier(changed), earlier(same)) == ([{"metric": "ccc", "score": before}], [])
    for url in (
        changed.get_absolute_url(),
        f"{world.page}/submissions/",
        f"/verify/{changed.proof}/",
    ):
        assert f"{before:.4f}" in browser(user).get(url).text


@pytest.mark.parametrize(("feedback", "earlier"), [("none", [0, 0]), ("own", [0, 1])])
def test_a_correction_shows_no_score_that_was_hidden(world, feedback, earlier):
    world.phase(feedback=feedback, private_share=0.5)
    submission = world.submit(user := world.captain())
    work()
    shrink_test_labels(world)
    world.reload()
    work()
    labels.discard_labels(world.organizer, labels.waiting_labels(world.challenge))
    shrink_test_labels(world)
    switch(world)
    publish_results(world.organizer, world.phase())
    private, public = api(user).get(f"/api/v1/submissions/{submission.pk}").json()["scores"]
    assert [len(private["earlier"]), len(public["earlier"])] == earlier

from affectboard.questions import announcing, mailing
from affectboard.runtime.models import OutgoingMail
from tests.support.open_pages import Tab, strict_browser
from tests.support.world import api, browser


def console(world, path=""):
    return Tab(strict_browser(world.organizer), f"{world.page}/console/announcements/{path}")


def recipients(subject):
    mails = OutgoingMail.objects.filter(subject__endswith=f"] {subject}")
    return sorted(mails.values_list("to", flat=True))


def test_mail_goes_to_one_tracks_teams_but_not_to_those_who_declined(world):
    captain, other = world.captain(), world.captain()
    mate, quiet = world.join(captain), world.join(captain)
    world.submit(captain, phase="validation")
    world.submit(captain)
    world.submit(other, track="type")
    mailing.choose(quiet, world.challenge, announcements=False)
    page = console(world).after("Announce", title="Of one", text="Text", track="two")
    assert "to 2 people" in page.text
    assert recipients("Of one") == sorted([captain.email, mate.email])
    assert f"for {world.track().title}" in browser().get(f"{world.page}/").text
    assert "nobody to mail" in page.after("Announce", title="A", text="B", track="high").text
    console(world).after("Announce", title="Of all", text="Text")
    assert len(recipients("Of all")) == 3


def test_editing_and_withdrawing_also_from_old_tabs(world):
    reader = world.sign()
    announcing.announce(world.organizer, world.challenge, "Deadline", "On Monday", mail=False)
    path = f"{world.challenge.announcements.get().pk}/"
    one, two, three = (console(world, path) for _ in range(3))
    one.after("Save", text="On Tuesday")
    assert not recipients("Updated: Deadline")
    assert "Nothing was saved" in two.after("Save", text="On Friday").text
    three.after("Save", title="The deadline", mail="on")
    assert recipients("Updated: The deadline") == [reader.email]
    front = browser().get(f"{world.page}/").text
    assert "On Tuesday" in front and "edited" in front

    lists, late = [console(world), console(world)], console(world, path)
    lists[0].after("Withdraw")
    assert api().get(world.api).json()["announcements"] == []
    assert "has been withdrawn" in lists[1].after("Withdraw").text
    assert "has been withdrawn" in late.after("Save", text="Too late").text

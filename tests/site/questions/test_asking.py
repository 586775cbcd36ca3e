import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from affectboard.personal_data import delete_account, export_account
from affectboard.questions import asking
from affectboard.runtime.errors import Denied, TooFast
from affectboard.runtime.models import OutgoingMail
from tests.support.open_pages import Tab, strict_browser
from tests.support.world import PASSWORD, browser, person


def tab(user, path):
    return Tab(strict_browser(user), path)


def mailed():
    """Who has got mail since the last call."""
    addresses = set(OutgoingMail.objects.values_list("to", flat=True))
    OutgoingMail.objects.all().delete()
    return addresses


def test_a_public_question_from_asking_to_its_answer(world, mail_to):
    asker, colleague, bystander = world.sign(), world.sign(), world.sign()
    mailed()
    page = tab(asker, f"{world.page}/questions/ask/").after(
        "Ask", title="Which\nrate?", text="*Hz*"
    )
    assert "<em>Hz</em>" in page.text and "not answered yet" in page.text
    assert "Which rate?" in mail_to(world.organizer.email)
    assert mailed() == {world.organizer.email}
    assert "1 question" in browser(world.organizer).get(f"{world.page}/console/").text

    tab(colleague, page.path).after("Reply", text="I think 16 kHz.")
    assert mailed() == {asker.email, world.organizer.email}
    assert asking.unanswered(world.challenge).count() == 1
    tab(world.organizer, page.path).after("Reply", text="It is 48 kHz.")
    assert mailed() == {asker.email, colleague.email}
    assert not asking.unanswered(world.challenge)
    for viewer in (None, bystander):
        assert "It is 48 kHz." in browser(viewer).get(page.path).text

    tab(asker, page.path).after("Reply", text="And the bit depth?")
    assert asking.unanswered(world.challenge).count() == 1
    tab(world.organizer, page.path).after("It needs no answer")
    assert not asking.unanswered(world.challenge)


@pytest.mark.parametrize("private", [True, False])
def test_a_private_or_hidden_question_shows_to_nobody_else(world, private):
    asker, other = world.sign(), world.sign()
    question = asking.ask(asker, world.challenge, "Secret title", "Secret text", private)
    if not private:
        asking.reply(other, world.challenge, question.pk, "Me too")
        tab(world.organizer, question.get_absolute_url()).after("Hide")
    mailed()
    asking.reply(world.organizer, world.challenge, question.pk, "Secret answer")
    assert mailed() == {asker.email}
    for viewer, reads in ((None, False), (other, False), (asker, True), (world.organizer, True)):
        for path in (f"{question.pk}/", "", "?q=secret", "?show=unanswered&q=text"):
            shown = "Secret" in browser(viewer).get(f"{world.page}/questions/{path}").text
            assert shown == (reads and "unanswered" not in path), (viewer, path)
    with pytest.raises(Denied):
        asking.reply(other, world.challenge, question.pk, "Let me in")


def test_someone_not_admitted_asks_the_organizers_alone(world):
    stranger = person()
    form = tab(stranger, f"{world.page}/questions/ask/")
    world.sign(stranger)  # the open page has promised that it stays private
    form.after("Ask", title="May I sign?", text="I am a student.")
    assert stranger.questions.get().private
    public = asking.ask(stranger, world.challenge, "Public", "Text", private=False)
    with pytest.raises(Denied, match="admitted"):
        asking.ask(person(), world.challenge, "Cheap watches", "Text", private=False)
    with pytest.raises(Denied, match="admitted"):
        asking.reply(person(), world.challenge, public.pk, "Cheap watches")


def test_pinning_and_hiding_from_old_tabs(world):
    asker = world.sign()
    first = asking.ask(asker, world.challenge, "First one", "Text", private=False)
    asking.reply(asker, world.challenge, first.pk, "A rude word")
    asking.ask(asker, world.challenge, "Second one", "Text", private=False)
    path = first.get_absolute_url()
    one, two, askers = tab(world.organizer, path), tab(world.organizer, path), tab(asker, path)
    one.after("Pin")
    assert "nothing changed" in two.after("Pin").text
    one.after("Hide the reply")
    listed = browser().get(f"{world.page}/questions/").text
    assert listed.index("First one") < listed.index("Second one") and "1 reply" not in listed
    assert "A rude word" not in browser().get(path).text
    assert "hidden by an organizer" in browser(asker).get(path).text
    one.after("Hide")
    refused = askers.after("Reply", text="What I typed").text
    assert "takes no more replies" in refused and "What I typed" in refused


def test_mail_can_be_turned_off_from_its_own_link(world, mail_to):
    asker = world.sign()
    question = asking.ask(asker, world.challenge, "Title", "Text", private=True)
    asking.reply(world.organizer, world.challenge, question.pk, "One")
    assert f"{world.page}/mail/" in mail_to(asker.email)
    tab(asker, f"{world.page}/mail/").after("Save", questions="")
    mailed()
    asking.reply(world.organizer, world.challenge, question.pk, "Two")
    assert not mailed()


def test_the_rate_is_limited_and_queries_do_not_grow(world):
    def queries():
        with CaptureQueriesContext(connection) as made:
            for path in (f"{world.page}/questions/", question.get_absolute_url()):
                assert client.get(path).status_code == 200
        return len(made)

    asker, client = world.sign(), browser(world.organizer)
    question = asking.ask(asker, world.challenge, "Title", "Text", private=False)
    asking.reply(asker, world.challenge, question.pk, "Text")
    queries()
    few = queries()
    with pytest.raises(TooFast):
        for _ in range(asking.POSTS.most + 1):  # an hour may end meanwhile
            asking.ask(asker, world.challenge, "Title", "Text", private=False)
            asking.reply(asker, world.challenge, question.pk, "Text")
    assert queries() == few


def test_an_account_exports_its_questions_and_takes_the_private_ones_along(world):
    asker = world.sign()
    for title, private in (("In public", False), ("In private", True)):
        asking.ask(asker, world.challenge, title, "Text", private)
    assert "In private" in export_account(asker)
    delete_account(asker, PASSWORD)
    listed = browser(world.organizer).get(f"{world.page}/questions/").text
    assert "In public" in listed and "A deleted account" in listed and "In private" not in listed

"""The console's editor of pages, pictures and facts."""

from django.core.files.uploadedfile import SimpleUploadedFile

from affectboard.questions import asking
from affectboard.website.contents import Contents
from tests.support.open_pages import Tab, strict_browser
from tests.support.pictures import png
from tests.support.websites import link, picture, with_website, write
from tests.support.world import World, browser


def console(world, path="website/"):
    return Tab(strict_browser(world.organizer), f"{world.page}/console/{path}")


def upload(world, name, content):
    return console(world, "pictures/").after("Upload", file=SimpleUploadedFile(name, content))


def test_a_page_is_previewed_saved_once_and_linked(world):
    upload(world, "My Plot.PNG", png())
    text = "$x^2$ ![A plot](my-plot.png) [lost](lost.md)"
    preview = console(world, "website/new/").after("Preview", title="Prüfung", text=text)
    assert "<msup>" in preview.text and "The link to lost.md is broken" in preview.text
    assert not world.challenge.pages.exists()
    preview.click("Save")
    preview.click("Save")
    assert world.challenge.pages.count() == 1

    console(world, "website/description/").click("Save", description="See [this](prufung.md).")
    client = browser()
    page = client.get(link(client.get(f"{world.page}/").text, "this")).text
    assert "<h1>Prüfung</h1>" in page and picture(client, page, "A plot").data == png()


def test_an_old_tab_undoes_no_newer_text_even_after_a_preview(db, folder):
    world = World(with_website(folder))
    page = world.challenge.pages.get(slug="faq")
    old, new = (console(world, f"website/{page.pk}/") for _ in range(2))
    new.click("Save", text="Newer")
    refused = old.after("Preview", text="Mine").after("Save")
    page.refresh_from_db()
    assert "Nothing was saved" in refused.text and page.text == "Newer"

    new.click("Remove this page")
    assert "That page has been removed" in refused.after("Save").text


def test_moving_a_page_twice_moves_it_once(db, folder):
    world = World(with_website(folder))
    for tab in [console(world), console(world)]:
        tab.click("Move up")
    world.reload()
    assert [page.slug for page in Contents(world.challenge).pages] == ["faq", "rules"]


def test_facts_are_typed_as_lines_and_reopen_as_typed(world):
    facts = {
        "organizers": "A chair | A university | https://example.org\r\nA colleague",
        "dates": "Workshop | 2099-10-17\r\nPapers | 2099-07-01 23:59:00 AoE",
    }
    again = console(world).after("Save", **facts)
    assert facts.items() <= again.forms["Save"][1].items()
    front = browser().get(f"{world.page}/").text
    assert link(front, "A chair") == "https://example.org"
    assert "2099-07-02 11:59:00 UTC" in front
    for wrong, cause in [
        ({"dates": "Papers | 2099-07-01 23:59"}, "A time needs its zone"),
        ({"organizers": "A | javascript://x"}, "give a web address"),
        ({"contact": "nobody"}, "give an e-mail address"),
    ]:
        assert cause in console(world).after("Save", **wrong).text


def test_pictures_are_checked_kept_while_used_and_outlast_a_reload(db, folder):
    world = World(with_website(write(folder, {"logo.png": png()}), logo="logo.png"))
    assert "is not a PNG" in upload(world, "labels.png", b"File_ID,Valence").text
    replaced = upload(world, "logo.png", png("red"))
    assert "logo.png is replaced" in replaced.text
    assert "logo.png is used in the logo" in replaced.after("Remove").text
    write(folder, {"logo.png": png("blue")})
    assert "The picture logo.png stays as uploaded in the console." in world.reload()
    shown = browser().get(Contents(world.challenge).logo)
    assert b"".join(shown.streaming_content) == png("red")


def test_a_first_heading_does_not_repeat_the_title(world):
    typed = {"title": "Prizes", "text": "# Prizes\n\nThere are three."}
    assert console(world, "website/new/").after("Preview", **typed).text.count("Prizes</h") == 1
    console(world, "website/new/").after("Save", **typed)
    shown = browser().get(f"{world.page}/pages/prizes/").text
    assert "There are three." in shown and shown.count("Prizes</h") == 1


def test_announcements_and_answers_can_show_a_picture(world):
    upload(world, "plan.png", png())
    console(world, "announcements/").after("Announce", title="Rooms", text="![plan](plan.png)")
    assert "used in the announcement “Rooms”" in console(world, "pictures/").after("Remove").text
    question = asking.ask(world.organizer, world.challenge, "Where?", "![plan](plan.png)", False)
    address = Contents(world.challenge).pictures["plan.png"]
    assert f'src="{address}"' in browser().get(question.get_absolute_url()).text

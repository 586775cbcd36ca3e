"""Pages and pictures that come with the folder."""

import pytest

from affectboard.challenges.models import Challenge
from affectboard.loading.restoring import restored_folder
from affectboard.website import editing
from affectboard_scoring import ChallengeError
from tests.support.corpora import redefine
from tests.support.pictures import png
from tests.support.websites import link, picture, with_website, write
from tests.support.world import World, browser, load_folder

SVG = '<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>'


def test_links_and_pictures_work_in_the_description_the_pages_and_the_licence(db, folder):
    licence = {"legal/terms.md": "![Seal](seal.svg) Keep to [our rules](../pages/rules.md)."}
    write(with_website(folder), licence | {"legal/seal.svg": SVG})
    write(folder, {"pages/faq.md": "Mind [the terms](../legal/terms.md)."})
    world, client = World(redefine(folder, eula="legal/terms.md")), browser()

    address = link(client.get(f"{world.page}/").text, "the rules")
    assert address == f"{world.page}/pages/rules/#fair-play"
    rules = client.get(address).text
    assert "<h1>The rules</h1>" in rules and '<h2 id="fair-play">' in rules
    plot = picture(client, rules, "A plot")
    assert (plot["Content-Type"], plot.data) == ("image/png", png())
    assert link(rules, "the boards") == f"{world.page}/leaderboard/"

    questions = client.get(link(rules, "the questions")).text
    terms = client.get(link(questions, "the terms")).text
    assert link(terms, "our rules") == f"{world.page}/pages/rules/"
    assert "sandbox" in picture(client, terms, "Seal")["Content-Security-Policy"]

    Challenge.objects.update(draft=True)
    assert client.get(address).status_code == 404
    assert client.get(plot.request["PATH_INFO"]).status_code == 404


def test_nothing_but_pages_and_their_pictures_becomes_public(db, folder):
    labels = (folder / "labels/two_info.csv").read_bytes()
    write(folder.parent, {"outside.md": "Secret"})
    private = {"labels/notes.md": "Secret", "labels/test.png": png(), ".git/notes.md": "Secret"}
    private |= {"table.csv": labels, "renamed.png": labels, "faces/00001.png": png()}
    write(folder, private | {"kit/README.md": "Secret", "unlinked.md": "Secret"})
    (folder / "shortcut.md").symlink_to(folder / "labels/two_info.csv")
    (folder / "up").symlink_to(folder / "labels")
    reasons = {
        "labels/two_info.csv": "",
        "labels/notes.md": "lies among the data",
        "labels/test.png": "lies among the data",
        "pages/%2e%2e/labels/notes.md": "lies among the data",
        ".git/notes.md": "is hidden",
        "table.csv": "is no page or picture",
        "challenge.toml": "",
        "renamed.png": "is not a PNG",
        "faces/00001.png": "is named like an item",
        "shortcut.md": "is reached through a symbolic link",
        "up/notes.md": "is reached through a symbolic link",
        "../outside.md": "lies outside the folder",
        "missing%00.md": "",
        "kit/README.md": "",
    }
    write(folder, {"README.md": " ".join(f"[{n}]({path})" for n, path in enumerate(reasons))})
    challenge, said = load_folder(redefine(folder, downloads=[{"name": "kit", "path": "kit"}]))

    assert not challenge.pages.exists() and not challenge.pictures.exists()
    for path, reason in reasons.items():
        if reason and "%" not in path:
            assert f"README.md: The link to {path} is broken: it {reason}" in " ".join(said)
    front = browser().get(challenge.get_absolute_url()).text
    assert link(front, str(len(reasons) - 1)) == "/c/demo-bursts/data/"


@pytest.mark.parametrize(
    ("website", "cause"),
    [
        ({"pages": ["labels/two_info.csv"]}, "does not end in .md"),
        ({"pages": ["labels/notes.md"]}, "lies among the data"),
        ({"logo": "logo.png"}, "logo.png is not a PNG"),
        ({"banner": "none.png"}, "none.png is not in the folder"),
        ({"contact": "javascript:alert(1)"}, "give an e-mail address"),
        ({"dates": [{"title": "Workshop"}]}, "give either a day"),
    ],
)
def test_a_wrong_website_is_refused_with_the_cause(db, folder, website, cause):
    write(folder, {"labels/notes.md": "Secret", "logo.png": png()[:40]})
    with pytest.raises(ChallengeError, match=cause):
        load_folder(redefine(folder, website=website))


def test_a_reload_follows_the_folder(db, folder):
    world = World(with_website(folder))
    assert world.reload().startswith("Nothing changed.")
    write(folder, {"pages/rules.md": "# New rules\n\n[Up](#gone)"})
    said = world.reload()
    assert [page.title for page in world.challenge.pages.all()] == ["New rules"]
    assert not world.challenge.pictures.exists()
    assert "The page pages/faq.md is removed." in said
    assert "The link to pages/rules.md#fair-play is broken: there is no such heading." in said


def test_a_reload_keeps_edits_and_overwriting_says_that_it_undoes_them(db, folder):
    world = World(with_website(folder, contact="a@example.org"))
    organizer, challenge = world.organizer, world.challenge
    rules, questions = challenge.pages.all()
    editing.edit_page(organizer, challenge, rules.pk, text=rules.text + "Edited.")
    editing.remove_page(organizer, challenge, questions.pk)
    editing.edit_page(organizer, challenge, None, title="Prizes", text="None.")
    editing.edit_facts(organizer, challenge, contact="b@example.org")
    write(with_website(folder, contact="c@example.org"), {"pages/rules.md": "[Ask](faq.md)"})

    said = world.reload()
    assert "Page pages/rules.md: text stays as edited in the console" in said
    assert "Website: contact stays as edited in the console" in said
    assert [page.slug for page in challenge.pages.all()] == ["rules", "prizes"]
    assert challenge.pages.get(slug="rules").text.endswith("Edited.")
    assert challenge.pictures.count() == 1  # the edited text still shows it

    said = world.reload(overwrite=True)
    assert "the text changed. That undoes an edit made in the console." in said
    assert [page.slug for page in challenge.pages.all()] == ["rules", "prizes", "faq"]
    assert world.challenge.website.contact == "c@example.org"


def test_the_folder_that_the_site_keeps_has_the_whole_website(db, folder):
    world = World(with_website(write(folder, {"logo.png": png()}), logo="logo.png"))
    with restored_folder(world.challenge.labels) as restored:
        assert load_folder(restored)[1][0] == "Nothing changed."


def test_an_edited_page_that_leaves_the_folder_stays(db, folder):
    world = World(with_website(folder))
    questions = world.challenge.pages.get(slug="faq")
    editing.edit_page(world.organizer, world.challenge, questions.pk, text="Edited.")
    (folder / "pages/faq.md").unlink()
    assert "pages/faq.md has left the folder, and stays as edited" in world.reload()
    assert "Edited." in browser().get(f"{world.page}/pages/faq/").text

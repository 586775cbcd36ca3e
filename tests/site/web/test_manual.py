"""The manual's links hold, in a checkout and on the site, and its generated page is current."""

import re
from pathlib import Path

import pytest
from django.urls import get_resolver
from markdown_it import MarkdownIt

import affectboard_scoring
from affectboard.runtime.markdown import anchor_of
from affectboard.web import help_links, manual
from tests.support import library_page
from tests.support.corpora import small_bursts
from tests.support.world import World, browser

CHECKOUT = manual.FOLDER.parent
FILES = [*CHECKOUT.glob("*.md"), *manual.FOLDER.glob("*.md")]


def links_in(file):
    inline = (child for one in MarkdownIt().parse(file.read_text()) for child in one.children or [])
    links = (token.attrs.get("href") or token.attrs.get("src") for token in inline)
    return [link for link in links if link and not link.startswith("https://")]


def anchors_in(file):
    return {anchor_of(title) for title in re.findall(r"^#+ (.*)", file.read_text(), re.M)}


def test_each_link_in_the_checkout_leads_to_a_file_and_a_heading():
    reached, broken = set(), []
    for file in FILES:
        for link in links_in(file):
            path, _, anchor = link.partition("#")
            target = (file.parent / path).resolve() if path else file
            reached.add(target)
            if not target.exists() or (anchor and anchor not in anchors_in(target)):
                broken.append((file.name, link))
    assert not broken
    assert set(manual.pictures().values()) <= reached


def test_the_site_and_the_readme_list_every_page():
    pages = {file.stem for file in manual.FOLDER.glob("*.md")}
    assert set(manual.pages()) == pages
    assert {Path(link).stem for link in links_in(CHECKOUT / "README.md")} >= pages


def test_each_link_and_picture_on_the_site_leads_somewhere(db):
    client, replies, waiting = browser(), {}, ["/manual/"]
    templates = "".join(
        file.read_text() for file in (Path(manual.__file__).parents[1]).rglob("*.html")
    )
    sections = [*re.findall(r"{% manual '(.*?)' %}", templates), *help_links.SECTIONS]
    waiting += map(manual.address_of, sections)
    while waiting:
        path, _, anchor = waiting.pop().partition("#")
        if path not in replies:
            replies[path] = reply = client.get(path)
            assert reply.status_code == 200, path
            if reply["Content-Type"] != "image/png":
                links = re.findall(r'(?:href|src)="((?:/manual/|#)[^"]*)"', reply.text)
                waiting += [path + link if link[0] == "#" else link for link in links]
        assert not anchor or f'id="{anchor}"' in replies[path].text, (path, anchor)
    assert {page.address for page in manual.pages().values()} <= set(replies)
    assert "/manual/images/tutorial-results.png" in replies
    for page in manual.pages().values():
        lost = [link for link, address in page.rendered.links.items() if address is None]
        assert all(link.startswith("../") for link in lost), (page.name, lost)


def test_help_leads_to_the_section_for_the_page(db, tmp_path):
    assert set(" ".join(help_links.SECTIONS.values()).split()) <= set(get_resolver().reverse_dict)
    world = World(small_bursts(tmp_path / "challenge"))
    page = browser(world.organizer).get(f"{world.page}/console/results/").text
    assert '<a href="/manual/organizers/#closing">Help</a>' in page
    assert '<a href="/manual/">Help</a>' in browser().get("/no-such-page/").text


@pytest.mark.parametrize("path", ["README/", "images/..%2Frules.md", "images/none.png"])
def test_nothing_else_is_served(db, path):
    assert browser().get(f"/manual/{path}").status_code == 404


def test_a_page_asks_the_database_nothing(db, django_assert_num_queries):
    with django_assert_num_queries(0):
        assert "<h1>Glossary</h1>" in browser().get("/manual/glossary/").text


def test_the_library_page_is_current():
    assert set(library_page.MEMBERS) == set(affectboard_scoring.__all__)
    current = library_page.PAGE.read_text() == library_page.page()
    assert current, "Run: python -m tests.support.library_page"

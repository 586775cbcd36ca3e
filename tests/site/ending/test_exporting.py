"""Exporting a finished challenge as a static site."""

import io
import posixpath
import re
import zipfile

import pytest
from django.core.management import CommandError

from affectboard.challenges.models import Announcement
from affectboard.ending.rewriting import rewritten
from affectboard.publishing.results import publish_results
from affectboard.questions import asking
from affectboard.runtime.mail import absolute_url
from affectboard.submissions.models import Score
from affectboard.website.editing import edit_page
from tests.support.commands import command
from tests.support.glances import bursts_with, make_glances
from tests.support.pictures import png
from tests.support.websites import link, with_website
from tests.support.world import World, browser, work


def files_in(data):
    archive = zipfile.ZipFile(io.BytesIO(data))
    return {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}


def test_the_site_is_whole_public_and_needs_no_server(db, tmp_path, monkeypatch):
    monkeypatch.setattr("affectboard.web.paging.PAGE_SIZE", 2)
    world = World(with_website(bursts_with(tmp_path / "challenge", tracks=("two",))))
    organizer, challenge = world.organizer, world.challenge
    world.phase(private_share=0.5)
    world.phase("validation", feedback="own")
    names = ["First", "Second", "<b>Third</b> & co"]
    for name in names:
        world.submit(user := world.captain(name))
    hidden = world.submit(user, phase="validation")
    run = world.baseline()
    public = asking.ask(user, challenge, "In the open", "Asked.", False)
    private = asking.ask(user, challenge, "Secret title", "Secret words", True)
    asking.reply(organizer, challenge, public.pk, "Answered.")
    asking.hide_reply(
        organizer, challenge, asking.reply(user, challenge, public.pk, "Secret").pk, True
    )
    for number in range(21):
        Announcement.objects.create(challenge=challenge, title=f"News {number}.", text="Text")
    links = {
        "own": absolute_url(f"{world.page}/pages/rules/#fair-play"),
        "private": absolute_url(private.get_absolute_url()),
        "console": absolute_url(f"{world.page}/console/records/log.csv"),
        "outside the static files": absolute_url("/static/%2e%2e/settings.py"),
        "elsewhere": "https://example.org/paper",
    }
    text = " ".join(f"[{words}]({address})" for words, address in links.items())
    edit_page(organizer, challenge, None, title="Links", text=text)
    make_glances()
    work()
    with pytest.raises(CommandError, match="once its results are published"):
        command("export_site", world.slug, tmp_path / "site.zip")
    publish_results(organizer, world.phase())

    reply = browser(organizer).get(f"{world.page}/console/ending/site.zip")
    files = files_in(reply.getvalue())
    pages = {name: data.decode() for name, data in files.items() if name.endswith(".html")}
    for name, html in pages.items():
        for address in re.findall(r'(?:href|src)="([^"]*)"', html):
            path, _, anchor = address.partition("#")
            if not address.startswith("https://example.org/"):
                target = posixpath.normpath(f"{posixpath.dirname(name) or '.'}/{path}")
                assert (target if path else name) in files, (name, address)
                assert not anchor or f'id="{anchor}"' in pages[target if path else name]
        assert not re.search(r"<form|<input|hx-|htmx|Sign in|Sign up|Console|Secret|@example", html)
        assert absolute_url("/") not in html
        assert f"{Score.objects.get(evaluation__submission=hidden).value:.4f}" not in html
    for board in (
        "leaderboard/test",
        "tracks/two/leaderboard/test",
        "tracks/two/leaderboard/test.live",
    ):
        for name in ("First", "Second", "&lt;b&gt;Third&lt;/b&gt; &amp; co"):
            assert f"<bdi>{name}</bdi>" in pages[f"{board}.html"]
    assert "stays hidden" in pages["tracks/two/leaderboard/validation.html"]
    assert "News 0." in pages["index.html"] and "The results are out" in pages["index.html"]
    assert "Answered." in pages[f"questions/{public.pk}/index.html"]
    assert "Counts by split" in pages["tracks/two/glance/index.html"]
    assert link(pages["pages/links/index.html"], "own") == "../rules/index.html#fair-play"
    assert "</a> private console outside the static files <a" in pages["pages/links/index.html"]
    assert {f"baselines/{run.pk}/index.html", "licence/index.html", "dates.ics"} <= set(files)
    assert png() in files.values() and not any(name.endswith(".py") for name in files)

    live = browser().get(f"{world.page}/leaderboard/?phase=test").text
    assert "next-page" in live and "This is a copy" not in live
    assert f"{len(pages)} pages" in command("export_site", world.slug, tmp_path / "site.zip")
    with pytest.raises(CommandError, match="exists"):
        command("export_site", world.slug, tmp_path / "site.zip")
    assert files_in((tmp_path / "site.zip").read_bytes()).keys() == files.keys()


def test_only_what_needs_the_server_is_left_out():
    svg = '<svg viewBox="0 0 1 1"><line x1="0" /></svg>'
    html = f'<div data-live><div>a</div>b</div><nav><a href="/x">c</a></nav><a href="/x">d</a>{svg}'
    assert rewritten(html, lambda address: None) == f"<nav></nav>d{svg}"

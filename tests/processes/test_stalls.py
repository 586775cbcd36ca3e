"""Clients that stop sending or reading keep nobody else waiting, and are let go."""

import contextlib
import shutil
import sys
import time

import httpx
import psutil
import psycopg
import pytest

from tests.support.corpora import predictions
from tests.support.proxy import start_caddy
from tests.support.running import ADMIN, Site, bearer
from tests.support.services import free_port, wait_for
from tests.support.stalls import (
    SLUG,
    SUBMIT,
    form_head,
    head,
    serve_with_a_large_file,
    stalled,
    unfinished_requests,
    unread_replies,
)

WITH_1024_FILES = ["sh", "-c", 'ulimit -n 1024 && exec "$@"', "sh", *ADMIN]
IMPATIENT = """
from affectboard.admin_cli import main
from affectboard.server import clients
clients.HEADERS_SECONDS = clients.SENDER_SECONDS = clients.READER_SECONDS = 2
main()
"""


def serves_everyone_else(site, port, token, path, source):
    """While 500 requests, 100 replies and one upload stand still. That upload then goes on."""
    upload = httpx.Request("POST", site.url, files={"file": predictions(source.track("two"))})
    body = upload.read()
    headers = [f"{name}: {upload.headers[name]}" for name in ("Content-Type", "Content-Length")]
    begun = head("POST", SUBMIT, f"Authorization: Bearer {token}", *headers) + body[:100]
    with (
        stalled(port, unfinished_requests(token), 500),
        stalled(port, unread_replies(token, path), 100) as readers,
        stalled(port, [begun], 1) as (sender,),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=30) as visitor,
    ):
        assert {reader.recv(10) for reader in readers} == {b"HTTP/1.1 2"}
        for page in ("/", f"/c/{SLUG}/", "/accounts/login/", "/static/site.css", "/readyz"):
            assert visitor.get(page, headers={"Connection": "close"}).status_code == 200
        assert len(visitor.get(path, headers=bearer(token)).content) == 50_000_000
        sender.sendall(body[100:])
        assert sender.recv(12) == b"HTTP/1.1 201"
    assert "Traceback" not in site.log


def test_pages_downloads_and_uploads_go_on_beside_stalled_clients(site, source):
    site.command = WITH_1024_FILES
    token, path = serve_with_a_large_file(site)
    serves_everyone_else(site, site.port, token, path, source)


@pytest.mark.slow
@pytest.mark.thorough
def test_also_behind_the_proxy_and_with_few_database_connections(
    tmp_path, source, postgres, require
):
    require(shutil.which("caddy"), "Caddy")
    settings = {"DATABASE_URL": postgres.url, "AFFECTBOARD_THREADS": "2"}
    with Site(tmp_path / "home", **settings) as site:
        token, path = serve_with_a_large_file(site)
        start_caddy(site, f"http://127.0.0.1:{(port := free_port())}")
        serves_everyone_else(site, port, token, path, source)
        with stalled(port, [form_head("/accounts/login/", 3_000_000)], 1) as (too_large,):
            assert too_large.recv(12) == b"HTTP/1.1 413"
        with psycopg.connect(postgres.url) as database:
            query = "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'"
            (connections,) = database.execute(query).fetchone()
        assert connections <= 2 * 2 + 4  # the worker has two, the sweeps one, and this is one


def start_one_web_process(site):
    site.spawn("web", "--bind", f"127.0.0.1:{site.port}", "--workers", "1")

    def answers():
        with contextlib.suppress(httpx.TransportError):
            return site.http.get(f"{site.url}/healthz").is_success

    wait_for(answers, 90, "the site")
    (worker,) = psutil.Process(site.started[-1].pid).children()
    return worker


@pytest.mark.slow
def test_stalled_clients_use_up_neither_the_open_files_nor_the_disk(site):
    site.command = WITH_1024_FILES
    worker = start_one_web_process(site)
    with stalled(site.port, [form_head("/accounts/login/", 500_000) + bytes(300_000)], 600):
        assert site.http.get(site.url).status_code == 200

    nearly_whole = form_head(f"/c/{SLUG}/licence/", 20_000_000) + bytes(19_900_000)
    with stalled(site.port, [nearly_whole], 36) as links:
        assert links[0].recv(1) == b""  # gave up its room
        links[-1].sendall(bytes(100_000))
        assert links[-1].recv(12) == b"HTTP/1.1 400"  # read to its end, and found to be no form
    wait_for(lambda: worker.num_fds() < 150 and worker.num_threads() < 70)
    assert "Traceback" not in site.log


def trickle(data):
    for byte in data:
        time.sleep(0.04)
        yield bytes([byte])


@pytest.mark.slow
@pytest.mark.thorough
def test_every_stall_ends_and_does_nothing_while_a_slow_request_succeeds(site):
    token, path = serve_with_a_large_file(site)
    site.stop()
    site.command = [sys.executable, "-c", IMPATIENT]
    worker = start_one_web_process(site)
    requests = unfinished_requests(token) + unread_replies(token, path)
    account = b'{"name": "Half", "email": "half@example.org", "password": "a long password"}'
    requests.append(head("POST", "/api/v1/accounts", "Content-Length: 99") + account)
    with stalled(site.port, requests, len(requests)) as links:
        slow = site.http.post(
            "/accounts",
            content=trickle(account.replace(b"half", b"slow")),
            headers={"Content-Length": str(len(account))},
        )
        assert slow.is_success
        refusal = links[-1].makefile("rb").read()
        assert refusal.startswith(b"HTTP/1.1 408") and b'{"code": "unfinished"' in refusal
        ours = {link.getsockname() for link in links}
        wait_for(lambda: not ours & {one.raddr for one in worker.net_connections()})
    listing = "print(*sorted(User.objects.values_list('email', flat=True)))"
    accounts = site.python(f"from affectboard.accounts.models import User; {listing}")
    assert accounts == "p0@example.org slow@example.org"
    assert "Traceback" not in site.log

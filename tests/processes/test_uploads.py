"""Bodies without a length, files in parts and awaited scores, against the real web server."""

import os
import shutil
import socket
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from affectboard_client import site as client
from affectboard_client.errors import SiteError
from affectboard_client.uploads import upload
from tests.support.corpora import predictions
from tests.support.proxy import start_caddy
from tests.support.running import bearer
from tests.support.services import free_port, listening, wait_for
from tests.support.stalls import SLUG, SUBMIT, head
from tests.support.transfers import LARGE, part, sha256


def start_web(site):
    site.spawn("web", "--bind", f"127.0.0.1:{site.port}", "--workers", "1")
    wait_for(lambda: listening(site.port), 90)
    site.get("/challenges").raise_for_status()


def in_chunks(url, token, **content):
    request = httpx.Request("POST", url, **content)
    body, kind = request.read(), {"Content-Type": request.headers["Content-Type"]}
    pieces = (body[start : start + 5000] for start in range(0, len(body), 5000))
    reply = httpx.post(url, content=pieces, headers=kind | bearer(token), timeout=90)
    assert reply.request.headers["Transfer-Encoding"] == "chunked"
    return reply


@pytest.mark.slow
@pytest.mark.thorough
def test_a_chunked_body_works_within_the_same_limits(site, source):
    site.environment["AFFECTBOARD_MAX_UPLOAD_MB"] = "3"
    site.admin("load_challenge", source.folder)
    (token,), track = site.enrol(SLUG, 1), source.track("two")
    start_web(site)
    addresses = [site.url]
    if shutil.which("caddy"):
        addresses.append(f"http://127.0.0.1:{free_port()}")
        start_caddy(site, addresses[-1])
    for seed, address in enumerate(addresses):
        file = {"file": ("run.csv", predictions(track, seed))}
        assert in_chunks(address + SUBMIT, token, files=file).status_code == 201
        assert in_chunks(address + SUBMIT, "unknown", files=file).status_code == 401
        large = in_chunks(address + SUBMIT, token, files={"file": bytes(3_000_001)})
        assert "limit of 3 MB" in large.json()["detail"]
        login = {"email": "nobody@example.org", "password": "wrong", "name": "x"}
        as_json = in_chunks(f"{address}/api/v1/tokens", None, json=login)
        assert as_json.json() == site.http.post("/tokens", json=login).json()

    form = ["Content-Type: multipart/form-data; boundary=b", "Transfer-Encoding: chunked"]
    for broken in (b"5\r\nabcde\r\n", b"5\r\nab", b"no size\r\n"):
        with socket.create_connection(("127.0.0.1", site.port), 60) as sender:
            sender.sendall(head("POST", SUBMIT, f"Authorization: Bearer {token}", *form) + broken)
            sender.shutdown(socket.SHUT_WR)
            assert sender.recv(12) == b"HTTP/1.1 408"
    assert "Traceback" not in site.log


@pytest.mark.slow
@pytest.mark.thorough
def test_the_client_resumes_after_a_restart_and_notices_a_changed_file(
    site, source, tmp_path, monkeypatch
):
    site.admin("load_challenge", source.folder, "--organizer", "o@example.org")
    token = site.python(
        "from affectboard.accounts.tokens import *\nprint(issue_token(User.objects.get(), 'a'))"
    )
    start_web(site)
    path, api, sent = tmp_path / "folder.zip", client.Site(site.url, token), []
    path.write_bytes(LARGE)
    monkeypatch.setattr(client, "_PAUSES", (0.01,))
    monkeypatch.setattr("affectboard_client.uploads._AT_ONCE", 1)

    def note(request):
        if request.method == "PUT":
            sent.append(int(request.url.path.split("/")[-2]))
            if sent == [0, 1]:
                site.stop()

    api.http.event_hooks["request"] = [note]
    with pytest.raises(SiteError, match="the same command resumes"):
        upload(api, path, SLUG, "folder")
    start_web(site)
    sent[:] = ["restarted"]
    first = upload(api, path, SLUG, "folder")
    assert upload(api, path, SLUG, "folder") == first
    assert sent == ["restarted", 1, 2]

    path.write_bytes(changed := b"changed" + LARGE[7:])  # with the same size and the same end
    assert upload(api, path, SLUG, "folder") != first
    held = sorted(one.name for one in site.home.glob("files/waiting/*/*"))
    assert held == [f"{number}-{sha256(part(number, changed))}" for number in range(3)]

    path.write_bytes(LARGE[1:])
    api.http.event_hooks["response"] = [lambda reply: os.utime(path, (1, 1))]
    with pytest.raises(SiteError, match="changed while it was being sent"):
        upload(api, path, SLUG, "folder")


def test_a_request_that_waits_for_its_score_leaves_the_database_to_others(site, source):
    site.environment["AFFECTBOARD_THREADS"] = "1"
    site.admin("load_challenge", source.folder)
    token, stranger = site.enrol(SLUG, 2)
    start_web(site)
    data = predictions(source.track("two"))
    path = f"/submissions/{site.submit(token, SLUG, 'two', data).json()['id']}"
    assert site.get(path, token, wait=0.05).json()["status"] == "queued"
    assert site.get(path, token, wait=31).status_code == 422
    with ThreadPoolExecutor(1) as pool:
        awaited = pool.submit(site.get, path, token, wait=30)
        for _ in range(20):
            assert site.get(path, stranger, wait=30).status_code == 404
        assert not awaited.done()
        site.spawn("worker", "scoring")
        score = awaited.result().json()["score"]
    assert score == round(source.track("two").score(data, "test").score, 4)

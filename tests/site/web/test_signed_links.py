import hashlib

import httpx
import pytest

from affectboard.runtime import storage
from affectboard.web import downloads
from affectboard_client.downloads import fetch
from affectboard_client.site import Site
from tests.support.services import free_port
from tests.support.world import World, api, browser, person

NAME = "demo-bursts-labels.zip"
BY_LINK = {"Prefer": "signed-link"}


@pytest.fixture
def world(db, folder, bucket, settings, monkeypatch):
    settings.STORAGE_PUBLIC_URL = f"http://localhost:{bucket.port}"
    monkeypatch.setattr(downloads, "LINKED_FROM_MB", 0)
    return World(folder)


def test_a_link_comes_after_the_licence_check_and_the_log(world, settings):
    user, page = world.sign(), f"{world.page}/data/{NAME}"
    content = storage.read(world.challenge.labels.files.get(name=NAME).stored)
    assert browser(person()).get(page).status_code == 403
    reply = browser(user).get(page)
    assert reply.url.startswith(settings.STORAGE_PUBLIC_URL) and "X-Amz-Expires=600" in reply.url
    assert "no-store" in reply["Cache-Control"] and user.downloads.count() == 1
    rest = httpx.get(reply.url, headers={"Range": "bytes=10-"})
    assert (rest.status_code, rest.content) == (206, content[10:])
    assert rest.headers["Content-Disposition"] == f'attachment; filename="{NAME}"'

    route = f"{world.api}/files/{NAME}"
    assert api(user).get(route).getvalue() == content  # as programs of the first release expect
    assert api(user).get(route, headers=BY_LINK).status_code == 302
    settings.STORAGE_PUBLIC_URL = ""
    assert browser(user).get(page).getvalue() == content


@pytest.mark.parametrize("reachable", [True, False])
def test_the_client_resumes_by_a_link_and_keeps_its_token(
    world, settings, tmp_path, monkeypatch, reachable
):
    if not reachable:
        settings.STORAGE_PUBLIC_URL = f"http://127.0.0.1:{free_port()}"
    client, statuses, to_bucket = api(world.sign()), [], []

    def through_django(request):
        given = {name: request.headers.get(name, "") for name in ("Range", "If-Range", "Prefer")}
        reply = client.get(request.url.path, headers=given)
        statuses.append(reply.status_code)
        return httpx.Response(
            reply.status_code, headers=dict(reply.headers), content=reply.getvalue()
        )

    send = httpx.HTTPTransport.handle_request
    monkeypatch.setattr(
        httpx.HTTPTransport,
        "handle_request",
        lambda *sent: to_bucket.append(sent[1]) or send(*sent),
    )
    site = Site("http://testserver", "token")
    site.http = httpx.Client(
        transport=httpx.MockTransport(through_django), headers=site.http.headers
    )
    file = next(
        one for one in client.get(f"{world.api}/files").json()["files"] if one["name"] == NAME
    )
    begun = client.get(f"{world.api}/files/{NAME}").getvalue()[:10]
    (tmp_path / f"{NAME}.{file['sha256'][:12]}.partial").write_bytes(begun)
    path = fetch(site, file, tmp_path, lambda done: None)
    assert hashlib.sha256(path.read_bytes()).hexdigest() == file["sha256"]
    assert statuses == ([302] if reachable else [302, 206])
    assert [(one.headers["Range"], "Authorization" in one.headers) for one in to_bucket] == [
        ("bytes=10-", False)
    ]

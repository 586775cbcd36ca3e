"""Clients that stop sending or reading, for a site on 127.0.0.1."""

import contextlib
import itertools
import socket

import httpx

from .corpora import small_bursts

SLUG = "demo-bursts"
SUBMIT = f"/api/v1/challenges/{SLUG}/tracks/two/submissions"
_ENLARGE = """
from django.core.files.storage import default_storage
from affectboard.challenges.models import DataFile
with open(default_storage.path("large"), "wb") as file:
    file.truncate(50_000_000)
DataFile.objects.update(stored="large", size=50_000_000)
"""


def serve_with_a_large_file(site):
    """Returns a participant's token and the file's path."""
    site.admin("load_challenge", small_bursts(site.home.with_name("challenge")))
    (token,) = site.enrol(SLUG, 1)
    site.python(_ENLARGE)
    file = site.serve().get(f"/challenges/{SLUG}/files", token).json()["files"][0]
    return token, httpx.URL(file["url"]).path


def head(method, path, *headers):
    return "\r\n".join([f"{method} {path} HTTP/1.1", "Host: 127.0.0.1", *headers, "", ""]).encode()


def form_head(path, length, *headers):
    """With a CSRF cookie, without which Django would not read the form."""
    kind = "Content-Type: multipart/form-data; boundary=b"
    cookie = f"Cookie: csrftoken={'a' * 32}"
    return head("POST", path, kind, cookie, f"Content-Length: {length}", *headers)


def unfinished_requests(token):
    signed_in = f"Authorization: Bearer {token}"
    return [
        b"",
        b"GET / HT",
        head("GET", "/")[:-2],
        head("GET", "/healthz", "Connection: close"),  # and never hangs up
        head("GET", "/", "Content-Length: 1000") + b"x",
        head("POST", "/api/v1/accounts", "Content-Length: 1000") + b"{",
        head("POST", "/api/v1/accounts", "Transfer-Encoding: chunked") + b"ff\r\n{",
        form_head("/accounts/login/", 1000) + b"--b",
        form_head("/accounts/login/", 1000, "Expect: 100-continue"),
        form_head("/nowhere/", 1000),
        form_head(SUBMIT, 10**10),
        form_head(SUBMIT, 1_000_000, signed_in) + b"--b",
    ]


def unread_replies(token, path):
    signed_in = f"Authorization: Bearer {token}"
    return [
        head("GET", path, signed_in),
        head("GET", path, signed_in, "Range: bytes=0-7000000"),
        head("GET", "/static/django_htmx/htmx-2.js") * 10,  # more than the buffers hold
    ]


@contextlib.contextmanager
def stalled(port, requests, count):
    """That many connections, which send `requests` in turn and then do nothing."""
    with contextlib.ExitStack() as stack:
        links = []
        for request in itertools.islice(itertools.cycle(requests), count):
            link = stack.enter_context(socket.create_connection(("127.0.0.1", port), timeout=30))
            link.sendall(request)
            links.append(link)
        yield links

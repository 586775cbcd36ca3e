"""Talk to a site's API."""

import contextlib
import json
import os
import sys
import time
from pathlib import Path
from typing import Any

import httpx
from platformdirs import user_config_path

from .errors import SiteError

_PAUSES = (0.5, 1, 2, 4, 8, 8, 8)
_PASSING = (408, 502, 503, 504)


def login_file() -> Path:
    """Where the site's address and the token are kept."""
    usual = user_config_path("affectboard") / "login.json"
    return Path(os.environ.get("AFFECTBOARD_CONFIG") or usual)


def save_login(url: str, token: str) -> None:
    """Keep them for later commands."""
    path = login_file()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode=0o600)
    path.write_text(json.dumps({"url": url, "token": token}))


def site_url(address: str) -> str:
    """The site's root, from any address on it."""
    scheme = "http" if address.startswith(("127.", "localhost")) else "https"
    try:
        url = httpx.URL(address if "://" in address else f"{scheme}://{address}")
    except httpx.InvalidURL:
        raise SiteError(f"{address} is not a web address.") from None
    return f"{url.scheme}://{url.netloc.decode()}"


def refusal(response: httpx.Response) -> SiteError:
    """The error to raise for a reply that is no success."""
    response.read()
    if not response.headers.get("Content-Type", "").startswith("application/json"):
        moved = f" It points to {response.headers['Location']}." if response.is_redirect else ""
        answer = f"{response.url} answered {response.status_code}, not as Affectboard's API does."
        return SiteError(answer + moved, response.status_code)
    reply = response.json()
    detail = (
        "The site does not know your token. Run: affectboard login URL"
        if response.status_code == 401
        else reply.get("detail")
    )
    return SiteError(str(detail), response.status_code, reply)


class Site:
    """A site's address, with the token that its requests carry."""

    def __init__(self, address: str, token: str = "") -> None:
        self.url = site_url(address)
        if not token.isascii() or not token.isprintable():
            raise SiteError("That is not a token.")
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.http = httpx.Client(
            base_url=f"{self.url}/api/v1", headers=headers, timeout=httpx.Timeout(60, connect=10)
        )

    @classmethod
    def logged_in(cls) -> "Site":
        """From AFFECTBOARD_URL and AFFECTBOARD_TOKEN, or else the saved login.

        A token goes only to its own site.
        """
        saved = {}
        with contextlib.suppress(FileNotFoundError, ValueError):
            saved = json.loads(login_file().read_text())
        address = os.environ.get("AFFECTBOARD_URL") or saved.get("url")
        if not address:
            raise SiteError("Log in first: affectboard login URL")
        saved_token = saved["token"] if saved.get("url") == site_url(address) else ""
        return cls(address, os.environ.get("AFFECTBOARD_TOKEN", "").strip() or saved_token)

    def get(self, path: str, **query: Any) -> Any:
        given = {name: value for name, value in query.items() if value}
        return self.send("GET", path, repeatable=True, params=given).json()

    def send(
        self, method: str, path: str, repeatable: bool = False, **content: Any
    ) -> httpx.Response:
        """A `repeatable` request is sent again after a dropped connection or a passing fault."""
        for pause in (*(_PAUSES if repeatable else ()), None):
            try:
                response = self.http.request(method, path, **content)
                if response.is_success:
                    return response
                error = refusal(response)
                if response.status_code not in _PASSING and error.reply.get("code") != "damaged":
                    raise error
            except httpx.InvalidURL:
                raise SiteError(f"There is a control character in {path!r}.") from None
            except httpx.TransportError as fault:
                error = SiteError(f"No answer from {self.url}: {fault or type(fault).__name__}.")
                if isinstance(fault, httpx.UnsupportedProtocol):
                    break
            if pause:
                print(f"{error} Trying again in {pause:g} s.", file=sys.stderr)
                time.sleep(pause)
        raise error

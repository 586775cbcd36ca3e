"""Commands for getting in: an account, a token and the licence."""

import socket
import sys
from pathlib import Path
from typing import Annotated

import typer

from .errors import SiteError
from .output import say
from .site import Site, save_login

Address = Annotated[str, typer.Argument(metavar="URL", help="The site's address.")]
Slug = Annotated[str, typer.Argument(metavar="SLUG", help="The challenge's slug.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead.")]


def connect() -> Site:
    """The site that the user is logged in to."""
    return Site.logged_in()


def _ask_password() -> str:
    return typer.prompt("Password", hide_input=sys.stdin.isatty())


def signup(
    address: Address,
    name: Annotated[str, typer.Option(prompt="Full name")],
    email: Annotated[str, typer.Option(prompt="E-mail address")],
) -> None:
    """Create an account."""
    account = {"name": name, "email": email, "password": _ask_password()}
    say(Site(address).send("POST", "/accounts", json=account).json()["detail"])


def login(
    address: Address,
    email: Annotated[
        str | None, typer.Option(help="Asked for, with the password, unless a token is given.")
    ] = None,
    token: Annotated[
        str | None, typer.Option(help="A token from your account page; - asks for it.")
    ] = None,
) -> None:
    """Log in to a site, and keep its token for the other commands."""
    if token == "-":
        token = str(typer.prompt("Token", hide_input=sys.stdin.isatty()))
    if not token:
        credentials = {
            "email": email or typer.prompt("E-mail address"),
            "password": _ask_password(),
        }
        credentials["name"] = f"Terminal on {socket.gethostname()}"[:100]
        try:
            reply = Site(address).send("POST", "/tokens", json=credentials)
        except SiteError as error:
            if error.reply["code"] != "code_needed":
                raise
            credentials["code"] = typer.prompt("Two-factor code")
            reply = Site(address).send("POST", "/tokens", json=credentials)
        token = str(reply.json()["token"])
    site = Site(address, token.strip())
    person = site.send("GET", "/me").json()
    save_login(site.url, token.strip())
    say(f"Logged in to {site.url} as {person['email']}.")


def challenges() -> None:
    """List the site's challenges, with their tracks and phases."""
    site = connect()
    for brief in site.get("/challenges"):
        challenge = site.get(f"/challenges/{brief['slug']}")
        say(f"{challenge['slug']}: {challenge['title']}")
        say(f"  Tracks: {', '.join(track['slug'] for track in challenge['tracks'])}")
        for phase in challenge["phases"]:
            dates = "".join(
                f", {name} {phase[name]}" for name in ("opens", "closes") if phase[name]
            )
            say(f"  Phase {phase['slug']}: {phase['state']}{dates}")
            if len(phase["tracks"]) < len(challenge["tracks"]):
                say(f"    Only for: {', '.join(phase['tracks'])}")
        for announcement in challenge["announcements"][:1]:
            say(f"  Latest announcement: {announcement['title']}. {announcement['text']}")


def sign(
    slug: Slug,
    name: Annotated[str | None, typer.Option(help="Your full name.")] = None,
    affiliation: Annotated[str | None, typer.Option()] = None,
    document: Annotated[
        Path | None, typer.Option(help="The countersigned PDF, where the challenge asks for one.")
    ] = None,
) -> None:
    """Read a challenge's licence and sign it, or see where your signature stands."""
    site = connect()
    licence = site.get(f"/challenges/{slug}/licence")
    if licence["standing"] not in ("admitted", "pending"):
        say(f"{licence['text']}\n")
        if licence["reason"]:
            say(f"Your earlier signature was {licence['standing']}: {licence['reason']}")
        signer = {
            "name": name or typer.prompt("Your full name"),
            "affiliation": affiliation or typer.prompt("Affiliation"),
        }
        typer.confirm(f"Do you agree to version {licence['version']} of this licence?", abort=True)
        files = {"document": (document.name, document.read_bytes())} if document else None
        signed = signer | {"version": licence["version"]}
        path = f"/challenges/{slug}/signature"
        licence = site.send("POST", path, repeatable=True, data=signed, files=files).json()
    if licence["standing"] == "admitted":
        say("You are admitted.")
    else:
        say("Your signature waits for an organizer's approval.")

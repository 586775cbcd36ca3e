"""Commands that have the site run a team's code."""

import math
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated, Any

import typer

from affectboard_scoring.contract.problems import counted, listed

from .account import AsJson, Slug, connect
from .code_zips import Code, has_program, zip_of
from .entries import Phase, TrackSlug
from .errors import SiteError
from .output import log_text, print_json, say, warn
from .site import Site
from .uploads import upload

_TOO_CLOSE_FOR_A_TRIAL = timedelta(hours=1)
Reply = dict[str, Any]


def trial(
    slug: Slug, track: TrackSlug, code: Code, phase: Phase = "", as_json: AsJson = False
) -> None:
    """Have the site run your code on a few items, for free, and show its log."""
    site = connect()
    asked = _ask_for_trial(site, slug, track, _send(site, slug, code), phase)
    _report(_followed_trial(site, slug, asked), as_json)


def log(
    slug: Slug,
    number: Annotated[int, typer.Argument(metavar="NUMBER", help="The trial's number.")],
    as_json: AsJson = False,
) -> None:
    """Show a trial's log, once it has run."""
    site = connect()
    _report(_followed_trial(site, slug, site.get(f"/challenges/{slug}/trials/{number}")), as_json)


def phase_for_code(
    site: Site, slug: str, track: str, named: str, path: Path
) -> tuple[str, Reply] | None:
    """The track and phase that take `path` as code; None if it is meant as predictions."""
    if not path.is_dir() and path.suffix.lower() != ".zip":
        return None
    phases = [
        phase
        for phase in site.get(f"/challenges/{slug}")["phases"]
        if track.casefold() in ("", *phase["tracks"]) and named.casefold() in ("", phase["slug"])
    ]
    for_code = [phase for phase in phases if phase.get("takes") == "code"]
    opened = [phase for phase in phases if phase["state"] == "open"] or phases
    if not for_code or not (has_program(path) or all(phase in for_code for phase in opened)):
        return None
    # A team may have an extension, so the site is asked even about a phase that has closed.
    phase = next((phase for phase in for_code if phase in opened), for_code[0])
    if not track and len(phase["tracks"]) > 1:
        raise SiteError(f"Code goes to one track at a time. Name one of {listed(phase['tracks'])}.")
    return track or phase["tracks"][0], phase


def send_run(
    site: Site, slug: str, track: str, phase: Reply, code: Path, with_trial: bool, **given: Any
) -> Reply:
    """Submit code. A run that fails spends its attempt, so a free trial comes first."""
    sent = _send(site, slug, code)
    if with_trial and _closes_soon(phase):
        warn("The deadline is too close to wait for a trial, so there is none.")
    elif with_trial:
        try:
            asked = _ask_for_trial(site, slug, track, sent, phase["slug"])
            if (tried := _followed_trial(site, slug, asked))["status"] != "passed":
                warn(log_text(tried["log"] or ""))
                raise _failure(tried)
        except SiteError as error:
            told = f"{error}\nNothing was spent. To submit without a trial, add --no-trial."
            raise SiteError(told, error.status, error.reply) from None
        warn(_passed(tried))
    content = given | {"code": sent, "phase": phase["slug"]}
    path = f"/challenges/{slug}/tracks/{track}/runs"
    return site.send("POST", path, repeatable=True, json=content).json()


def followed_run(site: Site, submission: Reply, seconds: float) -> Reply:
    """The submission once it has run, or after that many seconds."""
    number = submission["id"]

    def state(reply: Reply) -> str | None:
        if reply["status"] != "queued":
            return None
        where = _where(reply["run"]["place"], reply["run"]["state"] != "waiting")
        return f"Submission {number} is stored and counts. It {where}."

    again = f"affectboard follow {number}"
    return _followed(site, f"/submissions/{number}", submission, state, again, seconds)


def _send(site: Site, slug: str, code: Path) -> int:
    with zip_of(code) as packed:
        data = {"transfer": upload(site, packed, slug, "code")}
    return site.send("POST", f"/challenges/{slug}/code", repeatable=True, data=data).json()["id"]


def _closes_soon(phase: Reply) -> bool:
    if not phase["closes"] or phase["state"] != "open":
        return phase["state"] == "closed"  # the end of an extension is not known here
    return datetime.fromisoformat(phase["closes"]) - datetime.now(UTC) < _TOO_CLOSE_FOR_A_TRIAL


def _ask_for_trial(site: Site, slug: str, track: str, code: int, phase: str) -> Reply:
    path = f"/challenges/{slug}/tracks/{track}/trials"
    return site.send("POST", path, repeatable=True, json={"code": code, "phase": phase}).json()


def _followed_trial(site: Site, slug: str, asked: Reply) -> Reply:
    number = asked["id"]

    def state(reply: Reply) -> str | None:
        if reply["status"] not in ("queued", "running"):
            return None
        return f"Trial {number} {_where(reply['place'], reply['status'] == 'running')}."

    again = f"affectboard log {slug} {number}"
    return _followed(site, f"/challenges/{slug}/trials/{number}", asked, state, again, math.inf)


def _where(place: int | None, running: bool) -> str:
    if running:
        return "is running"
    return f"is number {place} in the queue" if place and place > 1 else "is next"


def _followed(
    site: Site,
    path: str,
    reply: Reply,
    state: Callable[[Reply], str | None],
    again: str,
    seconds: float,
) -> Reply:
    """Tell each change of `state`, until it gives None."""
    started, told = time.monotonic(), None
    try:
        while now := state(reply):
            waited = time.monotonic() - started
            if waited >= seconds:
                break
            if now != told:
                warn(now)
                told = now
            # The site answers as soon as the run ends, so this sets only how fresh its place is.
            reply = site.get(path, wait=min(1 + waited / 2, 20, seconds - waited))
    finally:
        if state(reply):
            warn(f"The site goes on with it. To see how it ends, run: {again}")
    return reply


def _report(tried: Reply, as_json: bool) -> None:
    if as_json:
        print_json(tried)
    else:
        print(log_text(tried["log"] or "").rstrip("\n"))
        for warning in tried["warnings"]:
            warn(f"Warning: {warning}")
    if tried["status"] != "passed":
        raise _failure(tried)
    if not as_json:
        say(_passed(tried))


def _passed(tried: Reply) -> str:
    items = counted(tried["items"], f"{tried['split']} item", f"{tried['split']} items")
    return f"Trial {tried['id']} passed: {items} in {tried['seconds']:,.1f} s."


def _failure(tried: Reply) -> SiteError:
    verdict = f"Trial {tried['id']}: {tried['status']}."
    if tried["status"] == "failed":
        verdict = f"The site could not run trial {tried['id']}. The fault is not your program's."
    message = "\n".join([verdict, *tried["problems"]])
    return SiteError(message, reply={"code": "not_sent", "detail": message, "trial": tried})

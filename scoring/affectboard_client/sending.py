"""The command that submits: one track's file or code, or an archive for several."""

import io
import json
import math
import sys
import time
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from affectboard_scoring.contract.problems import listed
from affectboard_scoring.contract.rounding import interval_text, score_text

from .account import AsJson, Slug, connect
from .entries import Phase, metric_title
from .errors import SiteError
from .output import print_json, say, warn
from .papers import Answers, answers_json
from .running import followed_run, phase_for_code, send_run
from .site import Site

TrackAndFile = Annotated[
    list[str],
    typer.Argument(
        metavar="[TRACK] FILE",
        help="The predictions, or your code's folder or zip. Without a track, predictions go to "
        "each track that they hold a file for.",
    ),
]


@dataclass(frozen=True)
class _Upload:
    site: Site
    file: tuple[str, bytes]  # its name and content
    phase: str
    description: str
    answers: str
    yes: bool

    def post(self, path: str, **data: str) -> Any:
        files = {"file": self.file}
        return self.site.send("POST", path, repeatable=True, files=files, data=data).json()


def submit(
    slug: Slug,
    track_and_file: TrackAndFile,
    tracks: Annotated[
        str,
        typer.Option(metavar="A,B", help="Only these tracks of an archive.", show_default=False),
    ] = "",
    phase: Phase = "",
    description: Annotated[
        str, typer.Option("--description", "-m", help="A note for your team.", show_default=False)
    ] = "",
    answers: Answers = None,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Do not ask, even if there are warnings.")
    ] = False,
    wait: Annotated[
        int | None,
        typer.Option(help="The most seconds to wait for the score: 600 for a file, or no limit."),
    ] = None,
    no_trial: Annotated[
        bool, typer.Option("--no-trial", help="Submit code without a free trial first.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Check a file for free, submit it, and wait for the score.

    Sending it again never costs a second attempt.
    """
    *track, file = track_and_file
    if len(track) > 1 or (track and tracks):
        raise typer.BadParameter("Give one file, and either a TRACK before it or --tracks.")
    site, path, answered = connect(), Path(file), answers_json(answers)
    try:
        if for_code := phase_for_code(site, slug, "".join(track), phase, path):
            given = {"description": description, "answers": json.loads(answered)}
            sent = [send_run(site, slug, *for_code, path, not no_trial, **given)]
        else:
            upload = _Upload(site, _read(path), phase, description, answered, yes)
            chosen = tracks.lower().replace(",", " ").split()
            sent = (
                [_send_file(upload, slug, *track)] if track else _send_archive(upload, slug, chosen)
            )
    except SiteError as error:
        if as_json:
            print_json(error.reply)
        raise
    until = time.monotonic() + (wait if wait is not None else math.inf if for_code else 600)
    sent = [_awaited(site, one, until - time.monotonic()) for one in sent]
    _report(sent, as_json, as_list=not track and not for_code)


def follow(
    number: Annotated[int, typer.Argument(metavar="NUMBER", help="The submission's number.")],
    as_json: AsJson = False,
) -> None:
    """Wait for a submission, with its place in the queue, and show how it ended."""
    site = connect()
    _report([_awaited(site, site.get(f"/submissions/{number}"), math.inf)], as_json, as_list=False)


def _report(sent: list[dict[str, Any]], as_json: bool, as_list: bool) -> None:
    if as_json:
        print_json(sent if as_list else sent[0])
    else:
        for submission in sent:
            _print_outcome(submission)
    if outdated := [one["track"] for one in sent if one.get("outdated")]:
        raise SiteError(
            f"The data of {', '.join(outdated)} has just been corrected, and the attempt was given "
            "back. Download the data again, and send a new file."
        )
    if failed := [one["track"] for one in sent if one["status"] == "failed"]:
        raise SiteError(
            f"The site could not score the entry for {', '.join(failed)}. "
            "The attempt was given back, and the organizers are told."
        )
    if any(one.get("run") and one["status"] not in ("queued", "scored") for one in sent):
        raise SiteError(
            "The attempt is spent, and a test run has no log for teams. To find the cause, run "
            "the code on the whole validation split with: affectboard try"
        )


def _read(file: Path) -> tuple[str, bytes]:
    return (f"{file.name}.zip", _zipped(file)) if file.is_dir() else (file.name, file.read_bytes())


def _zipped(folder: Path) -> bytes:
    from affectboard_scoring.tables.members import could_be_table

    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(folder.rglob("*")):
            if path.is_file() and could_be_table(name := path.relative_to(folder).as_posix()):
                archive.writestr(name, path.read_bytes())
    return stream.getvalue()


def _send_file(upload: _Upload, slug: str, track: str) -> Any:
    path = f"/challenges/{slug}/tracks/{track}"
    checked = upload.post(f"{path}/checks", phase=upload.phase)
    if others := checked["other_tracks"]:
        warn(f"It holds files for {', '.join(others)}. To submit to those too, leave out {track}.")
    for warning in checked["warnings"]:
        warn(f"Warning: {warning}")
    if checked["obstacle"]:
        raise SiteError(f"The file is valid, but was not submitted. {checked['obstacle']}")
    if checked["repeat_of"]:
        warn("Your team has already sent these predictions, so no attempt is spent.")
        return upload.site.get(f"/submissions/{checked['repeat_of']}")
    if checked["warnings"] and not upload.yes:
        _ask("Spend an attempt on it anyway?")
    # Naming the phase keeps a retry from landing in the next one.
    return upload.post(
        f"{path}/submissions",
        phase=checked["phase"],
        description=upload.description,
        answers=upload.answers,
    )


def _send_archive(upload: _Upload, slug: str, chosen: list[str]) -> Any:
    path = f"/challenges/{slug}/archives"
    checked = upload.post(f"{path}/checks", phase=upload.phase)
    parts = [part for part in checked["tracks"] if part["track"] in chosen or not chosen]
    for part in parts:
        _print_part(part, checked["cap_scope"])
    for file in checked["unused"]:
        warn(f"Warning: {file['name']} is not used. {file['reason']}")

    sendable = [part["track"] for part in parts if part["cost"] or part["repeat_of"]]
    wanted = chosen or [part["track"] for part in parts]
    if held_back := [track for track in wanted if track not in sendable]:
        message = f"Nothing was spent. No file can be submitted for {', '.join(held_back)}."
        if sendable:
            message += f" To submit the others alone, use --tracks {','.join(sendable)}."
        raise SiteError(message, reply={"code": "not_sent", "detail": message, **checked})

    cost = sum(part["cost"] for part in parts)
    warned = any(part["warnings"] for part in parts if part["cost"])
    doubtful = warned or (checked["unused"] and not chosen)
    if cost and not upload.yes and (doubtful or sys.stdin.isatty()):
        _ask(f"Spend {cost} attempt{'s' if cost > 1 else ''} in the phase {checked['phase']}?")
    reply = upload.post(
        f"{path}/submissions",
        tracks=",".join(wanted),
        phase=checked["phase"],
        description=upload.description,
        answers=upload.answers,
    )
    return reply["submissions"]


def _print_part(part: dict[str, Any], cap_scope: str) -> None:
    if part["problems"]:
        verdict = "refused."
    elif part["repeat_of"]:
        verdict = f"already sent as submission {part['repeat_of']}; costs nothing."
    elif part["obstacle"]:
        verdict = f"valid. {part['obstacle']}"
    else:
        left, today = part["attempts_left"], part["attempts_left_today"]
        verdict = f"valid; costs 1 attempt of {'unlimited' if left is None else f'{left} left'}"
        if today is not None:
            verdict += f" ({today} today)"
        verdict += " for all tracks together." if cap_scope == "challenge" else "."
    warn(f"{part['track']} ({listed(part['files'], 2)}): {verdict}")
    for problem in part["problems"]:
        warn(f"  {problem['message']}")
    for warning in part["warnings"]:
        warn(f"  Warning: {warning}")


def _ask(question: str) -> None:
    if not sys.stdin.isatty():
        raise SiteError("Nothing was spent. To submit despite the warnings, add --yes.")
    typer.confirm(question, abort=True, err=True)


def _awaited(site: Site, submission: dict[str, Any], seconds: float) -> dict[str, Any]:
    if submission.get("run"):
        return followed_run(site, submission, seconds)
    started, told = time.monotonic(), False
    while submission["status"] == "queued" and (waited := time.monotonic() - started) < seconds:
        if waited >= 2 and not told:
            warn(f"Submission {submission['id']} is stored and counts. Waiting for its score...")
            told = True
        asked, wait = time.monotonic(), min(20 if told else 2, seconds - waited)
        submission = site.get(f"/submissions/{submission['id']}", wait=wait)
        if submission["status"] == "queued":  # a site of release 0.1.0 answers without waiting
            time.sleep(max(asked + min(wait, 1) - time.monotonic(), 0))
    return submission


def _print_outcome(submission: dict[str, Any]) -> None:
    name = f"Submission {submission['id']} ({submission['track']}, {submission['phase']})"
    for one in submission["scores"]:
        part = f" on the {one['part']} part" if len(submission["scores"]) > 1 else ""
        value = f"{metric_title(one)} {score_text(one['score'])}"
        say(f"{name}: {value}{part} (95% interval: {interval_text(one['interval'])})")
    if not submission["scores"] and submission["status"] == "scored":
        say(f"{name}: scored. The score is hidden until the results are published.")
    elif not submission["scores"]:
        say(f"{name}: {submission['status']}")
    left = submission["attempts_left"]
    say(f"Attempts left: {'unlimited' if left is None else left}")

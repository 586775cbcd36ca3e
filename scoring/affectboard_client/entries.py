"""Commands for competing: fetch the data, submit, and read the results."""

from __future__ import annotations

import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from affectboard_scoring.contract.rounding import score_text

from .account import Slug, connect
from .offline import File, TrackSlug
from .output import AsJson, interval, print_json, print_table, say, warn

if TYPE_CHECKING:
    from .site import Site

Phase = Annotated[str, typer.Option(help="By default, the one that is open.", show_default=False)]


def download(
    slug: Slug,
    to: Annotated[
        Path, typer.Option(metavar="DIR", help="Where the challenge's folder is made.")
    ] = Path(),
    baselines: Annotated[
        bool,
        typer.Option(
            "--baselines", help="Also fetch the baselines' features, weights and predictions."
        ),
    ] = False,
) -> None:
    """Download, verify and unpack the data. Run it again to resume."""
    from rich import progress
    from rich.console import Console
    from rich.markup import escape

    from .downloads import fetch, unpack

    site, folder = connect(), to / slug
    archives = site.get(f"/challenges/{slug}/files")["files"]
    wanted = [(file, folder / "archives") for file in archives]
    for run in site.get(f"/challenges/{slug}/baselines") if baselines else []:
        wanted += [
            (file, folder / "baselines" / Path(f"{run['system']}-{run['track']}").name)
            for file in run["files"]
        ]
    columns: list[str | progress.ProgressColumn] = [
        "{task.description}",
        progress.BarColumn(),
        progress.DownloadColumn(),
        progress.TransferSpeedColumn(),
        progress.TimeRemainingColumn(),
    ]
    for file, place in wanted:
        with progress.Progress(
            *columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
        ) as bar:
            task = bar.add_task(escape(file["name"]), total=file["size"])
            path = fetch(site, file, place, lambda done: bar.update(task, completed=done))  # noqa: B023
            if file in archives:
                bar.reset(task, total=None, description=f"Unpacking {escape(file['name'])}")
                unpack(path, to)
        say(f"{path}: SHA-256 verified")
    say(f"The challenge folder is {folder}.")


def submit(
    slug: Slug,
    track: TrackSlug,
    file: File,
    phase: Phase = "",
    description: Annotated[
        str, typer.Option("--description", "-m", help="A note for your team.", show_default=False)
    ] = "",
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Do not ask, even if there are warnings.")
    ] = False,
    wait: Annotated[int, typer.Option(help="The most seconds to wait for the score.")] = 600,
    as_json: AsJson = False,
) -> None:
    """Check a file for free, submit it, and wait for the score. Sending it again never costs a second attempt."""
    from .site import SiteError

    site = connect()
    try:
        submission = _send(
            site, f"/challenges/{slug}/tracks/{track}", file, phase, description, yes
        )
    except SiteError as error:
        if as_json:
            print_json(error.reply)
        raise
    submission = _awaited(site, submission, wait)
    if as_json:
        print_json(submission)
    else:
        _print_outcome(submission)
    if submission["status"] == "failed":
        raise SiteError(
            "The site could not score the file. The attempt was given back, and the organizers are told."
        )


def _zipped(folder: Path) -> bytes:
    import io
    import zipfile

    from affectboard_scoring.tables.unpack import could_be_table

    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(folder.rglob("*")):
            if path.is_file() and could_be_table(name := path.relative_to(folder).as_posix()):
                archive.writestr(name, path.read_bytes())
    return stream.getvalue()


def _send(
    site: Site, path: str, file: Path, phase: str, description: str, yes: bool
) -> dict[str, Any]:
    from .site import SiteError

    files = {
        "file": (f"{file.name}.zip", _zipped(file))
        if file.is_dir()
        else (file.name, file.read_bytes())
    }
    checked = site.send(
        "POST", f"{path}/checks", repeatable=True, files=files, data={"phase": phase}
    ).json()
    for warning in checked["warnings"]:
        warn(f"Warning: {warning}")
    if checked["obstacle"]:
        raise SiteError(f"The file is valid, but was not submitted. {checked['obstacle']}")
    if checked["repeat_of"]:
        warn("Your team has already sent these predictions, so no attempt is spent.")
        submission = site.get(f"/submissions/{checked['repeat_of']}")
    else:
        if checked["warnings"] and not yes:
            if not sys.stdin.isatty():
                raise SiteError("Nothing was spent. To submit despite the warnings, add --yes.")
            typer.confirm("Spend an attempt on it anyway?", abort=True, err=True)
        # Naming the phase keeps a retry from landing in the next one.
        data = {"phase": checked["phase"], "description": description}
        submission = site.send(
            "POST", f"{path}/submissions", repeatable=True, files=files, data=data
        ).json()
    return submission


def _awaited(site: Site, submission: dict[str, Any], seconds: int) -> dict[str, Any]:
    started, told = time.monotonic(), False
    while submission["status"] == "queued" and (waited := time.monotonic() - started) < seconds:
        if waited > 2 and not told:
            warn(f"Submission {submission['id']} is stored and counts. Waiting for its score...")
            told = True
        time.sleep(min(0.05 + waited / 4, 2))
        submission = site.get(f"/submissions/{submission['id']}")
    return submission


def _print_outcome(submission: dict[str, Any]) -> None:
    name = f"Submission {submission['id']} ({submission['track']}, {submission['phase']})"
    for one in submission["scores"]:
        part = f" on the {one['part']} part" * (len(submission["scores"]) > 1)
        value = f"{one['metric'].upper()} {score_text(one['score'])}"
        say(f"{name}: {value}{part} (95% interval: {interval(one['interval'])})")
    if not submission["scores"]:
        say(
            f"{name}: {submission['status']}"
            + ". The score is hidden until the results are published."
            * (submission["status"] == "scored")
        )
    say(
        f"Attempts left: {'unlimited' if submission['attempts_left'] is None else submission['attempts_left']}"
    )


def submissions(slug: Slug, as_json: AsJson = False) -> None:
    """List your team's submissions."""
    found = connect().get(f"/challenges/{slug}/submissions", limit=5000)["submissions"]
    if as_json:
        print_json(found)
    elif not found:
        say("Your team has sent nothing yet.")
    else:
        rows = [
            [
                f"{one['id']}{' chosen' * one['chosen']}",
                one["track"],
                one["phase"],
                score_text(one["score"])
                if one["scores"]
                else one["status"].replace("scored", "hidden"),
                one["received_at"][:19].replace("T", " "),
                one["description"] or one["file_name"],
            ]
            for one in found
        ]
        print_table(
            ["No.", "Track", "Phase", "Score", "Received (UTC)", "Description"],
            rows,
            left=(0, 1, 2, 4, 5),
        )


def choose(
    submission: Annotated[int, typer.Argument(metavar="NUMBER", help="The submission's number.")],
) -> None:
    """Make a submission the entry that counts, where the phase lets teams choose."""
    connect().send("POST", f"/submissions/{submission}/choose", repeatable=True)
    say(f"Submission {submission} is now the entry that counts.")


def leaderboard(
    slug: Slug,
    track: TrackSlug,
    phase: Phase = "",
    top: Annotated[int, typer.Option(min=1, max=5000, help="How many entries to show.")] = 50,
    as_json: AsJson = False,
) -> None:
    """Show a track's leaderboard."""
    board = connect().get(f"/challenges/{slug}/tracks/{track}/leaderboard", phase=phase, limit=top)
    if as_json:
        print_json(board)
    elif board["board"] is None:
        say("This leaderboard stays hidden until the results are published.")
    elif not board["entries"]:
        say("No entry yet.")
    else:
        entries = board["entries"] + [board["own"]] * bool(
            board["own"] and board["own"] not in board["entries"]
        )
        rows = [
            [
                e["rank"],
                e["name"],
                score_text(e["score"]),
                interval(e["interval"]),
                _remarks(e, board["own"]),
            ]
            for e in entries
        ]
        print_table(
            ["Rank", "Entry", board["metric"].upper(), "95% interval", ""], rows, left=(1, 4)
        )


def _remarks(entry: dict[str, Any], own: dict[str, Any] | None) -> str:
    remarks = {
        "your team": entry == own,
        "official baseline" if entry["official"] else "baseline": entry["system"],
        "organizer": entry["organizer"],
        "beats baseline": entry["beats_baseline"],
    }
    return ", ".join(remark for remark, applies in remarks.items() if applies)

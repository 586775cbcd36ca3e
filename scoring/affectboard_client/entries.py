"""Commands for competing: fetch the data, submit, and read the results."""

import io
import sys
import time
import zipfile
from pathlib import Path
from typing import Annotated, Any

import typer

from affectboard_scoring.contract.problems import listed
from affectboard_scoring.contract.rounding import interval_text, score_text

from .account import AsJson, Slug, connect
from .downloads import fetch, unpack
from .errors import SiteError
from .output import print_json, print_table, say, warn
from .site import Site

TrackSlug = Annotated[str, typer.Argument(metavar="TRACK", help="The track's slug.")]
File = Annotated[Path, typer.Argument(metavar="FILE", help="The predictions.")]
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

    site, folder = connect(), to / slug
    listing = site.get(f"/challenges/{slug}/files")
    archives = listing["files"]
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
    for file in listing["waiting"]:
        say(f"{file['name']} is released {file['when']}. Run this again then.")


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
    """Check a file for free, submit it, and wait for the score.

    Sending it again never costs a second attempt.
    """
    site = connect()
    try:
        path = f"/challenges/{slug}/tracks/{track}"
        submission = _send(site, path, file, phase, description, yes)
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
            "The site could not score the file. "
            "The attempt was given back, and the organizers are told."
        )


def _zipped(folder: Path) -> bytes:
    from affectboard_scoring.tables.members import could_be_table

    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(folder.rglob("*")):
            if path.is_file() and could_be_table(name := path.relative_to(folder).as_posix()):
                archive.writestr(name, path.read_bytes())
    return stream.getvalue()


def _send(
    site: Site, path: str, file: Path, phase: str, description: str, yes: bool
) -> dict[str, Any]:
    sent = (f"{file.name}.zip", _zipped(file)) if file.is_dir() else (file.name, file.read_bytes())
    files = {"file": sent}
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
        part = f" on the {one['part']} part" if len(submission["scores"]) > 1 else ""
        value = f"{one['metric'].upper()} {score_text(one['score'])}"
        say(f"{name}: {value}{part} (95% interval: {interval_text(one['interval'])})")
    if not submission["scores"] and submission["status"] == "scored":
        say(f"{name}: scored. The score is hidden until the results are published.")
    elif not submission["scores"]:
        say(f"{name}: {submission['status']}")
    left = submission["attempts_left"]
    say(f"Attempts left: {'unlimited' if left is None else left}")


def submissions(slug: Slug, as_json: AsJson = False) -> None:
    """List your team's submissions."""
    found = connect().get(f"/challenges/{slug}/submissions", limit=5000)["submissions"]
    if as_json:
        print_json(found)
    elif not found:
        say("Your team has sent nothing yet.")
    else:
        header = ["No.", "Track", "Phase", "Score", "Received (UTC)", "Description"]
        print_table(header, map(_submission_row, found), left=(0, 1, 2, 4, 5))


def _submission_row(submission: dict[str, Any]) -> list[object]:
    status = submission["status"].replace("scored", "hidden")
    return [
        f"{submission['id']} chosen" if submission["chosen"] else submission["id"],
        submission["track"],
        submission["phase"],
        score_text(submission["score"]) if submission["scores"] else status,
        submission["received_at"][:19].replace("T", " "),
        submission["description"] or submission["file_name"],
    ]


def choose(
    submission: Annotated[int, typer.Argument(metavar="NUMBER", help="The submission's number.")],
) -> None:
    """Make a submission the entry that counts, where the phase lets teams choose."""
    connect().send("POST", f"/submissions/{submission}/choose", repeatable=True)
    say(f"Submission {submission} is now the entry that counts.")


def leaderboard(
    slug: Slug,
    track: Annotated[
        str, typer.Argument(metavar="TRACK", help="A track's or a combined board's slug.")
    ],
    phase: Phase = "",
    top: Annotated[int, typer.Option(min=1, max=5000, help="How many entries to show.")] = 50,
    as_json: AsJson = False,
) -> None:
    """Show a track's or a combined leaderboard."""
    board = connect().get(f"/challenges/{slug}/tracks/{track}/leaderboard", phase=phase, limit=top)
    if as_json:
        print_json(board)
    elif board["board"] is None:
        say("This leaderboard stays hidden until the results are published.")
    elif not board["entries"]:
        say("No entry yet.")
    else:
        entries, own = board["entries"], board["own"]
        if own and own not in entries:
            entries.append(own)
        header = ["Rank", "Entry", board["metric"].upper(), "95% interval", ""]
        print_table(header, [_entry_row(entry, own) for entry in entries], left=(1, 4))


def _entry_row(entry: dict[str, Any], own: dict[str, Any] | None) -> list[object]:
    score, interval = score_text(entry["score"]), interval_text(entry["interval"])
    if missing := entry.get("missing"):
        score, interval = "incomplete", f"lacks {listed(missing)}"
    return [entry["rank"], entry["name"], score, interval, _remarks(entry, own)]


def _remarks(entry: dict[str, Any], own: dict[str, Any] | None) -> str:
    remarks = {
        "your team": entry == own,
        "official baseline" if entry["official"] else "baseline": entry["system"],
        "organizer": entry["organizer"],
        "beats baseline": entry["beats_baseline"],
    }
    return ", ".join(remark for remark, applies in remarks.items() if applies)

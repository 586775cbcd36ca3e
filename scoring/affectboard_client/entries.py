"""Commands for competing: fetch the data, and read the results."""

from pathlib import Path
from typing import Annotated, Any

import typer

from affectboard_scoring.contract.problems import listed
from affectboard_scoring.contract.rounding import interval_text, score_text

from .account import AsJson, Slug, connect
from .downloads import fetch, require_no_original, unpack
from .output import byte_progress, print_json, print_table, say

TrackSlug = Annotated[str, typer.Argument(metavar="TRACK", help="The track's slug.")]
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
    site, folder = connect(), to / slug
    require_no_original(folder)
    listing = site.get(f"/challenges/{slug}/files")
    archives = listing["files"]
    wanted = [(file, folder / "archives") for file in archives]
    waiting = {file["name"]: file["when"] for file in listing["waiting"]}
    for run in site.get(f"/challenges/{slug}/baselines") if baselines else []:
        waiting |= {file["name"]: file["when"] for file in run["waiting"]}
        wanted += [
            (file, folder / "baselines" / Path(f"{run['system']}-{run['track']}").name)
            for file in run["files"]
        ]
    for file, place in wanted:
        with byte_progress(file["name"], file["size"]) as show:
            path = fetch(site, file, place, show)
        if file in archives:
            with byte_progress(f"Unpacking {file['name']}", None):
                unpack(path, to)
        say(f"{path}: SHA-256 verified")
    say(f"The challenge folder is {folder}.")
    fetched = {file["name"] for file, _ in wanted}  # organizers wait for nothing
    for name, when in waiting.items():
        if name not in fetched:
            say(f"{name} is released {when}. Run this again then.")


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
        header = ["Rank", "Entry", metric_title(board), "95% interval", ""]
        print_table(header, [_entry_row(entry, own) for entry in entries], left=(1, 4))


def metric_title(scored: dict[str, Any]) -> str:
    """Of a board or a score. A site of release 0.1.0 gives only the metric's name."""
    return scored.get("metric_title") or scored["metric"].upper()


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
        "no paper": entry.get("lacks_paper"),
        "beats baseline": entry["beats_baseline"],
    }
    return ", ".join(remark for remark, applies in remarks.items() if applies)

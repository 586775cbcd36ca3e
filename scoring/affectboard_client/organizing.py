"""Tell an organizer what a challenge folder hands out. Only `check` and `init` load this."""

import shlex
import sys
import textwrap
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

import msgspec

from affectboard_scoring import ChallengeError, Track, load_challenge
from affectboard_scoring.challenge.included import challenge_folder
from affectboard_scoring.challenge.overview import (
    Overview,
    columns_note,
    describe,
    media_note,
    require_ready,
)
from affectboard_scoring.challenge.overview.description import TrackOverview
from affectboard_scoring.challenge.scorer_trial import try_scorer
from affectboard_scoring.challenge.starter import start_challenge
from affectboard_scoring.contract.problems import counted, listed

from .output import print_json, print_table, say

_MOST_NAMED = 4  # files of one folder


def check_folder(folder: Path, data: Path | None, as_json: bool, trust: bool = False) -> None:
    """Raises `ChallengeError` for a folder that a site would refuse."""
    challenge = load_challenge(challenge_folder(folder), data, trust=trust)
    require_ready(challenge)
    overview = describe(challenge)
    scorers = [note for track in challenge.tracks for note in _scorer_notes(track)]
    if as_json:
        print_json({"valid": True} | msgspec.to_builtins(overview) | {"scorers": scorers})
        return
    _print_overview(overview)
    if scorers:
        say("\nScorers")
    for note in scorers:
        _say_indented(note)


def _scorer_notes(track: Track) -> list[str]:
    if not (scorer := track.definition.scorer):
        return []
    if track.corpus.trust:
        return try_scorer(track, track.trusted_run()).notes
    return [f"{scorer.file} was not run. Add --trust to try it, as a site will on loading."]


def start_folder(folder: Path) -> None:
    """Write a definition and check it. Raises `ChallengeError` with what is left to correct."""
    definition, *terms = start_challenge(folder)
    say(f"Wrote {definition}. It is made of guesses, so read its comments and correct it.")
    for path in terms:
        say(f"Wrote {path} with sample terms. Put your own in their place.")
    say()
    try:
        check_folder(folder, None, as_json=False)
    except ChallengeError:
        say(f"Correct what follows, and then run: affectboard check {shlex.quote(str(folder))}")
        sys.stdout.flush()
        raise


def _print_overview(overview: Overview) -> None:
    say(f"Valid: {overview.title} ({overview.slug}).")
    for track in overview.tracks:
        _print_track(track)
    say("\nDownloads, for those who have signed the licence")
    for download in overview.downloads:
        _say_indented(f"{download.name}, released {download.released}: {_files(download.files)}")
    if overview.public_files:
        say("\nPages and pictures, for everyone")
        _say_indented(", ".join(overview.public_files))
    say("\nLeft out")
    _say_indented(columns_note(overview.unused_columns) or "Every column is used.")
    if overview.unused_files:
        _say_indented(
            f"Nobody gets these files: {_files(overview.unused_files)}. To hand out a file or a "
            "folder, give its name and path under [[downloads]]."
        )
    else:
        _say_indented("Every file is used.")
    if overview.missing_media:
        _say_indented(media_note(overview.missing_media))


def _print_track(track: TrackOverview) -> None:
    direction = "higher" if track.higher_is_better else "lower"
    say(f"\nTrack {track.slug}: {track.kind}, ranked by {track.metric} ({direction} is better)")
    _say_indented(f"Targets: {listed(track.targets, 20)}")
    hidden = listed(split.name for split in track.splits if split.labels == "withheld")
    if hidden:
        _say_indented(f"Withheld for {hidden}: {listed(track.withheld, 20)}")
    if track.texts:
        _say_indented(f"Handed out with each split's inputs: {listed(track.texts)}")
    rows = [
        [one.name, f"{one.items:,}", "-" if one.groups is None else f"{one.groups:,}", one.labels]
        for one in track.splits
    ]
    print_table(["Split", "Items", "Groups", "Labels"], rows, left=(0, 3))


def _files(paths: Iterable[str]) -> str:
    """Many files of one folder are counted, and not named."""
    by_folder: dict[PurePosixPath, list[str]] = {}
    for path in paths:
        by_folder.setdefault(PurePosixPath(path).parent, []).append(path)
    said = []
    for folder, inside in by_folder.items():
        if len(inside) > _MOST_NAMED and folder.name:
            said.append(f"{counted(len(inside), 'file', 'files')} in {folder}")
        else:
            said += inside
    return listed(said, 20)


def _say_indented(text: str) -> None:
    say(textwrap.fill(f"  {text}", 100, subsequent_indent="    ", break_on_hyphens=False))

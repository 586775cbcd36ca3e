"""Replace one table of a stored challenge. The result waits for review like any new labels."""

import shutil
from pathlib import PurePosixPath
from typing import IO

from affectboard_scoring import Problem, Refusal, load_challenge
from affectboard_scoring.challenge.overview import missing_media
from affectboard_scoring.contract.problems import counted, listed, quoted

from ..accounts.models import User
from ..challenges.changes import locked, log
from ..challenges.models import Challenge
from ..errands.orders import OnProgress, unreported
from ..runtime.errors import Conflict, Invalid
from .bundle import make_bundle
from .labels import offer_labels, waiting_labels
from .models import KeptFolder
from .restoring import NOT_KEPT, restored_folder


def latest_folder(challenge: Challenge) -> KeptFolder | None:
    """A correction adds to the version that waits, so that several can be reviewed together."""
    labels = waiting_labels(challenge) or challenge.labels
    return labels.folders.first() if labels else None


def correct_table(
    organizer: User,
    challenge: Challenge,
    seen: int,
    path: str,
    file: IO[bytes],
    on_progress: OnProgress = unreported,
) -> list[str]:
    """Returns what changed, in words. Raises `Refusal` as loading the whole folder would.

    `seen` is the kept folder that the organizer's page showed. `path` may be a bare file name.
    """
    kept = _require_latest(challenge, seen)
    path = _table_called(path, kept.tables)
    on_progress("unpacking the stored folder", 0, 0)
    with restored_folder(kept.labels) as folder:
        before = (folder / path).replace(folder.parent / "replaced")
        with (folder / path).open("wb") as table:
            shutil.copyfileobj(file, table)
        bundle = make_bundle(load_challenge(folder), folder.parent, on_progress)
        if bundle.missing_media:
            before.replace(folder / path)
            _require_media(bundle.missing_media, missing_media(load_challenge(folder)))
        bundle.store(on_progress)
    on_progress("comparing the labels", 0, 0)
    with locked(challenge):
        _require_latest(challenge, seen)
        changes = offer_labels(organizer, challenge, bundle, at_once=False)
        if changes:
            log(challenge, organizer, "corrected a table", " ".join([f"{path}:", *changes]))
    return changes


def _require_media(missing: dict[str, list[str]], missing_before: dict[str, list[str]]) -> None:
    """The site keeps only the files of listed items, so a mistyped id would lose one for good."""
    for path, ids in missing.items():
        if new := sorted(set(ids) - set(missing_before.get(path, []))):
            cause = f"{path} has no file for {counted(len(new), 'item', 'items')}: {listed(new)}"
            fix = "Check those ids. To add items or bring them back, load the whole folder."
            raise Refusal(Problem("missing_file", cause, fix))


def _require_latest(challenge: Challenge, seen: int) -> KeptFolder:
    kept = latest_folder(challenge)
    if kept is None:
        raise Conflict(NOT_KEPT)
    if kept.pk != seen:
        raise Conflict(
            "The challenge's files have changed since you opened this page, so nothing was "
            "replaced. Look at how they stand now, and send the file again."
        )
    return kept


def _table_called(name: str, tables: list[str]) -> str:
    if name in tables:
        return name
    same = [path for path in tables if PurePosixPath(path).name.casefold() == name.casefold()]
    if len(same) != 1:
        there = "Several tables are" if same else "No table is"
        raise Invalid(f"{there} called {quoted(name)}. Say which one the file replaces.")
    return same[0]

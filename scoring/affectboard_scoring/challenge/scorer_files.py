"""Which files go with an organizer's scorer."""

import os
from collections.abc import Iterator
from pathlib import Path

from ..contract.problems import ChallengeError, Problem, listed
from ..data.splits import Splits
from ..tables.members import MEGABYTE, is_litter
from .corpus import Corpus
from .definition_file import FILE_NAME

MOST_BYTES = 100 * MEGABYTE
MOST_FILES = 1_000
# Beside challenge.toml these are the website's, and a new logo must not rescore every entry.
_FOR_PEOPLE = (".md", ".markdown", ".pdf", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg")
_TERMS = ("licen", "notice", "readme")


def scorer_files(corpus: Corpus, script: str) -> dict[str, Path]:
    """By their paths from the script's folder. No table of labels and no medium is among them."""
    place = _located(corpus, script)
    apart = _tables_and_media(corpus)
    if any(map(place.resolve().is_relative_to, apart)):
        raise _misplaced(f"{script} lies among labels or media")
    files: dict[str, Path] = {}
    size = 0
    for file in _in_own_folder(place.parent, apart) if "/" in script else _at_top(corpus, place):
        if file.is_file() and not any(map(file.resolve().is_relative_to, apart)):
            files[file.relative_to(place.parent).as_posix()] = file
            size += file.stat().st_size
        if size > MOST_BYTES or len(files) > MOST_FILES:
            largest = sorted(files, key=lambda name: -files[name].stat().st_size)
            limit = f"{MOST_BYTES // MEGABYTE} MB or {MOST_FILES:,} files"
            raise _misplaced(f"More than {limit} lie beside {script}: {listed(largest, 3)}")
    return dict(sorted((files | {place.name: place}).items()))


def _located(corpus: Corpus, script: str) -> Path:
    for root in corpus.roots:
        if (root / script).is_file():
            return root / script
    fix = (
        "If you downloaded this folder, the organizers keep their scorer to themselves: check "
        "files here, and send them to the site for a score. Otherwise correct the track's `scorer`."
    )
    raise ChallengeError(Problem("missing_file", f"The scorer {script} does not exist", fix))


def _in_own_folder(folder: Path, apart: set[Path]) -> Iterator[Path]:
    for here, folders, names in os.walk(folder):
        wanted = [one for one in folders if not is_litter(one) and one != "__pycache__"]
        folders[:] = sorted(one for one in wanted if Path(here, one).resolve() not in apart)
        yield from (Path(here, name) for name in sorted(names) if not is_litter(name))


def _at_top(corpus: Corpus, script: Path) -> Iterator[Path]:
    """Without subfolders, which hold the corpus."""
    texts = (FILE_NAME, corpus.definition.description, corpus.definition.eula)
    for file in sorted(script.parent.iterdir()):
        name = file.name.casefold()
        for_people = name.endswith(_FOR_PEOPLE) or name.startswith(_TERMS)
        if file.name not in texts and not for_people and not is_litter(name):
            yield file


def _tables_and_media(corpus: Corpus) -> set[Path]:
    places = set()
    for track in corpus.definition.tracks:
        data = track.data_definition
        splits = Splits(data)
        for path in filter(None, [track.labels, data.items, data.details, *data.media.values()]):
            if corpus.paths.exists(path, splits):
                found = corpus.paths.by_split(path, splits).values()
                places |= {corpus.paths.locate(one).resolve() for some in found for one in some}
    return places


def _misplaced(cause: str) -> ChallengeError:
    fix = "Give the scorer a folder of its own, with only what it needs, as in scorer/score.py."
    return ChallengeError(Problem("misplaced_scorer", cause, fix))

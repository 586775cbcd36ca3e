"""Tell which files of an archive are meant for which track."""

import io
import re
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import replace
from fnmatch import fnmatch

from msgspec import Struct

from ..contract.problems import Problem, Refusal
from ..data.manifest import Manifest
from ..kinds import kind_of
from ..tables.members import Member, could_be_table
from ..tables.names import fold
from ..tables.sources import Limits, Source, files_in, open_sheets

_SUFFIXES = {"text": ".csv", "workbook": ".xlsx", "parquet": ".parquet"}
_SPARE_FILES = 100  # beyond those that the tracks can use
# How sure it is that a file is a track's. A track takes only its surest files.
_DECLARED, _NAMED_AND_FITTING, _NAMED, _FITTING = range(4)


class Sorted(Struct):
    """An archive, taken apart."""

    by_track: dict[str, list[Member]]  # for each track that it serves
    unused: list[tuple[str, list[str]]]  # each other table's name, and the tracks it could be for


def own_files(manifest: Manifest, source: Source) -> Source:
    """Those meant for this track. If none seems to be, all, so that the refusal says why."""
    if hasattr(source, "iloc"):
        return source
    files = files_in(source, manifest.limits)
    return (_meant_for(manifest, files) or files) if len(files) > 1 else files


def _meant_for(manifest: Manifest, files: list[Member]) -> list[Member]:
    """By the name that the track declares, else by its slug, else by columns and ids."""
    if declared := [file for file in files if _is_declared(file.name, manifest)]:
        return declared
    others = manifest.other_tracks()
    if not others:
        return files
    names = [(file, _slugs_in(file.name, [manifest.track, *others])) for file in files]
    if named := _fitting(manifest, [file for file, slugs in names if manifest.track in slugs]):
        return named
    if manifest.file and any(_folded(manifest.targets) & _folded(one) for one in others.values()):
        return []  # a file under another name may be the one that a like track declares
    return _fitting(manifest, [file for file, slugs in names if not slugs])


def sort_archive(manifests: Mapping[str, Manifest], source: Source, name: str = "") -> Sorted:
    """Find each track's files, still to be checked. Raises `Refusal` for a bad archive.

    `name` is the source's own, which counts if it is a single table.
    """
    files = files_in(source, limits_of(manifests.values()))
    _limit_count(files, manifests.values())
    claims = [_claim(file, file.name or name, manifests) for file in files]
    by_track: dict[str, list[Member]] = {}
    for slug in manifests:
        own = [(claim.sureness, claim.file) for claim in claims if slug in claim.tracks]
        if own:
            surest = min(sureness for sureness, _ in own)
            by_track[slug] = [file for sureness, file in own if sureness == surest]
    used = {id(file) for own in by_track.values() for file in own}
    unused = [claim for claim in claims if id(claim.file) not in used]
    return Sorted(by_track, [(one.file.name or name, one.tracks or one.rivals) for one in unused])


def limits_of(manifests: Iterable[Manifest]) -> Limits:
    """For all tracks together. The allowance that even the smallest track gets counts once."""
    limits = [manifest.limits for manifest in manifests]
    needed = sum(4 * one.usual_size for one in limits)
    return Limits(max(needed, *(one.size for one in limits)))


def _limit_count(files: list[Member], manifests: Iterable[Manifest]) -> None:
    """Each file may be tried on each track."""
    most = _SPARE_FILES + sum(
        len(one.ids) * len(one.targets) if one.rows > len(one.ids) else 1 for one in manifests
    )
    if len(files) > most:
        cause = f"The archive holds more than the limit of {most:,} tables"
        raise Refusal(Problem("too_large", cause, "Pack only the predictions."))


class _Claim(Struct):
    file: Member
    sureness: int
    tracks: list[str]  # that it is for
    rivals: list[str]  # that it could be for, where that is unclear


def _claim(file: Member, name: str, manifests: Mapping[str, Manifest]) -> _Claim:
    if declared := [slug for slug, one in manifests.items() if _is_declared(name, one)]:
        return _Claim(file, _DECLARED, declared, [])
    any_track = next(iter(manifests.values()))
    named = _slugs_in(name, [any_track.track, *any_track.other_tracks()])
    candidates = [one for slug, one in manifests.items() if slug in named or not named]
    fitting = [one for one in candidates if _fitting(one, [file])]
    if not fitting:
        # The check of the track that it is called after will name its faults.
        return _Claim(file, _NAMED, named if len(named) == 1 else [], [])
    served = fitting if len(fitting) == 1 else _side_by_side(file, fitting)
    sureness = _NAMED_AND_FITTING if named else _FITTING
    return _Claim(file, sureness, [one.track for one in served], [one.track for one in fitting])


def _side_by_side(file: Member, fitting: list[Manifest]) -> list[Manifest]:
    """The tracks that have columns of their own in a wide table. None, if any two share one."""
    names = [name for one in fitting for name in (*one.id_columns, *one.targets)]
    try:
        header = _folded(open_sheets([replace(file)], names, 2, fitting[0].limits)[0].header)
    except Refusal:
        return []
    served = [one for one in fitting if header & _folded(one.targets)]
    columns = [column for one in served for column in header & _folded(one.targets)]
    return served if len(columns) == len(set(columns)) else []


def _folded(names: Iterable[str]) -> set[str]:
    return set(map(fold, names))


def _is_declared(name: str, manifest: Manifest) -> bool:
    if not manifest.file:
        return False
    pattern = manifest.file.casefold()
    return fnmatch(name.casefold(), pattern) or fnmatch(name.casefold(), f"*/{pattern}")


def _slugs_in(name: str, slugs: list[str]) -> list[str]:
    """Those that stand in a file's path as whole words, and not just within a longer one.

    >>> _slugs_in("run/Task_A_deu.csv", ["a", "a-deu", "b-deu"])
    ['a-deu']
    """
    path = _spaced(name.rpartition(".")[0] or name)
    found = {slug: _spaced(slug) for slug in slugs if _spaced(slug) in path}
    return [
        slug
        for slug, words in found.items()
        if not any(words in longer and words != longer for longer in found.values())
    ]


def _spaced(text: str) -> str:
    return re.sub(r"[\W_]+", " ", f" {text.casefold()} ")


def _fitting(manifest: Manifest, files: list[Member]) -> list[Member]:
    try:
        return kind_of(manifest).layout.files_for(files, manifest)
    except Refusal:
        return []


def packed(files: list[Member]) -> bytes:
    """As a zip. A folder may name a target, and a file a recording, so they keep their paths."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for file in files:
            name = file.name
            if not could_be_table(name):  # it came without a name, or as name.gz
                name = (name or "predictions") + _SUFFIXES[file.form]
            archive.writestr(zipfile.ZipInfo(name), file.data[:], zipfile.ZIP_DEFLATED, 1)
    return stream.getvalue()

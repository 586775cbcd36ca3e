"""Tell which files of an archive are meant for which track."""

import io
import re
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatch

from ..contract.problems import Refusal
from ..data.manifest import Manifest
from ..kinds import kind_of
from ..tables.members import Member
from ..tables.sources import Limits, Source, files_in


@dataclass
class Sorted:
    """An archive, taken apart."""

    by_track: dict[str, Member]  # a zip of its own files, for each track that it serves
    unused: list[str]  # the names of its tables that fit no track


def own_files(manifest: Manifest, source: Source) -> Source:
    """Those meant for this track. If none seems to be, all, so that the refusal says why."""
    if hasattr(source, "iloc"):
        return source
    files = files_in(source, manifest.limits)
    return (_meant_for(manifest, files) or files) if len(files) > 1 else files


def sort_archive(manifests: Mapping[str, Manifest], source: Source) -> Sorted:
    """Find each track's files, still to be checked. Raises `Refusal` for a bad archive."""
    limits = [manifest.limits for manifest in manifests.values()]
    together = Limits(sum(one.size for one in limits), sum(one.lines for one in limits))
    files = files_in(source, together)
    meant = {slug: _meant_for(manifest, files) for slug, manifest in manifests.items()}
    used = {file.name for own in meant.values() for file in own}
    return Sorted(
        {slug: _packed(slug, own) for slug, own in meant.items() if own},
        [file.name for file in files if file.name not in used],
    )


def _meant_for(manifest: Manifest, files: list[Member]) -> list[Member]:
    """By the name that the track declares; or by their columns and ids, and then by their names."""
    if manifest.file:
        patterns = (manifest.file.casefold(), f"*/{manifest.file.casefold()}")
        declared = [f for f in files if any(fnmatch(f.name.casefold(), one) for one in patterns)]
        if declared:
            return declared
    others = manifest.other_tracks()
    if not others:
        return files
    named = [file for file in files if _names(file, manifest.track)]
    # A file that is called after another track is never taken for this one.
    free = [file for file in files if not any(_names(file, other) for other in others)]
    return _fitting(manifest, named) or _fitting(manifest, free)


def _names(file: Member, slug: str) -> bool:
    """Whether the slug stands in the file's path as whole words."""
    words = re.split(r"[\W_]+", file.name.casefold().rpartition(".")[0])
    return f" {' '.join(re.split('[-_]+', slug))} " in f" {' '.join(words)} "


def _fitting(manifest: Manifest, files: list[Member]) -> list[Member]:
    try:
        return kind_of(manifest).layout.files_for(files, manifest)
    except Refusal:
        return []


def _packed(slug: str, files: list[Member]) -> Member:
    """A folder may name a target, and a file a recording, so they keep their paths."""
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for file in files:
            archive.writestr(zipfile.ZipInfo(file.name or f"{slug}.csv"), file.data)
    return Member(f"{slug}.zip", stream.getvalue())

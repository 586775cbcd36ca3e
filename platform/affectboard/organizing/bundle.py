"""Turn a challenge folder into all that the site stores of it, checking it whole on the way."""

import hashlib
import json
import shutil
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from affectboard_scoring import Challenge, ChallengeError, Problem, Track
from affectboard_scoring.challenge.definition import ChallengeDefinition
from affectboard_scoring.challenge.giveaways import refuse_giveaways
from affectboard_scoring.challenge.participants_copy import participants_copy
from affectboard_scoring.contract.splits import TEST, VALIDATION

from ..core import storage

OnProgress = Callable[[str, int, int], None]


@dataclass
class Bundle:
    definition: ChallengeDefinition
    description: str
    eula: str
    tracks: dict[str, dict[str, Any]] = field(default_factory=dict)  # as LabelVersion.tracks
    archives: dict[str, storage.StoredFile] = field(
        default_factory=dict
    )  # the participants' copy; labels first
    unstored: dict[str, Path] = field(default_factory=dict)  # by the name that each gets in storage

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(
            json.dumps([self.tracks, self.archives], sort_keys=True).encode()
        ).hexdigest()

    def add(self, folder: str, path: Path) -> storage.StoredFile:
        described = storage.describe(f"challenges/{self.definition.slug}/{folder}", path)
        self.unstored[described["stored"]] = path
        return described

    def read(self, name: str) -> bytes:
        """A file of this bundle, stored or not, or else one from storage."""
        return self.unstored[name].read_bytes() if name in self.unstored else storage.read(name)

    def store(self) -> None:
        for name, path in self.unstored.items():
            if not storage.exists(name):
                storage.put(name, path)


def make_bundle(
    challenge: Challenge, scratch: Path, on_progress: OnProgress = lambda *_: None
) -> Bundle:
    """The bundle's files lie in `scratch` until it is stored."""
    definition = challenge.definition
    challenge.verify()
    refuse_giveaways(challenge)
    bundle = Bundle(
        definition, challenge.text(definition.description), challenge.text(definition.eula)
    )
    if not bundle.eula.strip():
        cause = "challenge.toml: the key eula is missing, or its file is empty"
        raise ChallengeError(
            Problem(
                "missing_key", cause, "Name a Markdown file with the terms that participants sign."
            )
        )
    for track in challenge.tracks:
        bundle.tracks[track.slug] = {
            "kind": track.kind.name,
            "metrics": track.definition.metrics,
            "targets": track.labels.targets,
            "classes": track.labels.classes,
            "media": list(challenge.media),
            "splits": {
                split: spec
                for split in (VALIDATION, TEST)
                if (spec := _split(bundle, track, split, scratch))
            },
        }
    copy = participants_copy(challenge)
    contents: dict[str, Mapping[str, str | Path]] = {"labels": copy.texts, **copy.media}
    for name, files in contents.items():
        path = scratch / f"{definition.slug}-{name}.zip"
        _pack(path, definition.slug, files, on_progress)
        bundle.archives[path.name] = bundle.add("downloads", path)
    return bundle


def _split(bundle: Bundle, track: Track, split: str, scratch: Path) -> dict[str, Any] | None:
    """None for a split that cannot be scored; `verify` has made sure that no phase of the folder uses it."""
    try:
        key, manifest = track.answer_key(split), track.manifest(split)
    except ChallengeError:
        return None
    spec: dict[str, Any] = {
        "items": len(manifest.ids),
        "groups": len(key.group_names),
        "resampled": key.resampled,
    }
    for name, data in (("key", key.to_bytes()), ("manifest", manifest.to_bytes())):
        path = scratch / f"{track.slug}.{split}.{name}"
        path.write_bytes(data)
        spec[name] = bundle.add(f"{name}s", path)["stored"]
    return spec


def _pack(
    path: Path, folder: str, files: Mapping[str, str | Path], on_progress: OnProgress
) -> None:
    """Entries carry no dates: those could betray the order of recording, and would change the digest."""
    with zipfile.ZipFile(path, "w") as archive:
        for done, (name, content) in enumerate(files.items(), 1):
            entry = zipfile.ZipInfo(f"{folder}/{name}")
            entry.external_attr = 0o100644 << 16
            if isinstance(content, str):
                archive.writestr(entry, content, zipfile.ZIP_DEFLATED, compresslevel=1)
            else:
                entry.file_size = content.stat().st_size
                with content.open("rb") as source, archive.open(entry, "w") as packed:
                    shutil.copyfileobj(source, packed)
            on_progress(f"packing {path.name}", done, len(files))

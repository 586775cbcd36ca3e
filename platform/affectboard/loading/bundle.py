"""Turn a challenge folder into all that the site stores of it, checking it whole on the way."""

import hashlib
import json
import shutil
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import structs

from affectboard_scoring import Challenge, ChallengeError, Track
from affectboard_scoring.challenge.definition import ChallengeDefinition
from affectboard_scoring.challenge.downloads import downloads
from affectboard_scoring.challenge.overview import missing_media, require_ready, unused_columns
from affectboard_scoring.challenge.website_files import WebsiteFiles, website_files
from affectboard_scoring.contract.spec import TrackSpec
from affectboard_scoring.contract.splits import TRAIN, UNLABELLED

from ..challenges.models import DataFile
from ..challenges.specs import StoredScorer, StoredSplit, StoredTrack
from ..errands.orders import OnProgress, unreported
from ..runtime import storage
from ..submissions import own_scorer
from ..website.models import Picture
from ..website.pictures import FOLDER
from .models import KeptFolder
from .own_files import scorers_of, tables_of, texts_of
from .own_scorers import tried


@dataclass
class Bundle:
    definition: ChallengeDefinition
    description: str
    eula: str
    tracks: dict[str, StoredTrack] = field(default_factory=dict)
    kept: KeptFolder | None = None
    unused_columns: dict[str, list[str]] = field(default_factory=dict)  # by their table's path
    missing_media: dict[str, list[str]] = field(default_factory=dict)  # ids, by their folder
    scorer_notes: list[str] = field(default_factory=list)  # how their trials went
    # The participants' copy; labels first.
    archives: list[DataFile] = field(default_factory=list)
    website: WebsiteFiles = field(default_factory=WebsiteFiles)
    pictures: list[Picture] = field(default_factory=list)
    unstored: dict[str, Path] = field(default_factory=dict)  # by the name that each gets in storage

    def add(self, folder: str, path: Path) -> storage.StoredFile:
        described = storage.describe(f"challenges/{self.definition.slug}/{folder}", path)
        self.unstored[described["stored"]] = path
        return described

    def read(self, name: str) -> bytes:
        """A file of this bundle, stored or not, or else one from storage."""
        return self.unstored[name].read_bytes() if name in self.unstored else storage.read(name)

    def store(self, on_progress: OnProgress = unreported) -> None:
        for done, (name, path) in enumerate(self.unstored.items()):
            on_progress("storing the files", done, len(self.unstored))
            if not storage.exists(name):
                storage.put(name, path)


def make_bundle(
    challenge: Challenge, scratch: Path, on_progress: OnProgress = unreported
) -> Bundle:
    """The bundle's files lie in `scratch` until it is stored."""
    definition = challenge.definition
    on_progress("checking the tables", 0, 0)
    require_ready(challenge)
    bundle = Bundle(
        definition, challenge.text(definition.description), challenge.text(definition.eula)
    )
    bundle.unused_columns = unused_columns(challenge)
    bundle.missing_media = missing_media(challenge)
    for done, track in enumerate(challenge.tracks):
        on_progress("preparing the tracks", done, len(challenge.tracks))
        scored = [name for name in track.splits if name not in (TRAIN, UNLABELLED)]
        splits = {name: _split(bundle, track, name, scratch) for name in scored}
        spec, scorer_files = _with_scorer(bundle, track, scratch, on_progress)
        bundle.tracks[track.slug] = StoredTrack(
            **structs.asdict(spec),
            scorer_files=scorer_files,
            media=list(track.media),
            has_texts=bool(track.data.text),
            splits={name: split for name, split in splits.items() if split},
            training_digest=_training_digest(track),
        )
    handed_out = downloads(challenge)
    bundle.website = website_files(challenge, handed_out)
    for name, (file, ending) in bundle.website.pictures.items():
        bundle.pictures.append(Picture(path=name, ending=ending, **bundle.add(FOLDER, file)))
    for download in handed_out:
        path = scratch / f"{definition.slug}-{download.name}.zip"
        _pack(path, definition.slug, download.files, on_progress)
        archive = DataFile(
            name=path.name,
            waits_for_split=download.split or "",
            waits_for_phase=download.phase or "",
            extra=download.extra,
            shares_with=download.shares_with,
            **bundle.add("downloads", path),
        )
        bundle.archives.append(archive)
    _keep_folder(bundle, challenge, scratch / "kept.zip")
    return bundle


def _with_scorer(
    bundle: Bundle, track: Track, scratch: Path, on_progress: OnProgress
) -> tuple[TrackSpec, StoredScorer | None]:
    """A track's own scorer names its metrics when it is tried."""
    if not track.definition.scorer:
        return track.spec, None
    path = scratch / f"{track.slug}.scorer"
    _pack(path, own_scorer.FOLDER, track.scorer_files, unreported)
    trial = tried(track, path.read_bytes(), on_progress)
    bundle.scorer_notes += trial.notes
    return trial.spec, StoredScorer(**bundle.add("scorers", path))


def _keep_folder(bundle: Bundle, challenge: Challenge, path: Path) -> None:
    """With the downloads, this is enough for `restored_folder`."""
    tables = tables_of(challenge)
    texts = texts_of(challenge, bundle.website.public)
    _pack(path, bundle.definition.slug, tables | texts | scorers_of(challenge), unreported)
    bundle.kept = KeptFolder(tables=list(tables), **bundle.add("folders", path))


def _training_digest(track: Track) -> str:
    ids = track.item_list.of(TRAIN).ids
    digest = hashlib.sha256(json.dumps(ids.to_pylist()).encode())
    digest.update(track.labels_of(TRAIN).values.tobytes())
    return digest.hexdigest()


def _split(bundle: Bundle, track: Track, split: str, scratch: Path) -> StoredSplit | None:
    """None for a split that cannot be scored; `verify` has made sure that no phase uses it."""
    try:
        scorer = track.scorer(split)
        manifest = track.manifest(split)
    except ChallengeError:
        return None

    def stored(folder: str, data: bytes) -> str:
        path = scratch / f"{track.slug}.{split}.{folder}"
        path.write_bytes(data)
        return bundle.add(folder, path)["stored"]

    return StoredSplit(
        items=len(manifest.ids),
        labelled=scorer.basis.items,
        groups=scorer.basis.groups,
        resampled=scorer.basis.resampled,
        key=stored("keys", scorer.key.to_bytes()),
        manifest=stored("manifests", manifest.to_bytes()),
        digest=scorer.key.digest,
        withheld=track.corpus.splits.withholds(split),
    )


def _pack(
    path: Path, folder: str, files: Mapping[str, str | Path], on_progress: OnProgress
) -> None:
    """Entries carry no dates, which could betray the order of recording and change the digest."""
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

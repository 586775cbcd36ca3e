"""What participants will and will not get. It is for the organizer's eyes."""

from typing import Literal

from msgspec import Struct

from ...contract.splits import UNLABELLED
from ...tables.arrow import compute
from ..downloads import Download, downloads
from ..folder import Challenge
from ..track import Track
from ..website_files import website_files
from .left_out import missing_media, unused_columns, unused_files


class SplitOverview(Struct):
    """One split of one track."""

    name: str
    items: int
    groups: int | None  # None where the definition names no group
    labels: Literal["given", "withheld", "none"]


class TrackOverview(Struct):
    """`withheld` and `texts` are columns, and concern the splits whose labels are withheld."""

    slug: str
    kind: str
    metric: str
    higher_is_better: bool
    targets: list[str]
    splits: list[SplitOverview]
    withheld: list[str]
    texts: list[str]


class DownloadOverview(Struct):
    """One archive."""

    name: str
    files: list[str]
    released: str  # in words


class Overview(Struct):
    """A whole challenge."""

    slug: str
    title: str
    tracks: list[TrackOverview]
    downloads: list[DownloadOverview]
    public_files: list[str]  # the website's pages and pictures
    unused_columns: dict[str, list[str]]  # by the path of their table
    unused_files: list[str]
    missing_media: dict[str, list[str]]  # items' ids, by the folder that has no file for them


def describe(challenge: Challenge) -> Overview:
    """For a challenge that has passed `require_ready`."""
    definition, archives = challenge.definition, downloads(challenge)
    public = website_files(challenge, archives).public
    return Overview(
        slug=definition.slug,
        title=definition.title,
        tracks=[_track(track) for track in challenge.tracks],
        downloads=[
            DownloadOverview(one.name, list(one.files), _released(one, challenge))
            for one in archives
        ],
        public_files=public,
        unused_columns=unused_columns(challenge),
        unused_files=unused_files(challenge, archives, public),
        missing_media=missing_media(challenge),
    )


def _track(track: Track) -> TrackOverview:
    ranking, data = track.definition.ranking, track.data
    scorer = track.definition.scorer
    inputs = [*track.item_list.id_columns, *data.text, track.kind.options.rate]
    present = track.item_list.of(track.splits[0]).columns
    described = [name for name in data.described_by if name in present and name not in inputs]
    return TrackOverview(
        slug=track.slug,
        kind=track.kind.name,
        metric=scorer.file if scorer else ranking.formula or ranking.title,
        higher_is_better=ranking.higher_is_better,
        targets=track.kind.targets,
        splits=[_split(track, name) for name in track.splits],
        withheld=[*track.kind.columns(labels=True), *described],
        texts=data.text,
    )


def _split(track: Track, name: str) -> SplitOverview:
    items = track.item_list.of(name)
    column = items.columns.get(track.data.group or "")
    groups = None if column is None else compute.count_distinct(column).as_py()
    overview = SplitOverview(name, len(items.ids), groups, "given")
    if name == UNLABELLED:
        overview.labels = "none"
    elif track.item_list.splits.withholds(name):
        overview.labels = "withheld"
    return overview


def _released(download: Download, challenge: Challenge) -> str:
    phases = challenge.definition.phases
    awaited = [one for one in phases if download.phase == one.slug or download.split == one.split]
    for one in phases:
        concerned = one in awaited or one.split in download.shares_with
        if concerned and one.takes == "code" and challenge.splits.withholds(one.split):
            return f"only if you say so afterwards, since the phase {one.slug} takes code"
    if not download.phase and not download.split:
        return "at once"
    if not awaited:
        return f"not until you add a phase on the {download.split} split"
    if undated := [one.slug for one in awaited if one.opens is None]:
        return f"at once, since the phase {undated[0]} has no opening date"
    opens, slug = min((one.opens, one.slug) for one in awaited if one.opens)
    return f"when the phase {slug} opens, on {opens:%Y-%m-%d at %H:%M %Z}"

"""Describe each track of the participants' copy, and store what is found."""

import time

import msgspec
import numpy as np

from affectboard_scoring import Track
from affectboard_scoring.contract.arrays import Floats
from affectboard_scoring.contract.splits import TRAIN, UNLABELLED
from affectboard_scoring.data.keys import taken_apart

from . import counting, distributions
from .archives import SHOWN_MEDIA, Copy, opened_copy
from .facts import Facts, Item
from .mapping import Sample, draw_sample, label_map
from .models import Glance

_MOST_LABELS = 12  # of one item
_LONGEST_TEXT = 3000


class _Progress:
    def __init__(self, glance: Glance) -> None:
        self._glance = glance
        self._told_at = 0.0
        self.track = ""

    def tell(self, stage: str) -> None:
        self._told_at = time.monotonic()
        self._glance.held().update(stage=self.track + stage)

    def tell_now_and_then(self, stage: str) -> None:
        if time.monotonic() - self._told_at > 1:
            self.tell(stage)


def describe_tracks(glance: Glance) -> None:
    """Each track is stored when it is done, and a job that starts again goes on from there."""
    progress = _Progress(glance)
    progress.tell("reading the downloads")
    done = set(glance.tracks.values_list("slug", flat=True))
    with opened_copy(glance.labels) as copy:
        tracks = copy.challenge.tracks
        for number, track in enumerate(tracks, 1):
            if track.slug in done:
                continue
            progress.track = f"track {number} of {len(tracks)}, "
            progress.tell("counting")
            facts, items = _describe(copy, track, progress)
            if not glance.held().exists():  # the labels were replaced meanwhile
                return
            texts = {"facts": _json(facts), "items": _json(items)}
            glance.tracks.get_or_create(slug=track.slug, defaults=texts)


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _describe(copy: Copy, track: Track, progress: _Progress) -> tuple[Facts, list[Item]]:
    tell = progress.tell_now_and_then
    splits = [counting.split_counts(copy, track, split, tell) for split in track.splits]
    given = [split.name for split in splits if not split.withheld]
    labels = {split: track.labels_of(split).values for split in given if split != UNLABELLED}
    targets = distributions.targets_of(track, labels)
    facts = Facts(
        needs=copy.names[0],
        splits=splits,
        group=track.data.group,
        attributes=[counting.attribute(track, name, given) for name in track.data.attributes],
        row="frames" if track.kind.options.has_frames else "items",
        numbers=distributions.numbers(targets, labels),
        choices=distributions.choices(targets, labels) if labels else [],
        correlations=None,
        map=None,
    )
    if TRAIN not in labels or not targets:
        return facts, []
    facts.correlations = distributions.correlations(targets, labels[TRAIN])
    progress.tell("drawing the map")
    sample = draw_sample(targets, track.labels_of(TRAIN))
    if not len(sample.places):
        return facts, []
    facts.map = label_map(sample)
    return facts, _items(copy, track, sample)


def _items(copy: Copy, track: Track, sample: Sample) -> list[Item]:
    listed = track.item_list.of(TRAIN)
    key = taken_apart(listed.ids, len(track.item_list.id_columns))
    media = {name: copy.media(track, name, TRAIN) for name in SHOWN_MEDIA if name in track.media}
    paths = [path for files in media.values() for at in sample.places if (path := files[at])]
    members = {path: copy.member(path) for path in copy.in_stored_order(paths)}
    texts = {name: listed.columns[name] for name in track.data.text if name in listed.columns}
    items = []
    for place, values in zip(sample.places.tolist(), sample.values, strict=True):
        labels, left_out = _labels_in_words(sample, values)
        item = Item(
            id=", ".join(str(column[place].as_py()) for column in key),
            labels=labels,
            more_labels=left_out,
            texts=[(name, _cut(cells[place].as_py() or "")) for name, cells in texts.items()],
            media={name: members[path] for name, files in media.items() if (path := files[place])},
        )
        items.append(item)
    return items


def _labels_in_words(sample: Sample, values: Floats) -> tuple[list[tuple[str, str]], int]:
    """An item's highest labels, and how many lower ones are left out."""
    classes = [(target.name, name) for target in sample.classed for name in target.classes]
    known = np.flatnonzero(~np.isnan(values))
    known = known[(known >= len(classes)) | (values[known] > 0)]
    highest = known[np.argsort(-values[known], kind="stable")[:_MOST_LABELS]]

    def in_words(place: int) -> tuple[str, str]:
        if place >= len(classes):
            return sample.names[place], f"{values[place]:.4g}"
        if values[place] == 1:
            return classes[place]
        return sample.names[place], f"{values[place]:.0%} of frames"

    return [in_words(place) for place in sorted(highest)], len(known) - len(highest)


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…"

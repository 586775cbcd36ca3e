"""Manifests and answer keys from storage. Their names hold their digest, so they can be kept."""

import json
import threading
from dataclasses import replace
from functools import lru_cache

from cachetools import LRUCache, cached
from msgspec import structs

from affectboard_scoring.data.answer_key import AnswerKey
from affectboard_scoring.data.manifest import Manifest
from affectboard_scoring.scorer.scorer import Scorer

from ..runtime import storage
from .models import LabelVersion, Phase, Track
from .specs import StoredTrack

PUBLIC, PRIVATE = "public", "private"  # the parts of a split; an undivided one is all public


def manifest_for(labels: LabelVersion, track: Track, phase: Phase) -> Manifest:
    return read_manifest(labels.specs[track.slug].splits[phase.split].manifest)


def manifest_for_checks(labels: LabelVersion, track: Track, phase: Phase) -> Manifest:
    """It knows no id of another split that is sealed, so no message can confirm a guess at one."""
    stored = labels.specs[track.slug].splits[phase.split].manifest
    sealed = track.challenge.sealed_splits
    return _without_splits(stored, tuple(sealed)) if sealed else read_manifest(stored)


@lru_cache(maxsize=64)
def _without_splits(stored: str, splits: tuple[str, ...]) -> Manifest:
    manifest = read_manifest(stored)
    others = {name: ids for name, ids in manifest.other_splits().items() if name not in splits}
    return replace(manifest, other_splits=others.copy)


@lru_cache(maxsize=64)
def read_manifest(stored: str) -> Manifest:
    return Manifest.from_bytes(storage.read(stored))


def read_scorer(spec: StoredTrack, split: str) -> Scorer:
    """For the whole split."""
    return Scorer(completed(spec), AnswerKey.from_bytes(storage.read(spec.splits[split].key)))


def _scorers_key(labels: LabelVersion, track: Track, phase: Phase) -> tuple[object, ...]:
    return phase.challenge.secret, labels.pk, track.slug, phase.split, phase.private_share


@cached(LRUCache(maxsize=16), key=_scorers_key, lock=threading.Lock())
def scorers(labels: LabelVersion, track: Track, phase: Phase) -> dict[str, Scorer]:
    """By part. For scoring and for organizers only."""
    whole = read_scorer(labels.specs[track.slug], phase.split)
    if not phase.private_share:
        return {PUBLIC: whole}
    among = _linked_groups(labels, phase.split, whole.key)
    public, private = whole.key.divide(phase.private_share, phase.challenge.secret, among)
    return {PUBLIC: Scorer(whole.spec, public), PRIVATE: Scorer(whole.spec, private)}


def _linked_groups(labels: LabelVersion, split: str, key: AnswerKey) -> set[str]:
    """Its groups, and those of the tracks that share any with it, directly or through others."""
    linked = set(key.group_names.to_pylist())
    splits = [spec.splits[split] for spec in labels.specs.values() if split in spec.splits]
    tracks = [_groups_in(one.key) for one in splits]
    for _ in tracks:
        linked.update(*(groups for groups in tracks if groups & linked and groups - linked))
    return linked


@lru_cache(maxsize=64)
def _groups_in(stored_key: str) -> frozenset[str]:
    return frozenset(AnswerKey.from_bytes(storage.read(stored_key)).group_names.to_pylist())


def completed(spec: StoredTrack) -> StoredTrack:
    """With what release 0.1.0 kept only in the stored files, which a migration cannot reach."""
    if not spec.incomplete:
        return spec
    splits = {}
    options = {}
    for name, split in spec.splits.items():
        key = storage.read(split.key)
        splits[name] = structs.replace(split, digest=AnswerKey.from_bytes(key).digest)
        options = dict(read_manifest(split.manifest).options)
        if json.loads(key.partition(b"\n")[0])["per_recording"]:
            options["per_recording"] = True
    return structs.replace(spec, splits=splits, options=options)

"""Manifests and answer keys from storage. Their names hold their digest, so a process may keep them."""

from functools import lru_cache

from affectboard_scoring.data.answer_key import AnswerKey
from affectboard_scoring.data.manifest import Manifest

from ..core import storage
from .models import LabelVersion, Phase, Track

PUBLIC, PRIVATE = "public", "private"  # the parts of a split; an undivided one is all public


def manifest_for(labels: LabelVersion, track: Track, phase: Phase) -> Manifest:
    return read_manifest(labels.tracks[track.slug]["splits"][phase.split]["manifest"])


def answer_keys(labels: LabelVersion, track: Track, phase: Phase) -> dict[str, AnswerKey]:
    """By part. For scoring and for organizers only."""
    stored = labels.tracks[track.slug]["splits"][phase.split]["key"]
    return _keys(stored, phase.private_share, phase.challenge.secret)


@lru_cache(maxsize=16)
def read_manifest(stored: str) -> Manifest:
    return Manifest.from_bytes(storage.read(stored))


def read_key(stored: str) -> AnswerKey:
    return AnswerKey.from_bytes(storage.read(stored))


@lru_cache(maxsize=16)
def _keys(stored: str, private_share: float | None, secret: str) -> dict[str, AnswerKey]:
    key = read_key(stored)
    return (
        dict(zip((PUBLIC, PRIVATE), key.divide(private_share, secret), strict=True))
        if private_share
        else {PUBLIC: key}
    )

"""How one version of a challenge's data differs from another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..challenges.models import DataFile, LabelVersion
from ..challenges.specs import StoredSplit, StoredTrack
from ..challenges.stored import completed

_HOW_IT_IS_SCORED, _HOW_CODE_RUNS, _SCORER = "metrics", "sandbox settings", "scoring rules"
_RULES = {_HOW_IT_IS_SCORED, _HOW_CODE_RUNS, _SCORER}


@dataclass(frozen=True)
class Edition:
    """What is compared of a stored version, or of a folder that is about to be loaded."""

    tracks: dict[str, StoredTrack]
    files: Sequence[DataFile]  # the labels' is the first

    @classmethod
    def of(cls, labels: LabelVersion | None) -> "Edition":
        if labels is None:
            return cls({}, [])
        tracks = {slug: completed(spec) for slug, spec in labels.specs.items()}
        return cls(tracks, list(labels.files.all()))

    @property
    def archives(self) -> dict[str, tuple[str, str, str]]:
        """Each download's SHA-256 and what it waits for, by its name."""
        return {
            file.name: (file.sha256, file.waits_for_split, file.waits_for_phase)
            for file in self.files
        }


def differences(old: Edition, new: Edition) -> list[str]:
    """In words; empty if the two are the same."""
    changes = [f"The track {slug} is removed." for slug in old.tracks if slug not in new.tracks]
    for slug, spec in new.tracks.items():
        if slug not in old.tracks:
            splits = ", ".join(_size(name, spec.splits[name]) for name in sorted(spec.splits))
            changes.append(f"New track: {slug} ({spec.kind}; {splits}).")
        elif changed := _changed(old.tracks[slug], spec):
            changes.append(f"Track {slug}: changed {', '.join(changed)}.")
            changes += _resized(old.tracks[slug], spec)
    if only_rules_differ(old, new):
        return changes
    changes += [
        f"The download {name} is gone." for name in old.archives if name not in new.archives
    ]
    before = old.archives
    for name, now in new.archives.items():
        if name not in before or before[name][0] != now[0]:
            changes.append(f"New download: {name}.")
        elif before[name] != now:
            changes.append(f"The download {name} is released at another time.")
    return changes


def only_rules_differ(old: Edition, new: Edition) -> str:
    """Which do, in words, if the data is the same.

    The labels' own archive also names the metrics and the sandbox, so it tells nothing here.
    """
    same_media = list(old.archives.items())[1:] == list(new.archives.items())[1:]
    if old.tracks.keys() != new.tracks.keys() or not same_media:
        return ""
    changed = {
        what for slug, spec in new.tracks.items() for what in _changed(old.tracks[slug], spec)
    }
    return " and ".join(sorted(changed)) if changed <= _RULES else ""


def _changed(old: StoredTrack, new: StoredTrack) -> list[str]:
    names = ["kind", _HOW_IT_IS_SCORED, "targets", "classes"]
    changed = [name for name in names if getattr(old, name) != getattr(new, name)]
    if old.options.get("per_recording") != new.options.get("per_recording"):
        changed.append(_HOW_IT_IS_SCORED)
    if old.sandbox != new.sandbox:
        changed.append(_HOW_CODE_RUNS)
    if (old.scorer, old.scorer_files) != (new.scorer, new.scorer_files):
        changed.append(_SCORER)
    if _file_rules(old) != _file_rules(new):
        changed.append("how files are read")
    if old.training_digest not in ("", new.training_digest):
        changed.append("training labels")
    for split in sorted(old.splits.keys() | new.splits.keys()):
        digests = {spec.splits[split].digest if split in spec.splits else "" for spec in (old, new)}
        if len(digests) > 1:
            changed.append(f"{split} labels")
    return list(dict.fromkeys(changed))


def _resized(old: StoredTrack, new: StoredTrack) -> list[str]:
    """So that a table that was cut short is noticed."""
    return [
        f"Its {name} split has {split.items:,} items in place of {old.splits[name].items:,}."
        for name, split in sorted(new.splits.items())
        if name in old.splits and split.items != old.splits[name].items
    ]


def _file_rules(spec: StoredTrack) -> dict[str, Any]:
    """Those that 0.1.0 had too show in the labels, or in the participants' copy."""
    passed_over = ("per_recording", "step", "range", "classes", "parts")
    return {name: value for name, value in spec.options.items() if name not in passed_over}


def _size(name: str, split: StoredSplit) -> str:
    text = f"{split.items:,} {name} items"
    if split.labelled not in (None, split.items):
        text += f", {split.labelled:,} of them with labels"
    return f"{text} in {split.groups:,} groups" if split.groups < (split.labelled or 0) else text

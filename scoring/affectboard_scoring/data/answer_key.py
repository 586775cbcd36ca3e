"""The labels of one track and split, with the groups that they are resampled by."""

import hashlib
import io
import json
from collections.abc import Collection
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from ..contract.arrays import Column, Floats, Ints, Mask
from ..contract.problems import ChallengeError, Problem, listed, quoted
from ..tables.arrow import from_texts

_ARRAYS = ("values", "frames", "groups", "chosen")


@dataclass(eq=False)
class AnswerKey:
    """It says nothing of metrics, so it changes only when the labels do."""

    split: str
    draws: str  # names the resamples; all tracks of a split share them
    targets: list[str]
    classes: list[str]
    resampled: str  # the group column's name, "items" or "recordings"
    group_names: Column
    attributes: dict[str, Column]  # by item
    values: Floats  # targets by rows, in the manifest's order; NaN where there is no label
    frames: Ints  # rows per item
    groups: Ints  # each item's place in `group_names`
    chosen: Mask  # the items that count
    texts: dict[float, str] = field(default_factory=dict)  # by the values that stand for them

    def breakdown(self, attribute: str) -> dict[str, "AnswerKey"]:
        """One key for each value of an item attribute."""
        if attribute not in self.attributes:
            known = f"The challenge has: {listed(self.attributes)}."
            fix = known if self.attributes else "List it in data.attributes."
            cause = f"There is no attribute {quoted(attribute)}"
            raise ChallengeError(Problem("unknown_attribute", cause, fix))
        values = np.array(self.attributes[attribute].to_pylist())
        return {
            str(value): replace(self, chosen=self.chosen & (values == value))
            for value in np.unique(values[self.chosen])
        }

    def divide(
        self, private_share: float, secret: str, among: Collection[str] = ()
    ) -> tuple["AnswerKey", "AnswerKey"]:
        """A public and a private part that share no group. Only `secret` tells which is where.

        Tracks that are divided `among` the same groups agree on each group that they share.
        """
        if len(self.group_names) < 2:
            cause = f"The {self.split} split has too few groups to be divided"
            raise ChallengeError(Problem("indivisible", cause))
        names = self.group_names.to_pylist()
        drawn = _drawn({*names, *among}, private_share, secret)
        if not 0 < len(drawn.intersection(names)) < len(names):
            drawn = _drawn(names, private_share, secret)  # neither part may be empty
        private = np.array([name in drawn for name in names])[self.groups]
        public_part = replace(self, chosen=self.chosen & ~private)
        return public_part, replace(self, chosen=self.chosen & private)

    @property
    def digest(self) -> str:
        """The same for any two keys with the same labels, whichever release stored them."""
        return hashlib.sha256(replace(self, draws="").to_bytes()).hexdigest()

    def to_bytes(self) -> bytes:
        """One line of JSON, then the arrays in NumPy's format."""
        plain = {attribute.name: getattr(self, attribute.name) for attribute in fields(self)}
        arrays = [plain.pop(name) for name in _ARRAYS]
        if texts := plain.pop("texts"):  # other keys keep the digests that they have always had
            plain["texts"] = sorted(texts.items())
        stream = io.BytesIO()
        stream.write(json.dumps(plain, default=lambda column: column.to_pylist()).encode() + b"\n")
        for array in arrays:
            np.save(stream, np.ascontiguousarray(array), allow_pickle=False)
        return stream.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "AnswerKey":
        """What `to_bytes` wrote, in this release or an earlier one."""
        stream = io.BytesIO(data)
        plain: dict[str, Any] = json.loads(stream.readline())
        if "draws" not in plain:
            # 0.1.0 drew for each track. Its running boards go on with those draws, and stay paired.
            plain["draws"] = f"{plain['track']}/{plain['split']}"
        plain["texts"] = dict(plain.get("texts", ()))
        plain["group_names"] = from_texts(plain["group_names"])
        plain["attributes"] = {
            name: from_texts(cells) for name, cells in plain["attributes"].items()
        }
        plain |= {name: np.load(stream, allow_pickle=False) for name in _ARRAYS}
        return cls(**{attribute.name: plain[attribute.name] for attribute in fields(cls)})


def _drawn(names: Collection[str], share: float, secret: str) -> set[str]:
    def lot(name: str) -> str:
        return hashlib.sha256(f"{secret}/{name}".encode()).hexdigest()

    count = min(max(round(share * len(names)), 1), len(names) - 1)
    return set(sorted(names, key=lot)[:count])

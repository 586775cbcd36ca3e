"""The finished runs that fusion is made of."""

import json
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from affectboard_scoring import Refusal, Track
from affectboard_scoring.contract.splits import VALIDATION

from ... import SCORES_FILE
from ...outputs import Soft
from ...stored_scores import as_scores, read_scores
from ...task import Task
from .. import SYSTEMS


@dataclass
class Member:
    name: str
    fingerprint: str
    command: str
    soft: Soft
    alone: float | None  # its own score on the held-out rows
    folder: Path

    @property
    def title(self) -> str:
        """As on the boards."""
        return SYSTEMS[self.name].title if self.name in SYSTEMS else self.name


def may_join(name: str) -> bool:
    """A run may outlive its system's package."""
    return name not in SYSTEMS or SYSTEMS[name].can_be_combined


def member_in(folder: Path, name: str, track: Track, task: Task) -> Member | None:
    """None for a run that was made for other items or labels, or whose files are not whole."""
    try:
        record = json.loads((folder / "record.json").read_bytes())
        alone = record.get("held_out")
        if alone is None and task.has_validation:
            alone = task.judge.score(track.check(folder / "validation.csv", VALIDATION).values)
        if (folder / SCORES_FILE).exists():
            soft = read_scores(task, folder)
        else:  # as an earlier release left it
            files = {split: folder / f"{split}.csv" for split in task.predicted_splits}
            soft = as_scores(task, {one: track.check(files[one], one).values for one in files})
    except (OSError, ValueError, BadZipFile, Refusal):
        return None
    if soft is None or np.isnan(soft[task.held_out]).all():
        return None
    return Member(name, record["fingerprint"], record["command"], soft, alone, folder)

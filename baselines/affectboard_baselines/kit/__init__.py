"""A trained baseline as a code submission. Its `run.py` calls `Baseline`."""

import io
import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from affectboard_scoring import Predictions, Problem, Refusal
from affectboard_scoring.kinds import kind_of
from affectboard_scoring.programs.inputs import Inputs

from .. import openmp  # noqa: F401
from ..model import read_model
from ..options import Options
from ..systems.trained import values_for
from ..workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

ENCODERS = "encoders"  # the folder beside the weights


class Baseline:
    """A trained system, from the folder that holds its weights and any encoder."""

    def __init__(self, folder: str | os.PathLike[str], device: str = "auto") -> None:
        self.folder, self.options = Path(folder), Options(device=device)
        self.model = read_model(self.folder)

    def predict(self, inputs: str | os.PathLike[str]) -> "pd.DataFrame":
        """The template of a folder such as /input, filled in."""
        import pandas as pd

        given = Inputs(Path(inputs))
        self._require_same_columns(given)
        with tempfile.TemporaryDirectory() as scratch:
            workspace = Workspace(Path(scratch), processes=_cores())
            if (self.folder / ENCODERS).is_dir():
                workspace.encoders = self.folder / ENCODERS
            values = values_for(self.model, given, self.options, workspace)
        text = Predictions(given.manifest, values).to_csv()
        # An id such as 007, or a class called NA, must stay as it is.
        table = pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)
        numeric = kind_of(given.manifest).columns(labels=False)
        return table.astype({name: float for name in numeric if numeric[name]})

    def _require_same_columns(self, inputs: Inputs) -> None:
        """Weights of release 0.1 do not say theirs."""
        own, wanted = self.model.details.get("columns"), inputs.manifest
        if own and (own["targets"], own["classes"]) != (wanted.targets, wanted.classes):
            trained_on = self.model.details["track"]
            cause = f"These weights, trained on {trained_on}, lack the columns or classes of "
            fix = "Take a starter kit of that track."
            raise Refusal(Problem("other_track", cause + wanted.track, fix))


def _cores() -> int | None:
    """A container sees all the machine's cores, and is told in this way how many it may use."""
    told = os.environ.get("OMP_NUM_THREADS", "")
    return int(told) if told.isdecimal() else None

"""What the systems that read one text for each item share."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from affectboard_scoring import Problem, Refusal, Track
from affectboard_scoring.contract.problems import listed
from affectboard_scoring.contract.splits import TRAIN, UNLABELLED
from affectboard_scoring.programs.inputs import Inputs

from ..decisions import decide, table_of
from ..digests import digest
from ..media.texts import read_texts, read_whole_transcript
from ..model import Model, Tensors
from ..options import Options
from ..outputs import Soft
from ..workspace import Workspace
from .recipe import Recipe, names_of
from .transcripts import read_all, read_present, transcripts_of


class TextRecipe(Recipe):
    """An item's text is in the track's text columns, or else in its transcript."""

    @cached_property
    def texts(self) -> list[str]:
        """Each item's. Those of unlabelled items are empty, so that nothing is spent on them."""
        task = self.task
        if task.text_columns:
            texts = task.texts()
        else:
            texts = [text or "" for text in transcripts_of(self, read_whole_transcript)]
        unlabelled = task.slices[UNLABELLED]
        texts[unlabelled] = [""] * len(texts[unlabelled])
        if not any(text.strip() for text in texts[task.slices[TRAIN]]):
            raise Refusal(Problem("no_words", "The training texts are all empty", "Add some."))
        return texts

    def input_digest(self) -> str:
        return digest(self.texts, sorted(self.left_out))

    def notes(self) -> list[str]:
        """A line on the empty texts."""
        places = np.flatnonzero(self.usable()[: self.task.slices[UNLABELLED].start])
        empty = [self.task.ids[place] for place in places if not self.texts[place].strip()]
        return [f"These texts are empty: {listed(empty)}."] if empty else []

    def model(self, tensors: Tensors, **details: Any) -> Model:
        """These tensors, with all that `predict` needs to know of the track."""
        return Model(tensors, {"text_columns": self.task.text_columns, **details})

    @classmethod
    def predict(
        cls,
        model: Model,
        files: Sequence[Path],
        options: Options,
        workspace: Workspace,
        track: Track | None,
    ) -> str:
        """A file holds many texts, unless the system has learned from transcripts."""
        if columns := model.details["text_columns"]:
            named = [
                one for file in files for one in read_texts(file, model.details["id"], columns)
            ]
            names, texts = [name for name, _ in named], [text for _, text in named]
        else:
            names, texts = names_of(files), read_all(files, read_whole_transcript, workspace)
        if not texts:
            cause = f"There is no text in {listed(file.name for file in files)}"
            raise Refusal(Problem("no_words", cause, "Give one text a row."))
        soft = cls.text_scores(model, texts, options, workspace)
        return table_of(model, names, decide(model, soft))

    @classmethod
    def scores_for(
        cls, model: Model, inputs: Inputs, options: Options, workspace: Workspace
    ) -> Soft:
        if columns := model.details["text_columns"]:
            rows = zip(*map(inputs.column, columns), strict=True)
            texts = ["\n".join(filter(None, cells)) for cells in rows]
            return cls.text_scores(model, texts, options, workspace)
        said = read_present(inputs.files("transcripts"), read_whole_transcript, workspace)
        soft = cls.text_scores(model, [text or "" for text in said], options, workspace)
        soft[[text is None for text in said]] = np.nan
        return soft

    @classmethod
    @abstractmethod
    def text_scores(
        cls, model: Model, texts: Sequence[str], options: Options, workspace: Workspace
    ) -> Soft:
        """Texts by outputs."""

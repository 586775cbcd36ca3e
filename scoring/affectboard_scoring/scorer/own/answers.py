"""What `program` answers. The organizer's code could write anything there, so all is checked."""

import re
from collections.abc import Sequence
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from ...contract.problems import ChallengeError, Problem, quoted
from ...contract.spec import MetricSpec
from ...resampling.draws import RESAMPLES

MOST_METRICS = 20
LONGEST_NAME = 40

_Value = Annotated[float, Meta(gt=-1e30, lt=1e30)] | None


class Outcome(Struct):
    """Of one case."""

    values: Annotated[dict[str, _Value], Meta(min_length=1)]  # a lone number has the empty name
    seconds: float
    resamples: Annotated[list[_Value], Meta(max_length=RESAMPLES)] = []
    resample_error: str = ""  # if it raised on too many


class Answer(Struct):
    """An outcome for each case before the first error."""

    outcomes: list[Outcome] = []
    error: str = ""

    @classmethod
    def read(cls, text: bytes) -> "Answer":
        """What is no answer becomes one with an error."""
        try:
            return msgspec.json.decode(text, type=cls)
        except (msgspec.DecodeError, UnicodeError) as error:
            return cls(error=f"It left an answer that cannot be read: {error}")


class ScorerFailure(ChallengeError):
    """An organizer's scorer raised an error, overran a limit or returned something else."""


def failure(cause: str, fix: str = "", traceback: str = "") -> ScorerFailure:
    """The traceback is made fit for a terminal, a page and a database."""
    printable = re.sub(r"[\0-\x08\x0b-\x1f\x7f-\x9f]", "?", traceback.strip())
    return ScorerFailure(Problem("scorer_failed", cause, fix, traceback=printable))


def metrics_named(script: str, keys: Sequence[str], taken: Sequence[str]) -> list[MetricSpec]:
    """For the keys that a scorer returns. Each is a title, and `taken` are the other metrics."""
    if len(keys) > MOST_METRICS:
        raise failure(f"{script} returns {len(keys):,} numbers", f"Keep {MOST_METRICS} at most.")
    metrics: list[MetricSpec] = []
    for key in keys:
        title = key or "Score"
        name = re.sub(r"\W+", "_", title.casefold()).strip("_")
        if not name or len(title) > LONGEST_NAME or not title.isprintable():
            fix = f"Name each number in 1 to {LONGEST_NAME} characters, on one line."
            raise failure(f"{script} returns a number called {quoted(key)}", fix)
        if name in (*taken, *(metric.name for metric in metrics)):
            raise failure(f"{script} returns {quoted(key)}, like another metric", "Rename one.")
        metrics.append(MetricSpec(name=name, title=title, per_target=False, own=key))
    return metrics

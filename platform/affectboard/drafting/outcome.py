"""What an organizer's tables and choices come to. It is stored, so that pages read no table."""

from pathlib import Path

from msgspec import Struct

from affectboard_scoring import Problem, Refusal, load_challenge
from affectboard_scoring.challenge.definition_file import FILE_NAME
from affectboard_scoring.challenge.overview import Overview, describe, require_ready
from affectboard_scoring.challenge.starter import find_challenge
from affectboard_scoring.challenge.starter.choices import Choices, Findings
from affectboard_scoring.challenge.starter.writing import EULA
from affectboard_scoring.contract.splits import TEST, TRAIN, UNLABELLED

_NO_TRACK = Problem(
    "no_labels",
    "No track has a column of labels",
    "Mark a column as a label, and tick it under its track.",
)
_NO_SPLITS = Problem(
    "missing_column",
    "Nothing says which items are for training, and which for the test",
    "Mark the column that does as the split, or send tables called train, dev and test.",
)
_NO_TEST = Problem("empty_split", "No items are for the test", "Choose them under “Splits”.")


class Trial(Struct):
    """A prediction that was tried: its score, or the problems for which it would be refused."""

    name: str
    track: str
    split: str
    problems: list[Problem] = []
    warnings: list[Problem] = []
    metric: str = ""
    score: float | None = None
    interval: tuple[float, float] | None = None
    items: int = 0


class Outcome(Struct):
    """Either an overview, or the problems that stand in the way of a draft."""

    choices: Choices
    findings: Findings
    overview: Overview | None = None
    problems: list[Problem] = []
    trial: Trial | None = None  # until the choices are saved again

    @property
    def scored_splits(self) -> list[tuple[str, str]]:
        """Each with its track's slug before it, and the test first."""
        return [
            (track.slug, split.name)
            for track in (self.overview.tracks if self.overview else [])
            for split in sorted(track.splits, key=lambda one: one.name != TEST)
            if split.name not in (TRAIN, UNLABELLED)
        ]

    @property
    def questions(self) -> tuple[list[str], list[str]]:
        """The splits and tracks that there are to confirm. Other roles may raise others."""
        return sorted(self.findings.splits), [track.key for track in self.findings.tracks]


def complete_folder(folder: Path, findings: Findings, terms: str) -> None:
    """Make a challenge folder of a folder of tables."""
    (folder / FILE_NAME).write_text(findings.definition, encoding="utf-8")
    (folder / EULA).write_text(terms, encoding="utf-8")


def _lack(findings: Findings) -> Problem | None:
    """The checks of a folder would say these in the terms of challenge.toml."""
    if not findings.definition:
        return _NO_TRACK
    if not findings.splits:
        return _NO_SPLITS
    return None if TEST in findings.splits.values() else _NO_TEST


def outcome_of(folder: Path, choices: Choices, terms: str) -> Outcome:
    """By the same checks as a folder that is loaded."""
    findings = find_challenge(folder, choices)
    if lack := _lack(findings):
        return Outcome(choices, findings, problems=[lack])
    complete_folder(folder, findings, terms)
    try:
        challenge = load_challenge(folder)
        require_ready(challenge)
        overview = describe(challenge)
    except Refusal as refusal:
        return Outcome(choices, findings, problems=refusal.problems)
    overview.downloads = []  # they list every file, and no page shows them
    return Outcome(choices, findings, overview)

"""A challenge's splits, and the ways in which its corpus spells them."""

from ..contract.problems import ChallengeError, Problem, listed, quoted
from ..contract.splits import IGNORED, SPLITS, TEST, TRAIN, UNLABELLED, VALIDATION
from ..tables.names import fold
from .definition import DataDefinition

_USUAL = {
    TRAIN: ("train", "training"),
    VALIDATION: ("val", "valid", "validation", "dev", "devel", "development"),
    TEST: ("test", "testing"),
    UNLABELLED: ("unlabelled", "unlabeled"),
}


class Splits:
    """Train and validation are given with their labels. Any other split is a test set."""

    def __init__(self, data: DataDefinition) -> None:
        own = [name for name in data.splits if name not in (*SPLITS, UNLABELLED, IGNORED)]
        self.names = [*SPLITS, *own, UNLABELLED]
        self._withheld = {TEST, *own, *data.withheld}
        self._by_spelling = {
            spelling + ending: name
            for name, spellings in _USUAL.items()
            for spelling in spellings
            for ending in ("", "set")
        }
        self._by_spelling |= {fold(name): name for name in own}
        for name, spellings in data.splits.items():
            self._by_spelling |= dict.fromkeys(map(fold, spellings), name)

    def spelled(self, text: str) -> str | None:
        """The split that a cell or a file's name stands for; perhaps IGNORED."""
        return self._by_spelling.get(fold(text))

    def named(self, text: str) -> str:
        """The split that someone asks for, or `ChallengeError`."""
        name = text if text in self.names else self.spelled(text)
        if name is None or name == IGNORED:
            fix = f"Use {listed(self.names[:-1])}."
            raise ChallengeError(Problem("unknown_split", f"There is no split {quoted(text)}", fix))
        return name

    def withholds(self, split: str) -> bool:
        """Whether participants never get this split's labels."""
        return split in self._withheld

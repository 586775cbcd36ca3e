"""Where the paths of a definition lead. `{split}` in one stands for each split's name."""

import glob
import re
from pathlib import Path

from ..contract.problems import ChallengeError, Problem
from ..contract.splits import IGNORED
from .splits import Splits

EACH_SPLIT = "{split}"


class Paths:
    """A path is looked for under each root in turn: the challenge's folder, then the corpus's."""

    def __init__(self, roots: list[Path]) -> None:
        self.roots = roots

    def locate(self, path: str) -> Path:
        """Raises `ChallengeError` for one that does not exist."""
        for root in self.roots:
            if (root / path).exists():
                return root / path
        raise self._missing(path)

    def by_split(self, path: str, splits: Splits) -> dict[str | None, list[str]]:
        """The paths that exist for each split; under None if one path serves them all."""
        if EACH_SPLIT not in path:
            self.locate(path)
            return {None: [path]}
        first, *rest = map(re.escape, path.split(EACH_SPLIT))
        pattern = re.compile(f"{first}([^/]+)" + r"\1".join(rest))
        wildcard = "*".join(map(glob.escape, path.split(EACH_SPLIT)))
        names = {
            one.relative_to(root).as_posix() for root in self.roots for one in root.glob(wildcard)
        }
        found: dict[str | None, list[str]] = {}
        for name in sorted(names):
            match = pattern.fullmatch(name)
            split = match and splits.spelled(match[1])
            if split and split != IGNORED:
                found.setdefault(split, []).append(name)
        if not found:
            raise self._missing(path)
        return found

    def exists(self, path: str, splits: Splits) -> bool:
        """For at least one split."""
        try:
            return bool(self.by_split(path, splits))
        except ChallengeError:
            return False

    def _missing(self, path: str) -> ChallengeError:
        fix = "Correct the path in challenge.toml, or name the corpus's folder with --data."
        if EACH_SPLIT in path:
            fix += " List unusual names of splits under [data.splits]."
        return ChallengeError(Problem("missing_file", f"{path} does not exist", fix))

"""Recognise the names of splits, in cells and in paths."""

import re
from collections.abc import Mapping

from ...contract.splits import TEST, TRAIN, UNLABELLED, VALIDATION
from ...data.definition import DataDefinition
from ...data.paths import EACH_SPLIT
from ...data.splits import Splits
from .guesses import slug_of

_WORDS = {
    TRAIN: "train(?:ing)?",
    VALIDATION: "val(?:id(?:ation)?)?|dev(?:el(?:opment)?)?",
    TEST: "(?:public|private)?test(?:ing)?|eval(?:uation)?|h[eo]ld[-_]?out",
    UNLABELLED: "unlabell?ed",
}
_ANY = "|".join(f"(?P<{split}>{words})" for split, words in _WORDS.items())
_SPLIT = re.compile(rf"(?<![A-Za-z])(?i:(?:{_ANY})(?:[-_ ]?set)?)[0-9A-Z]?(?![A-Za-z])")
USUAL = Splits(DataDefinition())


def likely_split(spelling: str) -> str | None:
    """The split that a name such as Test3 or DevLabels suggests."""
    found = _SPLIT.search(re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", "_", spelling))
    return found.lastgroup if found else None


def pattern_of(path: str) -> str:
    """The path, with {split} for the name of a split in it."""
    found = _SPLIT.search(path)
    if not found:
        return path
    return re.sub(rf"(?<![A-Za-z]){re.escape(found[0])}(?![A-Za-z])", EACH_SPLIT, path)


def spelling_in(path: str, pattern: str) -> str | None:
    """What stands for {split} in a path that fits the pattern."""
    first, *rest = map(re.escape, pattern.split(EACH_SPLIT))
    found = re.fullmatch(f"{first}([^/]+)" + r"\1".join(rest), path)
    return found[1] if found else None


def assign_splits(sizes: Mapping[str, int]) -> dict[str, str]:
    """Each spelling's split. In doubt it is a test set, since those labels are withheld."""
    splits = {name: split for name in sizes if (split := USUAL.spelled(name))}
    unusual = sorted(sizes.keys() - splits.keys(), key=lambda name: (-sizes[name], name))
    for name in sorted(unusual, key=lambda name: likely_split(name) is None):
        split = likely_split(name) or (TEST if TRAIN in splits.values() else TRAIN)
        if split == TEST and TEST in splits.values():
            split = slug_of(name if name[0].isalpha() else f"test-{name}", f"test-{len(splits)}")
        splits[name] = split
    return splits

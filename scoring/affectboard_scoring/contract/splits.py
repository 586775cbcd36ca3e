"""The three splits and the ways corpora spell them."""

from .problems import ChallengeError, Problem, quoted

TRAIN, VALIDATION, TEST = SPLITS = ("train", "validation", "test")

SPELLINGS = {
    **dict.fromkeys(["train", "training"], TRAIN),
    **dict.fromkeys(["val", "valid", "validation", "dev", "devel", "development"], VALIDATION),
    **dict.fromkeys(["test", "testing"], TEST),
}


def split_named(name: str) -> str:
    try:
        return SPELLINGS[name.strip().casefold()]
    except KeyError:
        raise ChallengeError(
            Problem(
                "unknown_split",
                f"There is no split {quoted(name)}",
                "Use train, validation or test.",
            )
        ) from None

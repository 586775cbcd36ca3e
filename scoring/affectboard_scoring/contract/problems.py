"""What is wrong with a file, said so that its author can fix it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

EXAMPLES = 5


@dataclass(frozen=True)
class Problem:
    """One thing that is wrong. `str(problem)` is the whole message.

    - `code` is a short name for programs, such as "missing_id".
    - `cause` says what is wrong, and `mend` how to fix it.
    - `count` says how often it occurs, and `examples` shows the first few cases.
    """

    code: str
    cause: str
    mend: str = ""  # the fix; programs know it by this name
    examples: Sequence[str] = ()
    count: int = 1
    traceback: str = ""  # of an organizer's scorer; it may hold labels

    @property
    def more(self) -> int:
        """How many cases the examples leave out."""
        return max(0, self.count - len(self.examples)) if self.examples else 0

    def __str__(self) -> str:
        examples = "; ".join([*self.examples, *([f"and {self.more:,} more"] if self.more else [])])
        told = f"{self.cause}{': ' if examples else ''}{examples}. {self.mend}".strip()
        return f"{told}\n\n{self.traceback}" if self.traceback else told

    def as_dict(self) -> dict[str, Any]:
        """Plain values, ready for JSON."""
        plain = {**vars(self), "examples": list(self.examples), "message": str(self)}
        del plain["traceback"]  # the message has it
        return plain


class Refusal(ValueError):
    """A ValueError for a file that cannot be used. `problems` lists each `Problem` found."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = list(problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class ChallengeError(Refusal):
    """A `Refusal` whose cause is the challenge folder, or what was asked of it, not the file."""


def refuse_if_any(problems: Sequence[Problem]) -> None:
    """Raises `Refusal` unless there are no problems."""
    if problems:
        raise Refusal(*problems)


@contextmanager
def in_challenge_file(name: str) -> Iterator[None]:
    """Turn the readers' refusals into faults of the challenge, naming the file."""
    try:
        yield
    except ChallengeError:
        raise
    except Refusal as refusal:
        raise ChallengeError(
            *(replace(p, cause=f"{name}: {p.cause}") for p in refusal.problems)
        ) from None


def counted(count: int, one: str, many: str) -> str:
    """A number, and the words that go with one or with many."""
    return f"{count:,} {one if count == 1 else many}"


def quoted(text: object) -> str:
    """A cell as a message shows it: short, and without control characters."""
    text = "" if text is None else str(text)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(names: Iterable[str], most: int = 50) -> str:
    """Names between commas, cut short if there are many."""
    names = [name if name.isprintable() and 0 < len(name) <= 60 else quoted(name) for name in names]
    return ", ".join(names[:most]) + (
        f" and {len(names) - most:,} more" if len(names) > most else ""
    )

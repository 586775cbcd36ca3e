"""Read challenge.toml, and say in its own terms what is wrong with it."""

import difflib
import tomllib
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from .definition import ChallengeDefinition, Section
from ..tables.text import decode
from ..contract.problems import Problem, Refusal, in_challenge_file, quoted

FILE_NAME = "challenge.toml"
LONGEST_TEXT = 1_000_000


def read_text(path: Path) -> str:
    if not path.is_file():
        raise Refusal(
            Problem("missing_file", f"There is no such file in {path.parent}", "Check the path.")
        )
    if path.stat().st_size > LONGEST_TEXT:
        raise Refusal(Problem("too_large", "The file is larger than the limit of 1 MB"))
    return decode(path.read_bytes()).replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")


def read_definition(folder: Path) -> ChallengeDefinition:
    with in_challenge_file(FILE_NAME):
        text = read_text(folder / FILE_NAME).replace("\xa0", " ")  # pasted from a page or a mail
        try:
            return ChallengeDefinition.model_validate(tomllib.loads(text))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            mend = "Put text in straight quotes, and use / in paths."
            raise Refusal(Problem("not_toml", f"This is not valid TOML: {error}", mend)) from None
        except ValidationError as error:
            raise Refusal(*map(_problem, error.errors())) from None


def _problem(error: ErrorDetails) -> Problem:
    key = "".join(
        f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in error["loc"]
    ).lstrip(".")
    if error["type"] == "extra_forbidden":
        name = str(error["loc"][-1])
        known = {field for section in Section.__subclasses__() for field in section.model_fields}
        if name in known:
            return Problem(
                "unknown_key", f"The key {key} is unknown", "It belongs in another section."
            )
        close = difflib.get_close_matches(name.casefold(), known, n=1)
        return Problem(
            "unknown_key",
            f"The key {key} is unknown",
            f"Did you mean {close[0]}?" if close else "Remove it.",
        )
    if error["type"] == "missing":
        return Problem("missing_key", f"The key {key} is missing", "Add it.")
    value = "" if isinstance(error["input"], dict) else f" = {quoted(error['input'])}"
    reason = error["msg"].removeprefix("Value error, ")
    return Problem("wrong_value", f"{key}{value}: {reason}" if key else reason)

"""Read challenge.toml, and say in its own terms what is wrong with it."""

import tomllib
from pathlib import Path

from ..contract.problems import Problem, Refusal, in_challenge_file
from ..contract.sections import read_section
from ..tables.text import decode
from .definition import ChallengeDefinition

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
            table = tomllib.loads(text)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            mend = "Put text in straight quotes, and use / in paths."
            raise Refusal(Problem("not_toml", f"This is not valid TOML: {error}", mend)) from None
        return read_section(ChallengeDefinition, table)

"""Read challenge.toml, and say in its own terms what is wrong with it."""

import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ..contract.problems import Problem, Refusal, in_challenge_file, quoted
from ..contract.sections import read_section
from ..tables.text import decode
from .definition import ChallengeDefinition

FILE_NAME = "challenge.toml"
LONGEST_TEXT = 1_000_000
MOST_REPEATS = 200


def read_text(path: Path) -> str:
    """A small text file of the folder, with plain line ends."""
    if not path.is_file():
        raise Refusal(
            Problem("missing_file", f"There is no such file in {path.parent}", "Check the path.")
        )
    if path.stat().st_size > LONGEST_TEXT:
        raise Refusal(Problem("too_large", "The file is larger than the limit of 1 MB"))
    return decode(path.read_bytes()).replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")


def read_table(folder: Path) -> dict[str, Any]:
    """The file as it is written, unchecked."""
    text = read_text(folder / FILE_NAME).replace("\xa0", " ")  # pasted from a page or a mail
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        fix = "Put text in straight quotes, and use / in paths."
        raise Refusal(Problem("not_toml", f"This is not valid TOML: {error}", fix)) from None


def read_definition(folder: Path) -> ChallengeDefinition:
    """Raises `ChallengeError` with all that is wrong with the file."""
    with in_challenge_file(FILE_NAME):
        table = read_table(folder)
        if isinstance(table.get("tracks"), list):
            table["tracks"] = [one for track in table["tracks"] for one in _repeated(track)]
        return read_section(ChallengeDefinition, table)


def _repeated(track: Any) -> list[Any]:
    """A track with `for_each` stands for one track for each of its entries."""
    if not isinstance(track, dict) or "for_each" not in track:
        return [track]
    each = track.pop("for_each")
    titles = {name: name for name in each} if _all_text(each, list) else each
    if not _all_text(titles, dict) or not _all_text([*titles.values()], list):
        fix = 'Write for_each = ["deu", "esp"], or { deu = "German", esp = "Spanish" }.'
        raise Refusal(Problem("wrong_value", f"for_each = {quoted(each)} is no list of names", fix))
    return [_filled_in(track, name, title) for name, title in titles.items()]


def _all_text(values: Any, form: type[Collection[Any]]) -> bool:
    fitting = isinstance(values, form) and 0 < len(values) <= MOST_REPEATS
    return fitting and all(isinstance(value, str) for value in values)


def _filled_in(value: Any, name: str, title: str) -> Any:
    if isinstance(value, str):
        return value.replace("{each}", name).replace("{each_title}", title)
    if isinstance(value, list):
        return [_filled_in(one, name, title) for one in value]
    if isinstance(value, dict):
        return {key: _filled_in(one, name, title) for key, one in value.items()}
    return value

"""Parse an offline command's arguments with argparse, which loads much sooner than Typer."""

import argparse
import inspect
from collections.abc import Callable
from typing import Any, get_args


class WrongUsage(Exception):
    """Arguments that do not go together."""


class Argument:
    """Annotates a command's parameter with what `ArgumentParser.add_argument` takes.

    Without flags, such as "--split", it is given by position.
    """

    def __init__(self, *flags: str, **settings: Any) -> None:
        self.flags = flags
        self.settings = settings


def call(command: Callable[..., None], name: str, words: list[str]) -> None:
    """Call `command` with the arguments in `words`. Its docstring is its help."""
    parser = argparse.ArgumentParser(
        f"affectboard {name}", description=command.__doc__, allow_abbrev=False
    )
    for parameter in inspect.signature(command).parameters.values():
        _, argument = get_args(parameter.annotation)
        if argument.flags:
            parser.add_argument(
                *argument.flags, dest=parameter.name, default=parameter.default, **argument.settings
            )
        else:
            parser.add_argument(parameter.name, **argument.settings)
    try:
        command(**vars(parser.parse_intermixed_args(words)))
    except WrongUsage as error:
        parser.error(str(error))

"""Whether this process is one short command, which may take liberties that a server may not."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

Part = TypeVar("Part")
Done = TypeVar("Done")
_WORTH_SHARING = 50_000  # cells in each part; with fewer, threads mostly wait for each other

is_command = False


def run_as_command() -> None:
    """From now on, use all cores, and map files instead of copying them.

    A server would hold its threads' memory for good, and crash once a mapped file is cut short.
    """
    global is_command
    is_command = True


def for_each(work: Callable[[Part], Done], parts: Iterable[Part], cells: int) -> list[Done]:
    """`work` on each part, in their order. `cells` is how many numbers a part has."""
    if not is_command or cells < _WORTH_SHARING:
        return list(map(work, parts))
    with ThreadPoolExecutor(os.cpu_count()) as cores:
        # The context holds NumPy's settings for errors.
        started = [cores.submit(copy_context().run, work, part) for part in parts]
        return [one.result() for one in started]

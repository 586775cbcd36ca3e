"""Show progress, and the time left, on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from time import monotonic

from rich import progress as rich_progress
from rich.console import Console

from .workspace import Progress

_SECONDS_BETWEEN_LINES = 15


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[Progress], None]]:
    """Yields an `on_progress`.

    It draws a bar on a terminal, and prints an occasional line elsewhere.
    """
    console = Console(stderr=True)
    if not console.is_terminal:
        yield _Lines(label, console).show
        return
    _, *columns = rich_progress.Progress.get_default_columns()
    title = rich_progress.TextColumn("{task.description}", markup=False)
    with rich_progress.Progress(title, *columns, "left", console=console, transient=True) as bar:
        task = bar.add_task(label, total=None)

        def show(progress: Progress) -> None:
            description = f"{label}: {progress.stage}"
            if description != bar.tasks[0].description:
                bar.reset(
                    task, total=progress.total, completed=progress.done, description=description
                )
            bar.update(task, completed=progress.done, total=progress.total)

        yield show


class _Lines:
    def __init__(self, label: str, console: Console) -> None:
        self.label, self.console = label, console
        self.first = Progress("", 0, 0)
        self.started = self.printed = monotonic()

    def show(self, progress: Progress) -> None:
        now = monotonic()
        if progress.stage != self.first.stage:
            self.first, self.started = progress, now
        elif now - self.printed >= _SECONDS_BETWEEN_LINES and progress.done > self.first.done:
            pace = (now - self.started) / (progress.done - self.first.done)
            left = timedelta(seconds=round(pace * (progress.total - progress.done)))
            share = progress.done / progress.total
            line = f"{self.label}: {progress.stage} {share:.0%}, about {left} left"
            self.console.out(line, highlight=False)
            self.printed = now

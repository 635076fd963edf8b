"""A progress bar on standard error, for runs that turn out to be long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

_PATIENCE_SECONDS = 1


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function of the work done and the total. Off a terminal it shows nothing."""
    start = time.monotonic()
    shown: list[Callable[[int, int], None]] = []

    def update(done: int, total: int) -> None:
        if not shown and sys.stderr.isatty() and time.monotonic() - start > _PATIENCE_SECONDS:
            from rich.console import Console  # only now, since loading it takes time
            from rich.progress import MofNCompleteColumn, Progress

            columns = (*Progress.get_default_columns(), MofNCompleteColumn())
            bar = stack.enter_context(Progress(*columns, console=Console(stderr=True), transient=True))
            task = bar.add_task(description)
            shown.append(lambda done, total: bar.update(task, completed=done, total=total))
        for show in shown:
            show(done, total)

    with ExitStack() as stack:
        yield update

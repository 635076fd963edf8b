"""The standard streams and the signals of the `eqloop` process."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from typing import TextIO, cast


class Terminated(BaseException):
    """Not a SystemExit, which hypothesis would take for a failed example."""

    def __init__(self, signal_number: int) -> None:
        self.status = 128 + signal_number


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """Makes SIGTERM and SIGHUP raise, as Ctrl-C does, so that workers are ended and temporary files removed."""

    def terminate(number: int, _frame: FrameType | None) -> None:
        raise Terminated(number)

    # One that the caller ignores, as nohup does, stays ignored.
    numbers = [number for number in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(number) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, terminate)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


@contextmanager
def standard_streams() -> Iterator[None]:
    """Fills in the streams that the caller closed, or else the next file opened would take a stream's number."""
    # Input and output are opened the wrong way round, so that using them is still an error. Messages are dropped.
    sys.stdin = sys.stdin or _null_stream(os.O_WRONLY, "r")
    sys.stdout = sys.stdout or _null_stream(os.O_RDONLY, "w")
    sys.stderr = sys.stderr or _null_stream(os.O_WRONLY, "w")
    try:
        yield
    finally:
        # Python would try again to write what could not be written, and complain.
        with suppress(OSError):
            sys.stdout.close()


def _null_stream(flags: int, mode: str) -> TextIO:
    descriptor = os.open(os.devnull, flags)  # the lowest free number, which is the closed stream's
    os.set_inheritable(descriptor, True)
    return cast(TextIO, open(descriptor, mode, errors="backslashreplace", closefd=False))

"""A pool of worker processes, any of which may be killed, as may their parent.

`multiprocessing.Pool` hangs once a worker dies, and `ProcessPoolExecutor` cannot stop a busy one. Here each worker has
a pipe of its own and shares no lock, so a death is only the end of a pipe.
"""

from __future__ import annotations

import multiprocessing
import signal
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import cache
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

from eqloop.driver.shortcuts import take_shortcuts
from eqloop.mlir.source import EqloopError

_Result = TypeVar("_Result")


def map_in_workers(prepare: Callable[[], Callable[[int], _Result]], count: int, jobs: int) -> Iterator[_Result]:
    """The results of tasks 0 to `count` - 1, in order. Each worker calls `prepare` once, for what does a task."""
    resource_tracker.ensure_running()  # first, since starting it clears the signal mask
    with ExitStack() as stack:
        # Python interrupts only the main thread, so a worker that another thread starts is never left half started.
        with ThreadPoolExecutor(1) as starter:
            pipes = starter.submit(_start, min(jobs, count), stack).result()
        for outcome in _outcomes(pipes, prepare, count):
            if isinstance(outcome, Exception):
                raise outcome
            yield outcome


def _start(jobs: int, stack: ExitStack) -> list[Connection]:
    # Workers inherit the mask, so Ctrl-C cannot reach one even while it starts. The parent ends them.
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    context = multiprocessing.get_context("spawn")  # egglog hangs in a forked process
    pipes = []
    for _ in range(jobs):
        ours, theirs = context.Pipe()
        pipes.append(stack.enter_context(ours))
        with theirs:
            process = context.Process(target=_serve, args=(theirs,), daemon=True)
            process.start()
        stack.callback(process.join)
        stack.callback(process.kill)
    return pipes


def _outcomes(pipes: list[Connection], prepare: object, count: int) -> Iterator[Any]:
    tasks, idle, done = iter(range(count)), pipes, dict[int, Any]()
    try:
        for pipe in pipes:
            pipe.send(prepare)
        for wanted in range(count):
            while wanted not in done:
                for pipe, task in zip(idle, tasks, strict=False):
                    pipe.send(task)
                ready = wait(pipes)
                idle = [pipe for pipe in pipes if pipe in ready]
                done.update(pipe.recv() for pipe in idle)
            yield done.pop(wanted)
    except (EOFError, OSError):
        raise EqloopError("a worker process died, perhaps for lack of memory; try fewer --jobs") from None


def _serve(pipe: Connection) -> None:
    take_shortcuts()
    with suppress(EOFError, OSError):  # the parent is gone
        prepare = cache(pipe.recv())
        while True:
            task = pipe.recv()
            try:
                outcome = prepare()(task)
            except Exception as error:
                error.add_note(f"In a worker:\n{traceback.format_exc()}")
                outcome = error
            pipe.send((task, outcome))

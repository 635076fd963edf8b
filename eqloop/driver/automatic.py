"""Decides all the nests of a file by search, on several processes if asked."""

from __future__ import annotations

import multiprocessing
import os
import signal
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from multiprocessing import resource_tracker
from typing import TypeAlias

from eqloop.driver.choice import Decision, hold_contest
from eqloop.driver.fingerprints import fingerprint
from eqloop.driver.options import Options
from eqloop.driver.sites import Site, Sites
from eqloop.driver.variants import CostFunction
from eqloop.mlir.reader import read
from eqloop.mlir.source import Source

Progress: TypeAlias = Callable[[int, int], None]  # nests solved, and nests to solve
_FEWEST_FOR_WORKERS = 12  # below this, starting processes takes longer than it saves

_worker: tuple[Sites, Options]


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def decide_all(
    sites: Sites,
    chosen: Sequence[Site],
    options: Options,
    cost: CostFunction | None = None,
    jobs: int = 1,
    progress: Progress | None = None,
) -> dict[Site, Decision]:
    # A user's cost function may tell equal nests apart, and may not survive pickling.
    keys: dict[Site, Hashable] = {site: site if cost else fingerprint(site, options.style) for site in chosen}
    distinct = list({keys[site]: site for site in reversed(chosen)}.values())[::-1]
    if jobs > 1 and cost is None and len(distinct) >= _FEWEST_FOR_WORKERS:
        decisions = _in_workers(sites, distinct, options, jobs)
    else:
        decisions = (hold_contest(site.facts(options.style), options, cost).decision for site in distinct)
    solved = {}
    for site, decision in zip(distinct, decisions, strict=True):
        solved[keys[site]] = decision
        if progress is not None:
            progress(len(solved), len(distinct))
    return {site: solved[keys[site]] for site in chosen}


def _in_workers(sites: Sites, distinct: list[Site], options: Options, jobs: int) -> Iterator[Decision]:
    positions = {site: position for position, site in enumerate(sites.all)}
    # egglog hangs in a forked process.
    context = multiprocessing.get_context("spawn")
    # Workers inherit the mask, so Ctrl-C cannot reach one even while it starts. The parent ends the pool.
    resource_tracker.ensure_running()  # first, since starting it clears the mask
    with ExitStack() as stack:
        settings = min(jobs, len(distinct)), _start_worker, (sites.module.source, options)
        # Python interrupts only the main thread, so a pool that another thread makes is never left half made.
        with ThreadPoolExecutor(1) as starter:
            starter.submit(signal.pthread_sigmask, signal.SIG_BLOCK, [signal.SIGINT])
            pool = starter.submit(lambda: stack.enter_context(context.Pool(*settings))).result()
        yield from pool.imap(_decide, [positions[site] for site in distinct], chunksize=2)


def _start_worker(source: Source, options: Options) -> None:
    global _worker
    _worker = Sites.of(read(source)), options


def _decide(position: int) -> Decision:
    sites, options = _worker
    return hold_contest(sites.all[position].facts(options.style), options).decision

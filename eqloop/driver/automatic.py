"""Decides all the nests of a file by search, on several processes if asked."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import TypeAlias

from eqloop.driver.choice import Decision, hold_contest
from eqloop.driver.fingerprints import fingerprint
from eqloop.driver.options import Options
from eqloop.driver.sites import Site, Sites
from eqloop.driver.variants import CostFunction
from eqloop.driver.workers import map_in_workers
from eqloop.mlir.reader import read
from eqloop.mlir.source import Source

Progress: TypeAlias = Callable[[int, int], None]  # nests solved, and nests to solve
_FEWEST_FOR_WORKERS = 12  # below this, starting processes takes longer than it saves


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
        positions = {site: position for position, site in enumerate(sites.all)}
        prepare = partial(_decider, sites.module.source, [positions[site] for site in distinct], options)
        decisions = map_in_workers(prepare, len(distinct), jobs)
    else:
        decisions = (hold_contest(site.facts(options.style), options, cost).decision for site in distinct)
    solved = {}
    for site, decision in zip(distinct, decisions, strict=True):
        solved[keys[site]] = decision
        if progress is not None:
            progress(len(solved), len(distinct))
    return {site: solved[keys[site]] for site in chosen}


def _decider(source: Source, positions: list[int], options: Options) -> Callable[[int], Decision]:
    """Runs in a worker, which reads the file for itself."""
    sites = Sites.of(read(source))
    return lambda task: hold_contest(sites.all[positions[task]].facts(options.style), options).decision

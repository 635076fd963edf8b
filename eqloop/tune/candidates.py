"""Whole files to time: first what `opt` writes, then the fastest so far with one nest changed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, count, islice
from typing import TypeAlias

from eqloop import native
from eqloop.driver.optimization import Optimized, Request, optimize_file
from eqloop.driver.schedule_file import ScheduleFile
from eqloop.driver.sites import Sites
from eqloop.mlir.ir import Module
from eqloop.mlir.source import EqloopError
from eqloop.search.automatic import Search
from eqloop.search.options import Options
from eqloop.search.schedule import ORIGINAL
from eqloop.tune.pool import Pool
from eqloop.tune.records import Candidate, Measurement

Plan: TypeAlias = tuple[str, ...]  # a schedule for each nest that is tuned

_VARIED_PER_TURN, _NEIGHBOURS_PER_TURN = 6, 4


class Candidates:
    """The nests take turns, the costliest first. Whoever times the candidates keeps `measurements` up to date."""

    def __init__(self, module: Module, function: str, options: Options, nest: str | None = None) -> None:
        self._module, self._options = module, options
        reached = native.reached_functions(module, function)
        sites = Sites.of(module, options.style)
        if not any(site.region.function in reached for site in sites.select(nest)):
            raise EqloopError(f"@{function} runs no loop nest{'' if nest is None else ' ' + repr(nest)} to tune")
        self.by_opt = optimize_file(module, Request(options, nest=nest))
        self._entries = [entry for entry in self.by_opt.schedules.entries if entry.function in reached]
        starts = {(site.region.function, site.number): site.position for site in sites.all}
        self.sites = [sites.joined(sites.all[starts[x.function, x.number] :][: x.nests]) for x in self._entries]
        self.first: Plan = tuple(entry.schedule for entry in self._entries)
        self.pools = [
            Pool(Search(site.facts(options.style), options), schedule)
            for site, schedule in zip(self.sites, self.first, strict=True)
        ]
        self.untouched: Plan = (ORIGINAL,) * len(self.sites)
        self.plans: dict[Candidate, Plan] = {}
        self.measurements: Sequence[Measurement] = ()

    def __iter__(self) -> Iterator[Candidate | None]:
        yield self._recorded(self.first, self.by_opt.text)
        positions = sorted(range(len(self.pools)), key=lambda at: -self.pools[at].first.cost)
        for turn in count():
            known = sum(len(pool.taken) for pool in self.pools)
            for at in positions:
                yield None  # a turn builds on the times of the one before
                yield from self._turn(at, _NEIGHBOURS_PER_TURN if turn else 0)
            if turn and sum(len(pool.taken) for pool in self.pools) == known:
                return

    def replayed(self, plan: Plan) -> Optimized:
        """Made as `opt --schedule-file` makes it, so that the saved schedule gives the bytes that were timed."""
        new = {entry: replace(entry, schedule=schedule) for entry, schedule in zip(self._entries, plan, strict=True)}
        saved = self.by_opt.schedules
        schedules = ScheduleFile(tuple(new.get(entry, entry) for entry in saved.entries), saved.style)
        return optimize_file(self._module, Request(self._options, replay=schedules))

    def timed(self, measurements: Iterable[Measurement]) -> list[tuple[float, Plan]]:
        """Fastest first."""
        return sorted((entry.seconds, self.plans[entry.candidate]) for entry in measurements if entry.seconds)

    def _turn(self, at: int, neighbours: int) -> Iterator[Candidate]:
        pool, timed = self.pools[at], self.timed(self.measurements)
        best = timed[0][1] if timed else self.untouched
        pool.taken.setdefault(best[at], pool.original)
        seconds = {plan[at]: time for time, plan in reversed(timed)}
        near, far = islice(pool.neighbours(best[at]), neighbours), islice(pool.varied(seconds), _VARIED_PER_TURN)
        for variant in chain(near, far):
            plan = (*best[:at], variant.schedule, *best[at + 1 :])
            if plan != self.untouched:  # the engine times that one by itself
                yield self._recorded(plan, self.replayed(plan).text)

    def _recorded(self, plan: Plan, text: str) -> Candidate:
        changed = [
            f"line {site.region.line}: {schedule}"
            for site, schedule, first in zip(self.sites, plan, self.first, strict=True)
            if schedule != first
        ]
        candidate = Candidate(plan[0] if len(plan) == 1 else " | ".join(changed) or "as opt writes it", text)
        self.plans[candidate] = plan
        return candidate

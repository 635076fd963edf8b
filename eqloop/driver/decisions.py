"""Decides all the nests of a file by search, on several processes if asked."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import TypeAlias

from eqloop.driver.fingerprints import fingerprint
from eqloop.driver.sites import Site, Sites
from eqloop.driver.workers import map_in_workers
from eqloop.egraph.spelling import spelled_term
from eqloop.egraph.terms import Step, steps_of, without_alternatives
from eqloop.mlir.source import Source
from eqloop.proof.prover import prove
from eqloop.search.automatic import Search
from eqloop.search.options import Options
from eqloop.search.ranking import Decision, Ranking, Replayed, rank
from eqloop.search.schedule import apply_steps
from eqloop.search.variant import CostFunction

Progress: TypeAlias = Callable[[int, int], None]  # nests solved, and nests to solve
_Plan: TypeAlias = list[tuple[slice, Decision]]  # each for those of a site's nests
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
    meanwhile: Callable[[Site, Decision], object] = lambda *_: None,
) -> dict[Site, Decision]:
    """Each nest by itself, except where a chain of them does better as one region.

    While workers search, `meanwhile` is given the decisions that are likely to stand.
    """
    chains = sites.chains(chosen) if cost is None and options.objective == "speed" and not options.is_budgeted else []
    solver = _Solver(sites, options, cost, jobs, progress, meanwhile)
    plans = solver.solve(chains, is_chain=True)
    joint = [(sites.all[x.span][span], decision) for x in chains for span, decision in plans[x]]
    settled = {site for nests, decision in joint if decision.is_final for site in nests}
    alone = solver.solve([site for site in chosen if site not in settled], is_chain=False)
    decisions = {site: plan[0][1] for site, plan in alone.items()}
    for nests, together in joint:
        if together.is_final or (together.speedup or 0) > _joint_speedup([decisions[site] for site in nests]):
            decisions[sites.joined(nests)] = together
            for site in nests:
                decisions.pop(site, None)
    wanted = ((site, decision) for site, decision in decisions.items() if decision.steps or not site.is_copy)
    return dict(sorted(wanted, key=lambda entry: entry[0].position))


@dataclass
class _Solver:
    sites: Sites
    options: Options
    cost: CostFunction | None
    jobs: int
    progress: Progress | None
    meanwhile: Callable[[Site, Decision], object]
    solved: int = 0

    def solve(self, chosen: Sequence[Site], is_chain: bool) -> dict[Site, _Plan]:
        sites, options, cost = self.sites, self.options, self.cost
        # A user's cost function may tell equal nests apart, and may not survive pickling.
        keys: dict[Site, Hashable] = {x: x if cost else fingerprint(x, options) for x in chosen}
        alike: dict[Hashable, list[Site]] = {}
        for site in chosen:
            alike.setdefault(keys[site], []).append(site)
        distinct = [group[0] for group in alike.values()]
        is_large = len(distinct) > 2 and sum(len(site.region.nests) for site in distinct) >= _FEWEST_FOR_WORKERS
        if is_shared := self.jobs > 1 and cost is None and is_large:
            tasks = [(site.span, is_chain) for site in distinct]
            found = map_in_workers(partial(_decider, sites.module.source, tasks, options), len(distinct), self.jobs)
        else:
            found = (_decide(sites, site, is_chain, options, cost) for site in distinct)
        plans, total = dict[Site, _Plan](), self.solved + len(distinct)
        for group, plan in zip(alike.values(), found, strict=True):
            plans |= dict.fromkeys(group, plan)
            for site, (span, decision) in product(group, plan) if is_shared else ():
                if decision.steps and (decision.is_final or not is_chain):
                    self.meanwhile(sites.joined(sites.all[site.span][span]), decision)
            self.solved += 1
            if self.progress is not None:
                self.progress(self.solved, total)
        return plans


def units(sites: Sites, chosen: Sequence[Site], options: Options) -> Sequence[Site]:
    """The nests and regions that `decide_all` decides on."""
    has_more = any(site.is_copy for site in chosen) or sites.chains(chosen)
    return list(decide_all(sites, chosen, options)) or chosen if has_more else chosen


def _decide(sites: Sites, site: Site, is_chain: bool, options: Options, cost: CostFunction | None = None) -> _Plan:
    """Of a chain, only the stretches that are worth joining are decided."""
    search = Search(site.facts(options.style), options)
    if not is_chain:
        return [(slice(None), _replayed(rank(search, cost), site))]
    plan = []
    for span in _joined_spans(search, steps_of(search.joined)):
        nests = sites.all[site.span][span]
        own = search if nests == sites.all[site.span] else Search(sites.joined(nests).facts(options.style), options)
        decision = _replayed(rank(own), nests[0]) if own.joinings else Decision()
        plan += [(span, decision)] if _joined_spans(own, decision.steps) else []
    return plan


def _replayed(ranking: Ranking, site: Site) -> Decision:
    """What is written is what the schedule gives, so that a saved one replays to the same bytes."""
    decision, search, winner = ranking.decision, ranking.search, ranking.variants[0]
    if not decision.steps or (applied := apply_steps(search.facts, decision.steps, search.rulebook)).refused:
        return decision
    is_same = spelled_term(applied.term) == spelled_term(winner.term)
    proof = winner.proof if is_same else prove(search.facts.analysis, applied.term)
    return replace(decision, replayed=Replayed(without_alternatives(applied.term), site.position, proof))


def _joined_spans(search: Search, steps: Sequence[Step]) -> list[slice]:
    """The stretches of the region's nests that these steps bring together."""
    analysis, nests = search.facts.analysis, search.facts.region.nests
    loops = ((at, loop) for at, nest in enumerate(nests) for loop in (nest, *nest.inner))
    positions = {loop.name: at for at, loop in loops if all(analysis.extent(x).count == 1 for x in loop.path[:-1])}
    joinings = (step for step in steps if step.loop in positions and search.rulebook.stage_of(step) == "joining")
    ends: dict[int, int] = {}
    for step in joinings:
        start = positions[step.loop]
        last = max((positions.get(str(x), 0) for x in step.arguments if isinstance(x, str)), default=start + 1)
        ends[start] = max(ends.get(start, 0), last + 1)
    spans: list[slice] = []
    for start, end in sorted(ends.items()):
        if spans and start < spans[-1].stop:
            start, end = spans[-1].start, max(end, spans.pop().stop)
        spans += [slice(start, end)] if start + 1 < end <= len(nests) else []
    return spans


def _joint_speedup(decisions: list[Decision]) -> float:
    after = sum(decision.cycles / (decision.speedup or 1) for decision in decisions)
    return sum(decision.cycles for decision in decisions) / after if after else 1


def _decider(source: Source, tasks: list[tuple[slice, bool]], options: Options) -> Callable[[int], _Plan]:
    """Runs in a worker, which reads the file for itself."""
    sites = Sites.of(options.read(source), options.style)
    return lambda task: _decide(sites, sites.joined(sites.all[tasks[task][0]]), tasks[task][1], options)

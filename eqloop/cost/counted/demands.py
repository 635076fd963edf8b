"""What each loop asks of the machine in one run of the nest, and the cycles that this comes to."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass

from eqloop.cost.caches import fetch_cycles
from eqloop.cost.core import Mix, decode_cycles, exposed_latency, with_chains
from eqloop.cost.counted import llvm
from eqloop.cost.counted.chains import outer_recurrence, recurrences, unforwarded_loads, window_cycles
from eqloop.cost.counted.iteration import gathered_loads, iteration_mix, spill_mix
from eqloop.cost.counted.program import Loop
from eqloop.cost.counted.traffic import Fetches
from eqloop.cost.cycles import Cost, bound
from eqloop.cost.llvm import EPILOGUE_LANES, entry_instructions, split_trips, vector_lanes
from eqloop.cost.target import Target


@dataclass
class Demand:
    mix: Mix
    spilled: Mix
    waiting: float  # the cycles that its chains of instructions take
    entries: float
    decoding: float  # cycles
    fetches: list[Fetches]
    is_remainder: bool
    fresh_pages: float = 0
    scalar_copies: float = 0  # the instructions of its body, if that has copies of a statement and no vectors
    share: float = 1  # of all this, that the busiest thread has
    forks: float = 0
    transfers: float = 0  # the lines that this thread takes from another core's cache

    def cost(self, target: Target) -> Cost:
        cost = Cost(*(self.share * cycles for cycles in self._on_one_core(target)))
        return cost._replace(compute=cost.compute + self.forks * target.fork_cycles)

    def _on_one_core(self, target: Target) -> Cost:
        entering = self.entries * target.loop_entry_cycles
        unspilled = self.mix.cycles(target)
        busy = self.mix.plus(self.spilled).cycles(target) if self.spilled.issued else unspilled
        core = with_chains(busy, self.waiting) + entering + self.decoding
        levels = list(zip(self.fetches, target.caches, strict=True))
        fetching = [fetch_cycles(x.lines, x.written, x.late, level) for x, level in levels]
        # Past some number of threads, each one has only a part of the bandwidth of memory.
        fetching[-1:] = [cycles * max(1, 1 / (self.share * target.memory_threads)) for cycles in fetching[-1:]]
        fetching.append(self.transfers / self.share * target.transfer_cycles)
        hopping = math.fsum(x.hopping * level.line_cycles for x, level in levels) * target.scattered_store_slowdown
        total = bound((core, *fetching), 1 - min(target.memory_overlap, 1))
        memory = total - core + hopping + self.fresh_pages * target.page_cycles
        if self.is_remainder:
            return Cost(memory=memory, remainders=core)
        latency = core - busy - entering - self.decoding
        return Cost(unspilled + entering, max(latency, 0.0), memory, busy - unspilled, 0, self.decoding)


def total_cost(demands: Iterable[Demand], target: Target) -> Cost:
    return Cost(*map(math.fsum, zip(*(demand.cost(target) for demand in demands), strict=True)))


def demand_of(loop: Loop, fetches: list[Fetches], target: Target) -> Demand:
    mix, spilled = iteration_mix(loop, loop.instructions, target), spill_mix(loop, loop.instructions, target)
    mix.unforwarded, mix.gathered = unforwarded_loads(loop), gathered_loads(loop) if target.vector_bits else 0
    # A carried value that is spilled comes back through memory.
    reload = target.forward_latency * min(1, spilled.stores / max(len(loop.carried), 1))
    chains = recurrences(loop, target)
    latencies = [exposed_latency(x.latency + reload, x.iterations * mix.issued, target) for x in chains]
    waiting = max([window_cycles(loop, target), *latencies]) * loop.iterations
    demand = Demand(
        mix=Mix().plus(mix, loop.iterations),
        spilled=Mix().plus(spilled, loop.iterations),
        waiting=max(waiting, outer_recurrence(loop, target) * loop.entries),
        entries=loop.entries if loop.parent else 0,
        decoding=decode_cycles(mix.issued) * loop.iterations,
        fetches=fetches,
        is_remainder=loop.is_remainder,
    )
    if target.vector_bits and llvm.is_vectorizable(loop, not all(x.reassociates for x in chains)):
        demand = min(demand, _vectorized(loop, demand, target), key=lambda x: x.cost(target).total)
    if loop.has_copies and all(one.lanes == 1 for one in loop.instructions):
        demand.scalar_copies = mix.issued
    demand.share, demand.forks = loop.share, loop.entries if loop.fork is loop else 0
    return demand


def _vectorized(loop: Loop, scalar: Demand, target: Target) -> Demand:
    lanes = vector_lanes(max((one.element_bytes for one, _ in loop.accesses()), default=8), loop.trips, target)
    if lanes == 1:
        return scalar
    wide, narrow, left = (count * loop.entries for count in split_trips(loop.trip_samples, lanes))
    # The samples count each entry alike, and the loop's own figure is weighted.
    scale = loop.iterations / (wide * lanes + narrow * min(lanes, EPILOGUE_LANES) + left)
    ranges = {(x, one.offset // max(abs(x.strides.get(loop, 0)) * loop.trips, 1)) for one, x in loop.accesses()}
    mix = Mix(issued=entry_instructions(len(ranges)) * loop.entries).plus(scalar.mix, left * scale / loop.iterations)
    spilled = Mix()
    for width, iterations in ((lanes, wide), (min(lanes, EPILOGUE_LANES), narrow)):
        if iterations:
            body = llvm.widened(loop, width)
            mix = mix.plus(iteration_mix(loop, body, target, width), iterations * scale)
            spilled = spilled.plus(spill_mix(loop, body, target), iterations * scale)
    waiting = window_cycles(loop, target) * loop.iterations / lanes
    return Demand(mix, spilled, waiting, 2 * loop.entries, scalar.decoding / lanes, scalar.fetches, loop.is_remainder)

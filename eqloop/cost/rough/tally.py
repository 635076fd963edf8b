"""The cycles of all the copies of a leaf, with its data in the first cache.

An op is done once for each copy of the loops that it follows, and only as often as those loops move.
"""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from eqloop.analysis.lanes import LONGEST_SHUFFLED_STRIDE
from eqloop.cost.core import ADDRESS_REGISTERS, Mix, exposed_latency, with_chains
from eqloop.cost.llvm import LONGEST_INTERLEAVE, entry_instructions, vector_lanes
from eqloop.cost.operations import Unit, has_masked_access, unit_of
from eqloop.cost.rough.context import Context, Copies
from eqloop.cost.rough.workload import Recurrence, Stream, Traffic, Workload
from eqloop.cost.target import Target

_MOST_LISTED_OFFSETS = 512
_LEFT_OVER_BY_LLVM = 4  # scalar iterations that the end of its vector loop is worth


class LeafCycles(NamedTuple):
    compute: float
    latency: float
    spills: float
    size: int


def leaf_cycles(workload: Workload, context: Context, target: Target) -> LeafCycles:
    """For one iteration of the nearest loop, which LLVM may vectorize."""
    scalar = _Tally(workload, context, target).cycles()
    if (lanes := _lanes_of_llvm(workload, context, target)) == 1:
        return scalar
    nearest = context.loops[0]
    vector = _Tally(workload, context.with_copies(Copies(nearest.loops[-1], "vector", 1, lanes)), target).cycles()
    checks = entry_instructions(len(workload.streams) * math.prod(x.number for x in context.copies if x.in_step))
    ends = checks / target.issue_width + target.loop_entry_cycles + _LEFT_OVER_BY_LLVM * scalar.compute
    cycles = (vector.compute + vector.spills) / lanes + ends / max(nearest.trips, 1)
    return LeafCycles(cycles, 0, 0, scalar.size) if cycles < math.fsum(scalar[:3]) else scalar


def _lanes_of_llvm(workload: Workload, context: Context, target: Target) -> int:
    if not workload.streams or not context.loops or not context.loops[0].is_simple or context.is_slanted:
        return 1
    name, unrolled = context.loops[0].loops[-1], {copies.loop for copies in context.copies}
    if any(x.kind == "vector" or (x.loop == name and x.number > LONGEST_INTERLEAVE) for x in context.copies):
        return 1
    if (
        not unrolled.issuperset(workload.long_inner_loops)
        or workload.looks_dependent(name)
        or workload.stays_scalar(name)
    ):
        return 1
    if any(name in chain.along and not chain.reassociates for chain in workload.recurrences):
        return 1
    if any(abs(dict(x.strides).get(name, 0)) > LONGEST_INTERLEAVE * x.element_bytes for x in workload.streams):
        return 1
    return vector_lanes(max(x.element_bytes for x in workload.streams), context.loops[0].trips, target)


class _Tally:
    def __init__(self, workload: Workload, context: Context, target: Target) -> None:
        self._workload, self._context, self._target = workload, context, target
        self._vector = next((copies for copies in context.copies if copies.kind == "vector"), None)
        self._shares = any(copies.in_step for copies in context.copies)
        # Nothing moves past a store, unless the emitter has seen both the loop and the copies.
        sees_loop = self._shares and not any(copies.kind == "llvm" for copies in context.copies)
        self._hoists = sees_loop or not workload.stores
        self._copies = math.prod(copies.number for copies in context.copies)
        self._mix = Mix(issued=1)
        self._held = self._hoisted = self._pointers = 0.0
        self._size, self._versions = 0, 1

    def _times(self, follows: Collection[str]) -> int:
        return math.prod(copies.number for copies in self._context.copies if copies.loop in follows)

    def _lanes(self, follows: Collection[str]) -> int:
        return self._vector.lanes if self._vector is not None and self._vector.loop in follows else 1

    def _share(self, follows: Collection[str]) -> float:
        """The share of iterations in which something that follows these loops has to be done again."""
        iterations = 1.0
        for enclosing in self._context.loops:
            if any(name in follows for name in enclosing.loops):
                break
            iterations *= max(enclosing.trips, 1)
        return 1 / iterations

    def cycles(self) -> LeafCycles:
        target, mix = self._target, self._mix
        for stream, traffic in self._workload.streams.items():
            self._count_stream(stream, traffic)
        self._count_work()
        cells = sum(self._times(chain.follows) for chain in self._workload.recurrences if chain.in_cell)
        for chain in filter(self._is_in_parts, self._workload.recurrences):
            assert self._vector is not None
            cells += self._times(chain.follows) * (self._vector.number - 1)
            # The parts are combined after each run of the loop.
            steps = self._times(chain.follows) * (self._vector.number + 2 * self._vector.lanes.bit_length())
            trips = (
                self._context.loops[0].trips
                if self._context.loops and self._vector.loop in self._context.loops[0].loops
                else 1
            )
            mix.count(Unit.ADD, steps / max(trips, 1), target.vector_bits // 8, target)
        lacking = (self._held + cells) * self._context.crowding + 1 - target.registers
        # A hoisted value that finds no register is simply loaded again.
        reloads = min(self._hoisted, max(0.0, lacking + self._hoisted)) + max(0.0, self._pointers - ADDRESS_REGISTERS)
        mix.count(Unit.LOAD, reloads, target.vector_bits // 8 or 8, target)
        compute = mix.cycles(target)
        latency = with_chains(compute, self._latency()) - compute
        spills = max(0.0, lacking) * (1 / target.load_ports + 1 / target.store_ports) / 2
        return LeafCycles(compute, max(latency, 0.0), spills, self._size * self._versions)

    def _is_in_parts(self, chain: Recurrence) -> bool:
        return chain.is_accumulator and self._vector is not None and self._vector.loop in chain.along

    def _count_work(self) -> None:
        vector = self._vector
        forks = [
            x
            for x in self._workload.forks
            if not x.is_guard or self._share(x.follows) == 1 or self._lanes(x.follows) > 1
        ]
        erratic = sum(fork.is_erratic for fork in forks)
        self._mix.count(Unit.BRANCH, 0 if vector else erratic * self._copies, 8, self._target)
        # A test of the indices gives each vector a branch, with the statement in it both whole and under masks.
        self._versions = 3 if any(not x.selects and x.has_accesses and self._lanes(x.follows) > 1 for x in forks) else 1
        self._mix.count(
            Unit.INTEGER, 3 * sum(self._times(x.follows) for x in forks if not x.is_erratic), 8, self._target
        )
        for work in (*self._workload.work, *(select for fork in forks for select in fork.selects)):
            times = self._times(work.follows) if self._shares or not work.on_memory else self._copies
            self._size += times if self._shares else self._copies
            count = times * (self._share(work.follows) if self._hoists or not work.on_memory else 1)
            lanes = self._lanes(work.follows)
            unit, instructions = unit_of(work.name, work.element, lanes > 1)
            if unit is Unit.CALL and lanes > 1:
                count *= lanes
                self._size += 2 * lanes * times
                self._mix.count(Unit.SHUFFLE, 2 * count, 16, self._target)
            self._mix.count(unit, count * instructions, lanes * work.element_bytes, self._target)
            if vector is not None and lanes == 1 and work.on_memory:
                self._mix.count(Unit.SHUFFLE, count, vector.lanes * work.element_bytes, self._target)  # its broadcast
        self._mix.count(Unit.OPAQUE, self._workload.opaque * self._copies, 8, self._target)
        self._size += self._workload.opaque * self._copies

    def _count_stream(self, stream: Stream, traffic: Traffic) -> None:
        if self._vector is not None and self._vector.loop in stream.lane_loops:
            size, block = stream.element_bytes, stream.element_bytes * self._vector.lanes * self._vector.number
            along = ((x, size if x == self._vector.loop else stride * block) for x, stride in stream.strides)
            stream = replace(stream, strides=tuple(along))
        strides, copies, line = dict(stream.strides), self._context.copies, self._target.line_bytes
        loaded, stored = self._distinct(traffic.loaded, strides), len(traffic.stored) * self._times(strides)
        stands_still = self._shares and not any(x.kind == "llvm" and x.loop in strides for x in copies)
        share = self._share(strides) if stands_still or (self._hoists and not stored) else 1
        self._count_accesses(stream, traffic, loaded, stored, share)
        if share < 1:
            self._held += stored
            self._hoisted += 0 if stored else loaded
            return
        rows = [x for x in copies if abs(strides.get(x.loop, 0)) > LONGEST_SHUFFLED_STRIDE * stream.element_bytes]
        self._mix.scattered_lines += stored * self._lanes(strides) * stream.element_bytes / line if rows else 0
        self._pointers += math.prod(x.number * x.lanes for x in rows) if stream.has_dynamic_rows else 0
        if self._vector is None and self._target.vector_bits and any(x.in_step and x.number >= 4 for x in rows):
            self._mix.gathered += min(loaded, math.prod(x.number for x in rows) ** 2 / max(loaded, 1))
        # A load that a later copy needs again stays in a register until then.
        order = sorted((x for x in copies if x.number > 1), key=lambda x: x.in_step) if self._shares else []
        if (first := next((at for at, x in enumerate(order) if x.loop not in strides), None)) is not None:
            later = math.prod(x.number for x in order[first + 1 :] if x.loop in strides)
            self._held += later * len(traffic.loaded | traffic.stored) / self._context.crowding

    def _count_accesses(self, stream: Stream, traffic: Traffic, loaded: int, stored: int, share: float) -> None:
        mix, target, vector, size = self._mix, self._target, self._vector, stream.element_bytes
        stride = dict(stream.strides).get(vector.loop) if vector else None
        lanes = self._lanes(dict(stream.strides))
        loads, stores, shuffles = float(loaded), float(stored), 0.0
        if vector and stride == size:
            steps = [x for name, x in stream.strides if name != vector.loop]
            grain = math.gcd(lanes * size, *steps, *traffic.loaded, *traffic.stored)
            crossing = share * (lanes * size - grain) / max(target.line_bytes, lanes * size)
            mix.crossing_loads += loaded * crossing
            mix.crossing_stores += stored * crossing
            is_masked = vector.masked or vector.loop in traffic.masked_by
            mix.masked_stores += stored * share if is_masked else 0
            mix.unforwarded += share if vector.masked and loaded and stored else 0
            loads, stores = (
                x * (3 * lanes if is_masked and not has_masked_access(size, target) else 1) for x in (loads, stores)
            )
        elif stride:
            # Elements come one by one, unless they are close, or each row gives several neighbours.
            neighbours = [x.number for x in self._context.copies if dict(stream.strides).get(x.loop) == size]
            columns = math.prod(neighbours) * len(traffic.loaded)
            together = min(lanes, columns & -columns)
            loads = loaded * max(1, min(lanes, abs(stride) / size) / max(together, 1))
            stores = stored * (min(lanes, abs(stride) / size / max(math.prod(neighbours), 1)) if stored else 0)
            shuffles = loads + loaded * math.log2(max(together, 1)) + stored * min(lanes, abs(stride) / size)
        for unit, count in ((Unit.LOAD, loads), (Unit.STORE, stores), (Unit.SHUFFLE, shuffles)):
            mix.count(unit, count * share, lanes * size, target)
        self._size += round(loads + stores + shuffles)

    def _distinct(self, offsets: set[int], strides: dict[str, int]) -> int:
        """How many different elements all the copies reach, as neighbours in a stencil share theirs."""
        repeats, extents = 1, dict[str, int]()
        for copies in reversed(self._context.copies):
            if copies.loop not in strides or not offsets:
                continue
            step = strides[copies.loop] * copies.lanes * extents.get(copies.loop, 1)
            extents[copies.loop] = extents.get(copies.loop, 1) * copies.number * copies.lanes
            if len(offsets) * copies.number > _MOST_LISTED_OFFSETS:
                repeats *= copies.number
            elif copies.number > 1:
                offsets = {offset + number * step for offset in offsets for number in range(copies.number)}
        return len(offsets) * repeats

    def _latency(self) -> float:
        # A sum in memory is loaded again in each iteration if another store might alias it.
        reloaded = not self._hoists and sum(bool(x.stored) for x in self._workload.streams.values()) > 1
        slowest = 0.0
        for chain in self._workload.recurrences:
            iterations = 1.0
            for enclosing in self._context.loops:
                if chain.along.isdisjoint(enclosing.loops):
                    break
                iterations *= enclosing.trips
            latency = chain.latency + (self._target.forward_latency if reloaded and not chain.in_cell else 0)
            latency *= self._times(chain.along) / (
                self._vector.number if self._vector and self._is_in_parts(chain) else 1
            )
            slowest = max(slowest, exposed_latency(latency, iterations * self._mix.issued, self._target))
        return slowest

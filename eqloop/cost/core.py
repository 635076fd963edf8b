"""The cycles that a core spends on all the copies of a run, with its data in the first cache."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import NamedTuple

from eqloop.analysis.nest_analysis import NestAnalysis
from eqloop.cost.context import Context, Copies
from eqloop.cost.target import Target
from eqloop.cost.workload import Stream, Traffic, Workload

_OPAQUE_CYCLES = 10
_CALL_CYCLES = 20
_ADDRESS_REGISTERS = 11
_VECTORIZED_ENTRY_CYCLES = 12  # LLVM's own overlap checks and choice of loop


class CoreCycles(NamedTuple):
    compute: float
    latency: float
    spills: float
    size: int


def run_cycles(analysis: NestAnalysis, workload: Workload, context: Context, target: Target) -> CoreCycles:
    scalar = _Tally(workload, context, target).cycles()
    lanes = _llvm_lanes(analysis, workload, context, target)
    if lanes == 1:
        return scalar
    nearest = context.loops[0]
    vector = _Tally(workload, context.with_copies(Copies(nearest.loops[-1], "vector", 1, lanes)), target, True).cycles()
    left_over = min(nearest.trips % lanes, lanes / 2) if nearest.trips.is_integer() else lanes / 2
    ends = (_VECTORIZED_ENTRY_CYCLES + left_over * scalar.compute) / max(nearest.trips, 1)
    compute = (vector.compute + vector.spills) / lanes + ends
    return CoreCycles(compute, 0, 0, scalar.size) if compute < scalar.compute + scalar.latency else scalar


def _llvm_lanes(analysis: NestAnalysis, workload: Workload, context: Context, target: Target) -> int:
    """How wide LLVM will vectorize the loop around the run."""
    if not context.loops or not context.loops[0].is_simple or workload.opaque or not workload.streams:
        return 1
    name = context.loops[0].loops[-1]
    unrolled = {copies.loop for copies in context.copies}
    if name in unrolled or any(copies.in_step for copies in context.copies):
        return 1
    if any(inner.name not in unrolled and inner.name != name for inner in workload.run.loop.inner):
        return 1
    if any(name in chain.along and not (chain.in_cell and chain.reassociates) for chain in workload.recurrences):
        return 1
    for stream, traffic in workload.streams.items():
        stride = abs(dict(stream.strides).get(name, 0))
        if stride != stream.element_bytes and (stride or traffic.stored):
            return 1
    lanes = target.vector_bits // (8 * max(stream.element_bytes for stream in workload.streams))
    return max(1, min(lanes, 1 << max(int(context.loops[0].trips).bit_length() - 1, 0)))


class _Tally:
    """Counts the ops of one iteration of the nearest loop, after sharing and hoisting."""

    def __init__(self, workload: Workload, context: Context, target: Target, by_llvm: bool = False) -> None:
        self._workload, self._context, self._target = workload, context, target
        self._vector = next((copies for copies in context.copies if copies.kind == "vector"), None)
        self._shares = not by_llvm and any(copies.in_step for copies in context.copies)
        # The emitter hoists out of the loops that it can see; LLVM only if nothing is stored, or behind its checks.
        sees_loop = self._shares and not any(copies.kind == "llvm" for copies in context.copies)
        self._hoists = sees_loop or by_llvm or not workload.stores
        self._copies = math.prod(copies.number for copies in context.copies)
        self.loads = self.stores = self.arithmetic = self.shuffles = self.divides = self.serial = 0.0
        self.held = self.hoisted = self.reused = self.pointers = 0.0
        self.size = 0

    def _times(self, follows: Collection[str]) -> int:
        return math.prod(copies.number for copies in self._context.copies if copies.loop in follows)

    def _share(self, follows: Collection[str]) -> float:
        """The share of iterations in which something that follows these loops has to be done again."""
        iterations = 1.0
        for enclosing in self._context.loops:
            if any(name in follows for name in enclosing.loops):
                break
            iterations *= max(enclosing.trips, 1)
        return 1 / iterations

    def cycles(self) -> CoreCycles:
        target = self._target
        for stream, traffic in self._workload.streams.items():
            self._count_stream(stream, traffic)
        self._count_work()
        for chain in self._workload.recurrences:
            self.held += self._times(chain.follows) * chain.in_cell
        extra = max(0.0, self.held + self.reused + 2 - target.registers)
        # A hoisted value that finds no register is simply loaded again.
        reloads = max(0.0, min(self.hoisted, self.held + self.reused + self.hoisted + 2 - target.registers))
        self.loads += reloads + max(0.0, self.pointers - _ADDRESS_REGISTERS)
        ops = self.loads + self.stores + self.arithmetic + self.shuffles + 1
        demands = [
            ops / target.issue_width,
            self.loads / target.load_ports,
            self.stores / target.store_ports,
            (self.arithmetic + self.shuffles) / target.arithmetic_ports,
            self.shuffles / target.shuffle_ports,
            self.divides * target.divide_cycles,
        ]
        compute = max(demands) + target.port_contention * (sum(demands) - max(demands)) + self.serial
        spills = extra * (1 / target.load_ports + 1 / target.store_ports)
        return CoreCycles(compute, max(0.0, self._latency(ops) - compute), spills, self.size)

    def _count_work(self) -> None:
        vector = self._vector
        for work in self._workload.work:
            times = self._times(work.follows) if self._shares or not work.on_memory else self._copies
            self.size += times if self._shares else self._copies
            count = times * (self._share(work.follows) if self._hoists or not work.on_memory else 1)
            is_vector = vector is not None and vector.loop in work.follows
            self.arithmetic += count
            if work.kind == "divide":
                self.divides += count
            elif work.kind == "call":
                self.serial += count * _CALL_CYCLES * (vector.lanes if vector and is_vector else 1)
            elif vector is not None and not is_vector and work.on_memory:
                self.shuffles += count  # its broadcast
        self.serial += self._workload.opaque * self._copies * _OPAQUE_CYCLES
        self.size += self._workload.opaque * self._copies

    def _count_stream(self, stream: Stream, traffic: Traffic) -> None:
        strides, vector = dict(stream.strides), self._vector
        loaded, stored = (self._places(offsets, strides) for offsets in (traffic.loaded, traffic.stored))
        if not self._shares and self._workload.stores and not any(x.kind == "llvm" for x in self._context.copies):
            loaded, stored = len(traffic.loaded) * self._copies, len(traffic.stored) * self._copies
        share = self._share(strides) if self._hoists and (self._shares or not stored) else 1
        scalars, slots = 1, 1.0
        if vector is not None and vector.loop in strides:
            if strides[vector.loop] != stream.element_bytes:
                scalars = vector.lanes
            elif vector.masked and not self._target.has_masks:
                scalars = 3 * vector.lanes
            else:
                slots = self._line_crossings(stream, traffic, vector)
        self.loads += loaded * share * scalars * slots
        self.stores += stored * share * scalars * slots
        self.shuffles += (loaded + stored) * share * (scalars - 1)
        self.size += (loaded + stored) * scalars
        if share < 1:
            self.held += stored
            self.hoisted += 0 if stored else loaded
            return
        if stream.has_dynamic_rows:
            rows = [x for x in self._context.copies if abs(strides.get(x.loop, 0)) > 16 * stream.element_bytes]
            self.pointers += math.prod(copies.number * copies.lanes for copies in rows)
        # A load that a later copy needs again stays in a register until then.
        order = [copies for copies in self._context.copies if copies.number > 1]
        order = [copies for copies in order if not copies.in_step] + [copies for copies in order if copies.in_step]
        for position, copies in enumerate(order if self._shares else ()):
            if copies.loop not in strides:
                self.reused += math.prod(x.number for x in order[position + 1 :] if x.loop in strides) * len(
                    traffic.loaded | traffic.stored
                )
                break

    def _places(self, offsets: set[int], strides: dict[str, int]) -> int:
        inner_copies = 1
        for copies in reversed(self._context.copies):
            if copies.loop in strides and offsets:
                if len(offsets) * copies.number > 512:
                    inner_copies *= copies.number
                    continue
                step = strides[copies.loop] * copies.lanes * self._inner_extent(copies)
                offsets = {offset + number * step for offset in offsets for number in range(copies.number)}
        return len(offsets) * inner_copies

    def _inner_extent(self, outer: Copies) -> int:
        later = self._context.copies[self._context.copies.index(outer) + 1 :]
        return math.prod(copies.number * copies.lanes for copies in later if copies.loop == outer.loop)

    def _line_crossings(self, stream: Stream, traffic: Traffic, vector: Copies) -> float:
        """An access that straddles two lines takes two turns at the cache."""
        width = vector.lanes * stream.element_bytes
        steps = [stride for name, stride in stream.strides if name != vector.loop]
        grain = math.gcd(width, *steps, *traffic.loaded, *traffic.stored)
        return 1 + (width - grain) / max(self._target.line_bytes, width) * 0.75

    def _latency(self, ops: float) -> float:
        slowest = 0.0
        for chain in self._workload.recurrences:
            iterations = 1.0
            for enclosing in self._context.loops:
                if chain.along.isdisjoint(enclosing.loops):
                    break
                iterations *= enclosing.trips
            # The core starts on the next chain while a short one is still running.
            overlap = min(1.0, iterations * ops / self._target.window)
            slowest = max(slowest, chain.latency * self._times(chain.along) * overlap)
        return slowest

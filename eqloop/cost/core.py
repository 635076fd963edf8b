"""The cycles that a core spends on all the copies of a run, with its data in the first cache."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import NamedTuple

from eqloop.analysis.lanes import LONGEST_SHUFFLED_STRIDE, MOST_HELD_ELEMENTS, column_blocks
from eqloop.cost.caches import misses
from eqloop.cost.context import Context, Copies
from eqloop.cost.target import Target
from eqloop.cost.workload import Stream, Traffic, Workload

_OPAQUE_CYCLES = 10
_CALL_CYCLES = 20
_ADDRESS_REGISTERS = 11
_MOST_LISTED_OFFSETS = 512


class CoreCycles(NamedTuple):
    compute: float
    latency: float
    spills: float
    size: int


def _grain(stream: Stream, traffic: Traffic, vector: Copies) -> int:
    """The alignment that all the stream's vectors have, if the array starts on a line."""
    steps = [stride for name, stride in stream.strides if name != vector.loop]
    return math.gcd(vector.lanes * stream.element_bytes, *steps, *traffic.loaded, *traffic.stored)


class Tally:
    """Counts the ops of one iteration of the nearest loop, after sharing and hoisting."""

    def __init__(self, workload: Workload, context: Context, target: Target, by_llvm: bool = False) -> None:
        self._workload, self._context, self._target = workload, context, target
        self._by_llvm = by_llvm
        self._vector = next((copies for copies in context.copies if copies.kind == "vector"), None)
        self._shares = any(copies.in_step for copies in context.copies[: -1 if by_llvm else None])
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
        self.held *= self._context.crowding
        extra = max(0.0, self.held + self.reused + 2 - target.registers)
        # A hoisted value that finds no register is simply loaded again.
        reloads = max(0.0, min(self.hoisted, self.held + self.reused + self.hoisted + 2 - target.registers))
        self.loads += reloads + max(0.0, self.pointers - _ADDRESS_REGISTERS)
        ops = self.loads + self.stores + self.arithmetic + self.shuffles + 1
        widest = max((stream.element_bytes for stream in self._workload.streams), default=8)
        is_wide = self._vector is not None and 16 * widest * self._vector.lanes > target.vector_bits
        gain = 1 if is_wide else target.narrow_gain
        demands = [
            ops / target.issue_width,
            self.loads / target.load_ports / gain,
            self.stores / target.store_ports / gain,
            (self.arithmetic + self.shuffles) / target.arithmetic_ports / gain,
            self.shuffles / target.shuffle_ports,
            self.divides * target.divide_cycles,
        ]
        compute = max(demands) + target.port_contention * (math.fsum(demands) - max(demands)) + self.serial
        spills = extra * (1 / target.load_ports + 1 / target.store_ports)
        return CoreCycles(compute, max(0.0, self._latency(ops) - compute), spills, self.size)

    def _count_work(self) -> None:
        vector = self._vector
        for work in self._workload.work:
            times = self._times(work.follows) if self._shares or not work.on_memory else self._copies
            self.size += times if self._shares else self._copies
            count = times * (self._share(work.follows) if self._hoists or not work.on_memory else 1)
            is_vector = vector is not None and vector.loop in work.follows
            self.arithmetic += count * work.ops
            if work.kind == "divide":
                self.divides += count
            elif work.kind == "call":
                self.serial += count * _CALL_CYCLES * (vector.lanes if vector and is_vector else 1)
            elif vector is not None and not is_vector and work.on_memory:
                self.shuffles += count  # its broadcast
        self.serial += self._workload.opaque * self._copies * _OPAQUE_CYCLES
        self.size += self._workload.opaque * self._copies

    def _count_stream(self, stream: Stream, traffic: Traffic) -> None:
        strides, copies = dict(stream.strides), self._context.copies
        offsets, repeats = self._offsets(traffic.loaded, strides)
        loaded, stored = len(offsets) * repeats, len(traffic.stored) * self._times(strides)
        if not self._shares and self._workload.stores and not any(x.kind == "llvm" for x in copies):
            loaded, stored = len(traffic.loaded) * self._copies, len(traffic.stored) * self._copies
        share = self._share(strides) if self._hoists and (self._shares or not stored) else 1
        loads, stores, shuffles = self._access_ops(stream, traffic)
        store_shuffles = stores if stores >= 2 else 0
        if self._by_llvm and self._vector and (stride := abs(strides.get(self._vector.loop, 0))) > stream.element_bytes:
            # It loads whole groups of interleaved elements, and stores those that have no gap.
            group = stride // stream.element_bytes
            loads, shuffles = group * len({x // stride for x in offsets}) / max(len(offsets), 1), group - 1
            if len({x % stride for x in self._offsets(traffic.stored, strides)[0]}) == group:
                stores, store_shuffles = 1, group - 1
        if stored * int(stores) > MOST_HELD_ELEMENTS:
            share = 1
        self.loads += loaded * loads * share
        self.stores += stored * stores * share
        self.shuffles += (loaded * shuffles + stored * store_shuffles) * share
        self.size += round(loaded * (int(loads) + shuffles) + stored * int(stores))
        if share < 1:
            self.held += stored
            self.hoisted += 0 if stored else loaded
            return
        if self._vector is not None and self._vector.masked and loaded and stored:
            self.serial += self._target.masked_store_stall
        rows = [x for x in copies if abs(strides.get(x.loop, 0)) > LONGEST_SHUFFLED_STRIDE * stream.element_bytes]
        if stored and (lines := stored * self._scattered_lines(stream, traffic, bool(rows))):
            if loaded:
                self.stores += lines * self._target.scattered_update_turns
            else:
                fetch = math.fsum(
                    misses(2 * stream.array_bytes, level) * level.line_cycles for level in self._target.caches
                )
                self.serial += lines * fetch * self._target.scattered_store_slowdown
        if stream.has_dynamic_rows:
            self.pointers += math.prod(x.number * x.lanes for x in rows)
        if self._vector is None and self._target.vector_bits and any(x.in_step and x.number >= 4 for x in rows):
            # LLVM may turn these loads into slow gathers, though seldom if it has several neighbours from each row.
            columns = max(1.0, loaded / math.prod(x.number for x in rows))
            self.serial += loaded * self._target.gather_cycles / columns**2
        if self._shares:
            self._count_reuse(strides, traffic, loaded)

    def _scattered_lines(self, stream: Stream, traffic: Traffic, has_rows: bool) -> float:
        """Stores wait for their lines one by one if they hop between rows, unless each fills a line."""
        strides, vector, line = dict(stream.strides), self._vector, self._target.line_bytes
        lanes = vector.lanes if vector and vector.loop in strides else 1
        nearest = self._context.loops[0].loops[-1] if self._context.loops else ""
        fills = vector and strides.get(vector.loop) == stream.element_bytes and _grain(stream, traffic, vector) >= line
        hops = has_rows or abs(strides.get(nearest, 0)) > line
        return lanes * stream.element_bytes / line if hops and not fills else 0

    def _access_ops(self, stream: Stream, traffic: Traffic) -> tuple[float, float, float]:
        """Turns at the cache for one load and for one store, and shuffles for one load."""
        vector = self._vector
        stride = dict(stream.strides).get(vector.loop) if vector else None
        if vector is None or stride is None:
            return 1, 1, 0
        lanes, size = vector.lanes, stream.element_bytes
        if stride == size:
            slots = (
                3.0 * lanes
                if vector.masked and not self._target.has_masks
                else self._line_crossings(stream, traffic, vector)
            )
            return slots, slots, 0
        is_close = abs(stride) <= LONGEST_SHUFFLED_STRIDE * size and vector.loop not in stream.across_rows
        if is_close and not vector.masked and not traffic.stored:
            return abs(stride) / size * 1.5, lanes, abs(stride) / size
        # The emitter transposes the copies that it makes, and cannot see those that LLVM will.
        offsets = self._offsets(traffic.loaded, dict(stream.strides), by_llvm=False)[0]
        blocks = [count for _, count in column_blocks({offset // size for offset in offsets}, lanes)]
        shuffles = sum(lanes - count + count * math.log2(count) for count in blocks)
        return lanes * len(blocks) / max(len(offsets), 1), lanes, shuffles / max(len(offsets), 1)

    def _count_reuse(self, strides: dict[str, int], traffic: Traffic, loaded: int) -> None:
        """A load that a later copy needs again stays in a register until then."""
        order = sorted((x for x in self._context.copies if x.number > 1), key=lambda copies: copies.in_step)
        for position, copies in enumerate(order):
            if copies.loop not in strides:
                inner = math.prod(x.number for x in order[position + 1 :] if x.loop in strides)
                self.reused += inner * len(traffic.loaded | traffic.stored)
                break
        self.reused += max(0, min(len(traffic.loaded) * self._times(strides) - loaded, loaded)) / 2

    def _offsets(self, offsets: set[int], strides: dict[str, int], by_llvm: bool = True) -> tuple[set[int], int]:
        """The offsets of all the copies; if they are too many to list, some of them and how often they repeat."""
        repeats = 1
        for copies in reversed(self._context.copies):
            if copies.loop not in strides or not offsets or (copies.kind == "llvm" and not by_llvm):
                continue
            if len(offsets) * copies.number > _MOST_LISTED_OFFSETS:
                repeats *= copies.number
            elif copies.number > 1:
                step = strides[copies.loop] * copies.lanes * self._inner_extent(copies)
                offsets = {offset + number * step for offset in offsets for number in range(copies.number)}
        return offsets, repeats

    def _inner_extent(self, outer: Copies) -> int:
        later = self._context.copies[self._context.copies.index(outer) + 1 :]
        return math.prod(copies.number * copies.lanes for copies in later if copies.loop == outer.loop)

    def _line_crossings(self, stream: Stream, traffic: Traffic, vector: Copies) -> float:
        """An access that straddles two lines takes two turns at the cache."""
        width = vector.lanes * stream.element_bytes
        crossing = (width - _grain(stream, traffic, vector)) / max(self._target.line_bytes, width)
        return 1 + crossing * self._target.line_crossing_turns

    def _latency(self, ops: float) -> float:
        # A sum in memory is loaded again in each iteration if another store might alias it.
        reloaded = not self._hoists and sum(bool(x.stored) for x in self._workload.streams.values()) > 1
        slowest = 0.0
        for chain in self._workload.recurrences:
            iterations = 1.0
            for enclosing in self._context.loops:
                if chain.along.isdisjoint(enclosing.loops):
                    break
                iterations *= enclosing.trips
            # The core starts on the next chain while a short one is still running.
            overlap = min(1.0, iterations * ops / self._target.window)
            latency = chain.latency + self._target.forward_latency * (reloaded and not chain.in_cell)
            slowest = max(slowest, latency * self._times(chain.along) * overlap)
        return slowest

"""The chains of instructions in a loop in which each has to wait for the one before."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from eqloop.cost.counted.program import Instruction, Loop, Stream
from eqloop.cost.operations import Unit, latency_of
from eqloop.cost.target import Target

_MOST_SOURCES = 48  # that are followed into one instruction
_WIDEST_WINDOW = 1024
_FARTHEST_REREAD = 8  # iterations from a store to a load of the same element


class Chain(NamedTuple):
    latency: float  # in each iteration
    iterations: float  # until it ends, and the next may start
    reassociates: bool = False


class _Path(NamedTuple):
    latency: float
    ops: frozenset[str | None]  # with None for any that may not be regrouped

    @property
    def reassociates(self) -> bool:
        return len(self.ops) <= 1 and None not in self.ops


def window_cycles(loop: Loop, target: Target) -> float:
    """For each iteration, if ports are plenty, but an instruction has to wait until it is inside the core's window."""
    latencies = {x: latency for x in loop.instructions if (latency := latency_of(x.unit, x.repeats, target, x.name))}
    numbers = {one: number for number, one in enumerate(latencies)}
    body = tuple(
        (latency, tuple(numbers[x] for x in one.inputs if numbers.get(x, math.inf) < numbers[one]))
        for one, latency in latencies.items()
    )
    return _window_cycles(body, min(target.window, _WIDEST_WINDOW))


@lru_cache(maxsize=1024)
def _window_cycles(body: tuple[tuple[float, tuple[int, ...]], ...], window: int) -> float:
    """Each instruction is its latency, and the positions of its inputs."""
    settling = -(-2 * window // len(body)) if body else 1
    retired, ends = [0.0] * window, []
    for _ in range(2 * settling):
        ready: list[float] = []
        for latency, inputs in body:
            ready.append(max([retired[-window], *[ready[x] for x in inputs]]) + latency)
            retired.append(max(ready[-1], retired[-1]))
        ends.append(retired[-1])
    return (ends[-1] - ends[settling - 1]) / settling


def recurrences(loop: Loop, target: Target) -> list[Chain]:
    """The chains that run from one iteration into the next, in registers or through memory."""
    rereads = list(_rereads(loop))
    paths = _paths(loop, [x.argument for x in loop.carried] + [load for load, _, _ in rereads], target)
    found = []
    for carried in loop.carried:
        if carried.yielded and (path := paths.get(carried.yielded, {}).get(carried.argument)):
            found.append(Chain(path.latency, _carried_iterations(loop, carried.initial), path.reassociates))
    stores = {stream for one, stream in loop.accesses() if one.unit is Unit.STORE}
    for load, store, distance in rereads:
        if load.stream and (path := paths.get(store, {}).get(load)):
            stands_still = loop not in load.stream.strides
            # LLVM hands the value on in a register, unless another store may change it on the way.
            in_register = distance == 1 and (len(stores) == 1 or not stands_still)
            latency = (path.latency + (0 if in_register else target.forward_latency)) / distance
            iterations = _reread_iterations(loop, load.stream)
            found.append(Chain(latency, iterations, path.reassociates and stands_still and in_register))
    return found


def outer_recurrence(loop: Loop, target: Target) -> float:
    """The latency in each run of the loop, if the next run updates the same elements."""
    outer, stores = loop.parent, {(x, one.offset): one for one, x in loop.accesses() if one.unit is Unit.STORE}
    updates = [
        (one, stores[stream, one.offset])
        for one, stream in loop.accesses()
        if one.unit is Unit.LOAD and (stream, one.offset) in stores and outer not in stream.strides
    ]
    paths = _paths(loop, [load for load, _ in updates] if outer and outer.trips > 1 else [], target)
    found = (paths.get(store, {}).get(load) for load, store in updates)
    return max((path.latency + target.forward_latency for path in found if path), default=0.0)


def unforwarded_loads(loop: Loop) -> int:
    """Those that overlap part of a vector just stored, and so cannot take their value from the store."""
    stores: dict[Stream, list[Instruction]] = {}
    for one, stream in loop.accesses():
        if one.unit is Unit.STORE:
            stores.setdefault(stream, []).append(one)
    count, passed = 0, set[Instruction]()
    for one, stream in loop.accesses():
        passed.add(one)
        if one.unit is Unit.LOAD and one.lanes > 1:
            # The loop around a masked remainder has one iteration, so it is the next one out that comes back.
            stride = stream.strides.get((loop.parent or loop) if one.masked and loop.trips < 2 else loop, 0)
            recent = [(x, x.offset - (0 if x in passed else stride)) for x in stores.get(stream, ())]
            count += any(
                start < one.offset + one.width and one.offset < start + x.width
                for x, start in recent
                if x.masked or not start <= one.offset <= start + x.width - one.width
            )
    return min(count, 1)


def _rereads(loop: Loop) -> Iterator[tuple[Instruction, Instruction, int]]:
    """Each load with the store that wrote its element, and how many iterations earlier."""
    stores = {(stream, one.offset): one for one, stream in loop.accesses() if one.unit is Unit.STORE}
    for one, stream in loop.accesses() if stores else ():
        stride = stream.strides.get(loop, 0)
        for distance in range(1, _FARTHEST_REREAD + 1 if stride else 2) if one.unit is Unit.LOAD else ():
            if store := stores.get((stream, one.offset + distance * stride)):
                yield one, store, distance
                break


def _paths(loop: Loop, sources: list[Instruction], target: Target) -> dict[Instruction, dict[Instruction, _Path]]:
    """For each instruction, the longest path to it from each source."""
    paths = {source: {source: _Path(0.0, frozenset())} for source in sources}
    for one in loop.instructions if sources else ():
        latency = latency_of(one.unit, one.repeats, target, one.name)
        ops = {one.name if one.reassociates else None} if latency else set()
        for reached in filter(None, map(paths.get, one.inputs)):
            own = paths.setdefault(one, {})
            for source, path in reached.items():
                is_longer = path.latency + latency > own[source].latency if source in own else len(own) < _MOST_SOURCES
                if is_longer:
                    own[source] = _Path(path.latency + latency, path.ops | ops)
    return paths


def _carried_iterations(loop: Loop, initial: Instruction | None) -> float:
    outer = loop.parent
    carried = next((x for x in outer.carried if x.argument is initial), None) if outer else None
    return loop.trips * (_carried_iterations(outer, carried.initial) if outer and carried else 1)


def _reread_iterations(loop: Loop, stream: Stream) -> float:
    outer = loop.parent
    goes_on = outer is not None and loop not in stream.strides and outer not in stream.strides
    return loop.trips * (_reread_iterations(outer, stream) if outer and goes_on else 1)

"""A sum along a vector's lanes: each lane builds up a part of it, and the parts are combined afterwards."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, reduce

from eqloop.analysis.accumulators import Accumulator, Record, Sum
from eqloop.analysis.lanes import Lanes
from eqloop.emit.addresses import Memory
from eqloop.emit.code import Name
from eqloop.emit.copies import Copier
from eqloop.emit.lanes import Lane, Partial
from eqloop.emit.lanewise import broadcast, extract, only_if, select, shuffle, splat, vector_type, width_of
from eqloop.loops.model import Cell

# Any other combiner may take a value twice, so each lane starts from the value so far.
_IDENTITIES = {"arith.addi": 0, "arith.xori": 0, "arith.muli": 1, "arith.addf": -0.0, "arith.mulf": 1}
_State = list[Name]  # a value for each of a partial's cells


def partial_of(one: Accumulator, lanes: Lanes) -> Partial:
    if isinstance(one, Sum):
        return Partial(one, one.cells, None)
    # Of equal terms, the first or the last wins. A position that is noted anyway can tell which came first.
    forms = [lanes.analysis.bounds.exact(value) for value in one.notes]
    rising = (cell for cell, form in zip(one.cells[1:], forms, strict=True) if (lanes.stride(form) or 0) > 0)
    if not one.last_wins and (position := next(rising, None)):
        return Partial(one, one.cells, position)
    are_alike = not one.notes and "cmpi" in one.comparison
    return Partial(one, one.cells, None) if are_alike else Partial(one, (*one.cells, one.stamp), one.stamp)


class Partials:
    """`entered` tells whether the loop has an iteration, without which its element must not be touched."""

    def __init__(self, copier: Copier, memory: Memory) -> None:
        self._builder, self._memory = copier.builder, memory

    def open(self, partials: Sequence[Partial], lane: Lane, holders: dict[Lane, int], entered: Name | None) -> None:
        """Each holder is a child of the lane, and gets vectors of that width."""
        builder = self._builder
        for one in partials:
            for holder in holders:
                holder.cells |= dict.fromkeys(one.cells)
            # A parallel loop's reduction has no value so far. Each lane's part is just its term.
            for cell in (cell for cell in one.cells if cell.reducer is None):
                start = self._start(one.source, cell, lane, entered)
                for holder, width in holders.items():
                    holder.cells[cell] = (
                        splat(builder, start, vector_type(width, cell.type))
                        if not isinstance(start, Name)
                        else broadcast(builder, start, width)
                    )
        for holder in holders:
            holder.partials = tuple(partials)

    def _start(self, source: Accumulator, cell: Cell, lane: Lane, entered: Name | None) -> Name | float:
        if isinstance(source, Record):
            return -(1 << source.run.loop.header.bits - 1) if cell is source.stamp else lane.held(cell)
        if source.combiner in _IDENTITIES:
            return _IDENTITIES[source.combiner]
        if not source.accesses:
            return lane.held(cell)
        return only_if(
            self._builder, entered, lambda: [self._memory.load(self._memory.address(source.accesses[0], lane))]
        )[0]

    def close(self, lane: Lane, holders: Sequence[Lane], entered: Name | None) -> None:
        for one in holders[0].partials:
            source, merge = one.source, partial(self._merge, one)
            by_width: dict[int | None, list[_State]] = {}
            for holder in holders:
                state = [holder.held(cell) for cell in one.cells]
                by_width.setdefault(width_of(state[0]), []).append(state)
            total = reduce(merge, (self._across(merge, _pairwise(merge, states)) for states in by_width.values()))
            if source.accesses:
                only_if(self._builder, entered, partial(self._add_to_memory, one, lane, total))
                continue
            if isinstance(source, Sum) and (before := lane.owner(source.cells[0]).cells[source.cells[0]]):
                total = merge([before], total)
            for cell, value in zip(source.cells, total, strict=False):
                lane.owner(cell).cells[cell] = value

    def _add_to_memory(self, one: Partial, lane: Lane, total: _State) -> list[Name]:
        load, store = (self._memory.address(access, lane) for access in one.source.accesses)
        self._memory.store(store, self._merge(one, [self._memory.load(load)], total)[0])
        return []

    def _across(self, merge: Callable[[_State, _State], _State], state: _State) -> _State:
        while (width := width_of(state[0]) or 1) > 2 and width % 2 == 0:
            halves = list(range(width // 2)), list(range(width // 2, width))
            state = merge(*([shuffle(self._builder, x, x, half) for x in state] for half in halves))
        return _pairwise(merge, [[extract(self._builder, x, at) for x in state] for at in range(width)])

    def _merge(self, one: Partial, first: _State, second: _State) -> _State:
        builder, source = self._builder, one.source
        if isinstance(source, Sum):
            return [builder.binary(source.combiner.partition(".")[2], first[0], second[0], "sum")]

        def compare(how: str, position: int) -> Name:
            width, left, right = width_of(first[0]), second[position], first[position]
            return builder.pure(
                "test", vector_type(width, "i1") if width else "i1", f"{how}, ", left, ", ", right, f" : {left.type}"
            )

        wins = compare(source.comparison, 0)
        if one.order is not None:
            is_equal = compare("arith.cmpf oeq" if "cmpf" in source.comparison else "arith.cmpi eq", 0)
            is_preferred = compare(f"arith.cmpi {'sgt' if source.last_wins else 'slt'}", one.cells.index(one.order))
            wins = select(builder, is_equal, is_preferred, wins)
        return [select(builder, wins, *pair) for pair in zip(second, first, strict=True)]


def _pairwise(merge: Callable[[_State, _State], _State], states: Sequence[_State]) -> _State:
    half = len(states) // 2
    return merge(_pairwise(merge, states[:half]), _pairwise(merge, states[half:])) if half else states[0]

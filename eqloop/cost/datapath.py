"""The copies of one leaf as a datapath: its ops, and its longest chain if each starts once its inputs are there."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Hashable
from dataclasses import dataclass, field
from itertools import islice, product
from typing import NamedTuple, TypeAlias

from eqloop.analysis.effects import Access
from eqloop.analysis.linear import Compound
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.analysis.values import symbols
from eqloop.cost.operations import latency_of, unit_of
from eqloop.cost.target import Target
from eqloop.egraph.leaves import computed_by, end_of, items_of
from eqloop.egraph.terms import Statements
from eqloop.loops.model import Cell, Declare, Loop, Run, Yield
from eqloop.loops.purity import is_inert, is_speculatable
from eqloop.mlir.declaring import declared_name
from eqloop.mlir.ir import Operation, Value

_MOST_SCHEDULED = 256  # copies; the chain through more is taken to grow in proportion
_ACCESS_CYCLES = 1


class Copies(NamedTuple):
    loop: str
    number: int
    in_step: bool
    are_lanes: bool


class Around(NamedTuple):
    """The copies around a term that no loop lies between, and those that share the loops inside."""

    copies: tuple[Copies, ...] = ()
    is_rebound: bool = False  # some index follows another loop's

    def without(self, copies: Collection[Copies]) -> Around:
        return self._replace(copies=tuple(x for x in self.copies if x not in copies))


class Datapath(NamedTuple):
    ops: Counter[str]
    cycles: float


_Copy: TypeAlias = list[tuple[Copies, Loop, int]]  # which one of each lot of copies
_Element: TypeAlias = tuple[tuple[Value, Hashable], Hashable]  # a memref with its subscripts, and their constants


def datapath(analysis: RegionAnalysis, target: Target, leaf: Statements, around: Around) -> Datapath:
    region = analysis.region
    end = end_of(leaf, region)
    ops = [inner for op in computed_by(end, region) for inner in op.walk() if not inner.name.endswith(".yield")]
    ops, ends = list(dict.fromkeys(ops)), [x for x in items_of(end) if not isinstance(x, Operation)]
    units, timing = _Units(analysis, end.run, around.is_rebound), _Timing(analysis, target)
    for numbers in islice(product(*(range(x.number) for x in around.copies)), _MOST_SCHEDULED):
        copy = [(x, region.loops[x.loop], number) for x, number in zip(around.copies, numbers, strict=True)]
        units.add(ops, copy)
        timing.add(ops, ends, copy)
    total = math.prod(x.number for x in around.copies)
    if total > _MOST_SCHEDULED:
        counts = Counter({name: count * total for name, count in Counter(map(declared_name, ops)).items()})
        return Datapath(counts, timing.latest * total / _MOST_SCHEDULED)
    return Datapath(units.counts, timing.latest)


def _element(analysis: RegionAnalysis, access: Access, copy: _Copy) -> _Element:
    forms = access.subscripts or ()
    others = (x for form in forms for x in symbols(form) if x not in analysis.region.loop_of)
    is_linear = not any(isinstance(atom, Compound) for form in forms for atom in form.terms)
    steps = [analysis.extent(loop).step.number for _, loop, _ in copy]
    if not access.plain or not is_linear or None in steps or any(map(analysis.variation.of, (access.memref, *others))):
        return (access.base, object()), None
    moves = [
        (analysis.bounds.exact(loop.header.index).variables()[0], number * (step or 1))
        for (_, loop, number), step in zip(copy, steps, strict=True)
    ]
    offset = tuple(form.constant + sum(form.terms.get(index, 0) * by for index, by in moves) for form in forms)
    return (access.base, (access.memref, *(form - form.constant for form in forms))), offset


class _Units:
    """Numbers values as the emitter shares them: equal arithmetic, and loads of one element that nothing stores to."""

    def __init__(self, analysis: RegionAnalysis, run: Run, is_rebound: bool) -> None:
        self._analysis, self._run, self._shares = analysis, run, not (is_rebound or analysis.literal)
        self._stored = {access.base for access in analysis.effects.all() if access.writes}
        self._numbers: dict[Hashable, int] = {}
        self.counts = Counter[str]()

    def add(self, ops: list[Operation], copy: _Copy) -> None:
        values: dict[Value, int] = {}
        for op in ops:
            if (key := (op, self._identity(op, values, copy))) not in self._numbers:
                self._numbers[key] = len(self._numbers)
                self.counts[declared_name(op)] += 1
            values |= dict.fromkeys(op.results, self._numbers[key])

    def _identity(self, op: Operation, values: dict[Value, int], copy: _Copy) -> Hashable:
        analysis = self._analysis

        def within(loops: Collection[Loop]) -> tuple[int, ...]:
            return tuple(number for _, loop, number in copy if loop in loops or loop not in self._run.loop.path)

        if not self._shares or not (op in analysis.region.recomputable or op.parent is self._run.loop.op):
            return object()
        if is_speculatable(op):
            return tuple(values[x] if x in values else within(analysis.variation.of(x)) for x in op.operands)
        load = analysis.effects.plain(op)
        if load is None or analysis.effects.unknown or not all(analysis.are_apart(load.base, x) for x in self._stored):
            return object()
        # Vectors that overlap are loaded each by itself.
        lanes = [loop for copies, loop, _ in copy if copies.are_lanes and loop in analysis.variation.of_address(load)]
        return _element(analysis, load, copy), within(lanes)


@dataclass
class _Timing:
    """When each value and each stored element is there."""

    analysis: RegionAnalysis
    target: Target
    latest: float = 0
    barrier: float = 0  # the end of the last op that may do anything
    cells: dict[Hashable, float] = field(default_factory=dict)
    # By memref and subscripts without their constants: the end of the last store, and the value at each offset.
    stored: dict[tuple[Value, Hashable], tuple[float, dict[Hashable, float]]] = field(default_factory=dict)

    def add(self, ops: list[Operation], ends: list[Declare | Yield], copy: _Copy) -> None:
        values: dict[Value, float] = {}

        def held(cell: Cell) -> Hashable:
            return cell, *(number for _, loop, number in copy if cell not in loop.cells)

        def of(value: Value) -> float:
            cell = self.analysis.region.cell_of.get(value)
            return self.cells.get(held(cell), 0) if cell else values.get(value, 0)

        for op in ops:
            end = self._end(op, max(map(of, op.operands), default=0), copy)
            self.latest = max(self.latest, end)
            for outer in (op, *(x for x in op.ancestors() if x in ops)):
                values |= {result: max(end, values.get(result, 0)) for result in outer.results}
        for item in ends:
            for cell, time in [(cell, of(value)) for cell, value in zip(item.cells, item.values, strict=False)]:
                if cell.reducer is not None and isinstance(item, Yield):
                    time = max(time, self.cells.get(held(cell), 0)) + self._latency("arith.addf", cell.type)
                self.cells[held(cell)], self.latest = time, max(self.latest, time)

    def _end(self, op: Operation, start: float, copy: _Copy) -> float:
        name, accesses = declared_name(op), self.analysis.effects.accesses.get(op, [])
        if not accesses and not is_inert(op) and op not in self.analysis.effects.reading_calls:
            self.barrier = self.latest + self._latency(name, "")
            return self.barrier
        if not accesses:
            is_free = not op.operands or op.regions or all(x.type == "index" for x in op.results)
            types = (x.type for x in (*op.results, *op.operands) if x.type and x.type != "i1")
            declared = self.target.declarations.latency(name)
            return start + (declared or 0 if is_free else self._latency(name, next(types, "i1")))
        places, declared = [_element(self.analysis, x, copy) for x in accesses], self.target.declarations.latency(name)
        for access, (group, _) in zip(accesses, places, strict=True):
            others = (x for x in self.stored if x != group and not self.analysis.are_apart(x[0], access.base))
            start = max([start, self.barrier, *(self.stored[x][0] for x in others)])
        end = start + (_ACCESS_CYCLES if declared is None else declared)
        for access, (group, offset) in zip(accesses, places, strict=True):
            last, elements = self.stored.get(group, (0, {}))
            if access.writes:
                self.stored[group] = max(last, end), elements
                elements[offset] = start
            elif offset in elements:
                end = max(start, elements[offset])  # the value is still in its register
        return end

    def _latency(self, name: str, element: str) -> float:
        return latency_of(*unit_of("func.call" if name.startswith("@") else name, element, False), self.target, name)

"""What the cost model needs to know of each leaf, whatever the loops around it become."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from eqloop.analysis import reductions
from eqloop.analysis.aliasing import element_bytes
from eqloop.analysis.conditions import guards_of
from eqloop.analysis.effects import Access
from eqloop.analysis.lanes import takes_whole_vectors
from eqloop.analysis.linear import Compound, Linear
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.analysis.speculation import accumulates
from eqloop.analysis.values import Symbol, symbols
from eqloop.cost.llvm import UNROLLED_INSTRUCTIONS, access_size
from eqloop.cost.operations import NAN_AWARE, Unit, latency_of, unit_of
from eqloop.cost.rough.context import Body, leader
from eqloop.cost.sizes import TYPICAL_SIZE, Sizes
from eqloop.cost.target import Target
from eqloop.egraph.leaves import end_of, items_of
from eqloop.egraph.operands import precomputed
from eqloop.loops.branches import arm_of, branches_around, is_transparent, with_arms
from eqloop.loops.model import STORES, Loop, Yield
from eqloop.loops.purity import is_pure, is_speculatable
from eqloop.mlir.declaring import declared_name
from eqloop.mlir.forms.scalar_ops import CONSTANTS, ELEMENTWISE
from eqloop.mlir.ir import Operation, Value
from eqloop.mlir.types import scalar_bits, shaped

_SCATTERED = 1_000_003  # bytes between the elements that an unanalysable subscript reaches


@dataclass(frozen=True)
class Stream:
    """Accesses to one memref whose addresses differ only by constants."""

    array: Value
    shape: tuple[frozenset[tuple[object, int]], ...]  # the subscripts without their constants
    strides: tuple[tuple[str, int], ...]  # bytes from one iteration to the next, for each loop that moves it
    element_bytes: int
    has_dynamic_rows: bool = field(compare=False)
    lane_loops: frozenset[str] = frozenset()  # it lies in a buffer, where vectors along these loops are dense
    is_buffered: bool = False


@dataclass
class Traffic:
    loaded: set[int] = field(default_factory=set)  # byte offsets
    stored: set[int] = field(default_factory=set)
    masked_by: frozenset[str] = frozenset()  # the loops that the conditions of its stores change with


@dataclass(frozen=True)
class Work:
    follows: frozenset[str]
    name: str
    element: str
    element_bytes: int
    on_memory: bool  # it needs a loaded value


@dataclass(frozen=True)
class Fork:
    """A branch."""

    follows: frozenset[str]
    is_erratic: bool
    is_guard: bool  # of the whole leaf, so that it can be tested outside a loop that it does not follow
    has_accesses: bool
    selects: tuple[Work, ...]  # that take its place in vectors, unless it stays a branch


@dataclass(frozen=True)
class Recurrence:
    """A chain of ops whose result is its own next input."""

    along: frozenset[str]  # the loops that carry it
    follows: frozenset[str]  # each value of these loops has a chain of its own
    latency: float
    in_cell: bool
    reassociates: bool  # LLVM does, and so can vectorize it
    is_accumulator: bool


class Workload:
    def __init__(self, analysis: RegionAnalysis, body: Body, sizes: Sizes, target: Target) -> None:
        end = end_of(body.leaf, analysis.region)
        self._analysis, self._target, self.run, self._bindings = analysis, target, end.run, body.bindings
        self._sizes, self._items, self._buffered = sizes, items_of(end), body.buffered
        items = [item for item in self._items if isinstance(item, Operation)]
        # A branch comes after its arms, since its results depend on them.
        self._operations = sorted((op for item in items for op in with_arms(item)), key=lambda op: op.end)
        self.streams: dict[Stream, Traffic] = {}
        self.work: list[Work] = []
        self.forks: list[Fork] = []
        self.opaque = 0  # ops whose cost the model cannot see, and so cannot change
        effects = analysis.effects
        self._accesses = [x for op in items for inner in op.walk() for x in effects.accesses.get(inner, ())]
        for access in self._accesses:
            self._add_access(access)
        self._add_work()
        self.recurrences = self._memory_recurrences() + self._cell_recurrences()
        self.long_inner_loops = [loop.name for loop in self.run.loop.inner if not self._llvm_unrolls(loop)]
        self.stores = any(traffic.stored for traffic in self.streams.values())

    def looks_dependent(self, loop: str) -> bool:
        """Whether LLVM's range checks are likely to fail, since a stored array is also reached by other subscripts.

        They may pass if those move with the loop.
        """
        stored = [stream for stream, traffic in self.streams.items() if traffic.stored]
        others = [x for x in self.streams if any(x is not stream and x.array is stream.array for stream in stored)]
        return any(loop not in dict(other.strides) for other in others)

    def stays_scalar(self, loop: str) -> bool:
        """Whether a branch or a call keeps LLVM from vectorizing that loop."""
        has_calls = any(unit_of(work.name, work.element, False)[0] in (Unit.CALL, Unit.OPAQUE) for work in self.work)
        return bool(self.opaque) or has_calls or any(x.has_accesses and loop in x.follows for x in self.forks)

    def _llvm_unrolls(self, loop: Loop) -> bool:
        count, ops = (
            self._analysis.extent(loop).count,
            [x for run in loop.runs for op in run.operations for x in with_arms(op)],
        )
        return not loop.inner and count is not None and count * self._size(ops, count) <= UNROLLED_INSTRUCTIONS

    def unrolled_size(self, trips: int) -> float:
        """Of one copy, as LLVM counts it when it weighs unrolling a loop of that many iterations."""
        return self._size(self._operations, trips)

    def _size(self, ops: list[Operation], trips: int) -> float:
        return math.fsum(
            access_size(trips) if self._analysis.effects.plain(op) else 1 if is_transparent(op) else op.size
            for op in ops
        )

    def _follows(self, value: Value) -> frozenset[str]:
        return self._leaders(self._analysis.lane_variation.of(value))

    def _leaders(self, loops: Iterable[Loop]) -> frozenset[str]:
        return frozenset(leader(loop.name, self._bindings) for loop in loops)

    def _bound(self, subscript: Linear) -> Linear:
        """In terms of the loops that move it."""
        for binding in reversed(self._bindings):
            own, followed = (
                self._analysis.bounds.exact(self._analysis.region.loops[x].header.index) for x in binding[:2]
            )
            subscript = subscript.substitute({own.atom: followed * binding.rate + binding.offset}.get)
        return subscript

    def _add_access(self, access: Access) -> None:
        type_ = shaped(access.memref.type)
        if type_ is None or access.subscripts is None:
            return
        size, subscripts = element_bytes(type_) or 8, list(map(self._bound, access.subscripts))
        rows = self._sizes.strides(type_, access.memref)
        apart = (
            rows[0] * (type_.shape[0] or 1) if rows and access.memref.definer in self._analysis.scratch else _SCATTERED
        )
        strides: dict[str, int] = dict.fromkeys(self._follows(access.memref), apart)
        for subscript, row in zip(subscripts, rows, strict=False):
            for name, slope in self._slopes(subscript).items():
                strides[name] = strides.get(name, 0) + (_SCATTERED if slope is None else slope * row)
        shape = tuple(frozenset(subscript.terms.items()) for subscript in subscripts)
        moving = tuple(sorted((name, stride) for name, stride in strides.items() if stride))
        stream = Stream(access.base, shape, moving, size, None in type_.strides)
        lost = {axis for array, axes in self._buffered.rows if array is access.memref for axis in axes}
        if access in self._buffered.loads:
            lost = set(range(len(subscripts)))
        elif len(lost) == len(subscripts) and lost and not self._is_updated_in_place(access):
            return  # it stays in a register
        if lost:
            along = frozenset(name for axis in lost for name in self._slopes(subscripts[axis]))
            stream = Stream(access.base, shape, moving, size, False, along, is_buffered=True)
        traffic = self.streams.setdefault(stream, Traffic())
        offset = sum(subscript.constant * row for subscript, row in zip(subscripts, rows, strict=False))
        if access.writes:
            tests = [x.operands[0] for x in branches_around(access.op) if self._is_masked(x)]
            # The stores of two arms become one.
            masks = () if offset in traffic.stored else map(self._follows, tests)
            traffic.masked_by = frozenset().union(*masks)
            traffic.stored.add(offset)
        elif offset not in traffic.stored:
            traffic.loaded.add(offset)

    def _is_updated_in_place(self, access: Access) -> bool:
        return len({x.writes for x in self._accesses if x.memref is access.memref}) == 2

    def _slopes(self, subscript: Linear) -> dict[str, int | None]:
        slopes: dict[str, int | None] = {}
        for atom, k in subscript.terms.items():
            if isinstance(atom, Symbol) and (loop := self._analysis.region.loop_of.get(atom.value)):
                slopes[loop.name] = k * (self._analysis.extent(loop).step.number or 1)
                continue
            is_product = isinstance(atom, Compound) and atom.kind == "mul"
            for name in sorted(name for value in symbols(Linear(0, {atom: 1})) for name in self._follows(value)):
                slopes[name] = k * TYPICAL_SIZE if is_product else None
        return slopes

    def _add_work(self) -> None:
        written = {access.base for access in self._accesses if access.writes}
        everywhere = self._leaders(self.run.loop.path)
        changing: set[Value] = set()  # from memory that the run itself changes
        loaded: set[Value] = set()
        fused = set(filter(None, map(_fused_product, self._operations)))
        fused.update(op for load in self._buffered.loads for op in precomputed(self._analysis, load)[1:])
        for op in self._operations:
            access = self._analysis.effects.plain(op)
            if (access is not None and access.base in written) or not changing.isdisjoint(_inputs(op)):
                changing.update(op.results)
            if access is not None or not loaded.isdisjoint(_inputs(op)):
                loaded.update(op.results)
            if (
                access is not None
                or op.name in CONSTANTS
                or op in fused
                or op in self._analysis.scratch
                or self._is_addressing(op)
            ):
                continue
            if is_transparent(op):
                self._add_fork(op, everywhere)
            elif op.declared is not None and takes_whole_vectors(op):
                self.work.append(_work(self._follows(op.results[0]), op.name, _element(op), True))
            elif (op in self._analysis.effects.reading_calls or (op.declared and is_pure(op))) and op.results:
                self.work.append(Work(self._follows(op.results[0]), "func.call", _element(op), 8, True))
            elif not is_pure(op) or (op.name not in ELEMENTWISE and not is_speculatable(op)):
                self.opaque += sum(1 for _ in op.walk())
            elif any((result.type or "").startswith(("memref", "tensor")) for result in op.results):
                self.opaque += 1
            else:
                element = _element(op)
                follows = everywhere if op.results[0] in changing else self._follows(op.results[0])
                name = "math.fma" if _fused_product(op) else op.name
                self.work.append(_work(follows, name, element, op.results[0] in loaded))

    def _add_fork(self, op: Operation, everywhere: frozenset[str]) -> None:
        test, inside = op.operands[0], list(with_arms(op))
        chosen = [*op.results, *(x.operands[0] for x in inside if x.name in STORES)]
        selects = tuple(_work(everywhere, "arith.select", value.type or "", True) for value in chosen)
        has_accesses = any(map(self._analysis.effects.plain, inside))
        is_guard = test in guards_of(self._analysis.region, self._items)
        is_erratic = self._analysis.is_erratic(test)
        selects = selects if self._is_masked(op) else ()
        self.forks.append(Fork(self._follows(test), is_erratic, is_guard, has_accesses, selects))

    def _is_masked(self, branch: Operation) -> bool:
        return self._analysis.is_erratic(branch.operands[0]) or accumulates(self._analysis, branch)

    def _is_addressing(self, op: Operation) -> bool:
        """Linear in the indices, so that it ends up as an offset or a pointer increment."""
        if len(op.results) != 1 or not is_speculatable(op):
            return False
        if op.results[0] in self._analysis.widening.replaced:
            return True
        if op.results[0].type == "i1" and self._analysis.conditions.formula(op.results[0]):
            return all(
                is_transparent(use.op) or use.op.results[0].type == "i1" for use in op.results[0].uses if use.op.results
            )
        form = self._analysis.bounds.subscript(op.results[0])
        indices = self._analysis.region.loop_of
        steady = all(value in indices or not self._follows(value) for value in symbols(form))
        return (
            steady
            and op.results[0] not in symbols(form)
            and not any(getattr(x, "kind", "mul") != "mul" for x in form.atoms())
        )

    def _chain(self, start: Value, end: Value) -> list[Operation] | None:
        """The slowest path of ops from one value to the other."""
        slowest: dict[Value, tuple[float, list[Operation]]] = {start: (0, [])}
        stored: dict[object, Value] = {}
        for op in self._operations:
            inputs = _inputs(op)
            if (access := self._analysis.effects.plain(op)) and access.writes:
                stored[access.memref, access.subscripts] = op.operands[0]
            elif access and (access.memref, access.subscripts) in stored:
                inputs = [stored[access.memref, access.subscripts]]
            if reached := [slowest[value] for value in inputs if value in slowest]:
                latency, path = max(reached, key=lambda entry: entry[0])
                slowest |= dict.fromkeys(op.results, (latency + self._latency(op), [*path[-63:], op]))
        return slowest[end][1] if end in slowest else None

    def _latency(self, op: Operation) -> float:
        return latency_of(*unit_of(op.name, _element(op), False), self._target, declared_name(op))

    def _memory_recurrences(self) -> list[Recurrence]:
        found = []
        plain = [access for access in self._accesses if access.plain]
        for store in [access for access in plain if access.writes][:16]:
            follows = frozenset().union(*(self._follows(value) for value in store.op.operands[1:]))
            for load in [x for x in plain if not x.writes and x.memref is store.memref][:16]:
                along = self._leaders(loop for loop in self.run.loop.path if self._rereads(load, store, loop))
                along -= self._follows(store.memref)
                if along and (chain := self._chain(load.op.results[0], store.op.operands[0])) is not None:
                    # LLVM makes a reduction of a sum in memory if no other store can come between.
                    is_alone = load.subscripts == store.subscripts and sum(x.writes for x in self._accesses) == 1
                    loose = is_alone and _llvm_regroups(chain)
                    is_sum = any(store in one.accesses for one in self._analysis.accumulators)
                    found.append(
                        Recurrence(along, follows - along, math.fsum(map(self._latency, chain)), False, loose, is_sum)
                    )
        return found

    def _rereads(self, load: Access, store: Access, loop: Loop) -> bool:
        """Whether the loop's next iteration loads what this one stores."""
        index = self._analysis.bounds.exact(loop.header.index)
        advanced = {index.variables()[0]: index + (self._analysis.extent(loop).step.number or 1)}
        return tuple(x.substitute(lambda atom: advanced.get(atom)) for x in load.subscripts or ()) == store.subscripts  # type: ignore[arg-type]

    def _cell_recurrences(self) -> list[Recurrence]:
        found, region = [], self._analysis.region
        for statement in (x for x in self._items if isinstance(x, Yield)):
            for cell, value in list(zip(statement.cells, statement.values, strict=True))[:64]:
                along = self._leaders(loop for loop in self.run.loop.path if cell in loop.cells)
                follows = self._leaders(self.run.loop.path) - along
                starts = [x for x in self.run.loop.op.body.arguments if region.cell_of.get(x) is cell]
                chain = (self._chain(starts[0], value) if starts else None) or []
                latency, loose = math.fsum(map(self._latency, chain)), _llvm_regroups(chain)
                if cell.reducer is not None:
                    combiner = reductions.combiner_of(cell)
                    latency = latency_of(
                        *unit_of(name := combiner or "arith.addf", cell.type, False), self._target, name
                    )
                    loose = reductions.is_exact(cell) and combiner not in NAN_AWARE
                found.append(
                    Recurrence(
                        along, follows, latency, True, loose, any(cell in x.cells for x in self._analysis.accumulators)
                    )
                )
        return found


def _work(follows: frozenset[str], name: str, element: str, on_memory: bool) -> Work:
    return Work(follows, name, element, (scalar_bits(element) or 64) // 8 or 1, on_memory)


def _inputs(op: Operation) -> list[Value]:
    return [*op.operands, *arm_of(op, 0)[1], *arm_of(op, 1)[1]] if op.regions and is_transparent(op) else op.operands


def _fused_product(op: Operation) -> Operation | None:
    """The product that becomes one instruction with this sum."""

    def contracts(one: Operation | None, *names: str) -> bool:
        return (
            one is not None and one.known and one.name in names and bool(one.properties["flags"] & {"contract", "fast"})
        )

    operands = op.operands if contracts(op, "arith.addf", "arith.subf") else []
    return next((x.definer for x in operands if contracts(x.definer, "arith.mulf") and len(x.uses) == 1), None)


def _llvm_regroups(chain: list[Operation]) -> bool:
    """The NaN-aware ops may reach it as compares and selects, which it does not see as a reduction."""
    is_one_op = len({op.name for op in chain}) <= 1
    return is_one_op and all(reductions.reassociates(op) and op.name not in NAN_AWARE for op in chain)


def _element(op: Operation) -> str:
    """The type that it works on."""
    return next((x.type for x in (*op.results, *op.operands) if x.type and x.type != "i1"), "i1")

"""What each run of statements reads and writes."""

from __future__ import annotations

from dataclasses import dataclass, field

from eqloop.analysis.calls import touched_by
from eqloop.analysis.extremes import divides_by_variable
from eqloop.analysis.linear import Linear
from eqloop.analysis.values import ValueBounds, evaluate_affine
from eqloop.analysis.widening import Widening
from eqloop.loops.branches import branches_around
from eqloop.loops.model import LOADS, STORES, Region, Run
from eqloop.loops.purity import is_inert, underlying
from eqloop.mlir.ir import Operation, Value
from eqloop.mlir.types import shaped


@dataclass(frozen=True, eq=False)
class Access:
    op: Operation
    run: Run
    position: int  # among the run's items
    writes: bool
    memref: Value
    base: Value  # the memref, without the views that the nest takes of it
    subscripts: tuple[Linear, ...] | None  # None for the whole memref
    plain: bool  # one element, with no attribute, and in no region but a branch's: it can be written out anew
    wraps: bool = False  # the subscripts are right only modulo 2^64
    conditional: bool = False  # it lies inside a branch, or in another op's region


@dataclass
class Effects:
    accesses: dict[Operation, list[Access]] = field(default_factory=dict)
    by_run: dict[Run, list[Access]] = field(default_factory=dict)
    unknown: dict[Run, Operation] = field(default_factory=dict)  # the first op of a run that may do anything
    reading_calls: set[Operation] = field(default_factory=set)  # and declared ops; they write nothing

    def all(self) -> list[Access]:
        return [access for accesses in self.accesses.values() for access in accesses]

    def plain(self, op: Operation) -> Access | None:
        return next((access for access in self.accesses.get(op, ()) if access.plain), None)


def find_effects(region: Region, bounds: ValueBounds, widening: Widening | None) -> Effects:
    effects = Effects()
    for run in region.runs:
        for position, item in enumerate(run.items):
            for op in item.walk() if isinstance(item, Operation) else ():
                accesses = [] if is_inert(op) else _accesses(op, run, position, region, bounds, widening)
                if accesses is None:
                    effects.unknown.setdefault(run, op)
                elif accesses:
                    effects.accesses[op] = accesses
                    effects.by_run.setdefault(run, []).extend(accesses)
                is_call = op.name == "func.call" or (op.declared is not None and not is_inert(op))
                if is_call and accesses is not None and not any(x.writes for x in accesses):
                    effects.reading_calls.add(op)
    # The ops of a reduction's region run too, although they belong to no run.
    for loop in region.loops.values():
        for op in loop.op.body.operations[-1].walk() if loop.reduces else ():
            if not is_inert(op):
                effects.unknown.setdefault(loop.runs[-1], op)
    return effects


def subscripts_of(op: Operation, bounds: ValueBounds) -> tuple[Linear, ...]:
    """Of a load or a store."""
    indices = op.operands[2 if op.name in STORES else 1 :]
    if "map" not in op.properties:
        return tuple(map(bounds.subscript, indices))
    inputs = list(map(bounds.exact, indices))
    return tuple(evaluate_affine(result, inputs) for result in op.properties["map"].results)


def _accesses(
    op: Operation, run: Run, position: int, region: Region, bounds: ValueBounds, widening: Widening | None
) -> list[Access] | None:
    """None for an op that may do anything."""

    def whole(memref: Value, writes: bool) -> Access:
        return Access(op, run, position, writes, memref, underlying(memref, region.ops), None, plain=False)

    if not op.known or op.name not in LOADS + STORES:
        touches = touched_by(op, region.module)
        return None if touches is None else [whole(*touch) for touch in touches]
    writes = op.name in STORES
    memref, *indices = op.operands[writes:]
    subscripts, type_ = subscripts_of(op, bounds), shaped(memref.type)
    if type_ is None or len(type_.shape) != len(subscripts):
        return [whole(memref, writes)]
    conditional = op is not run.items[position]
    is_seen = [op, *branches_around(op)][-1] is run.items[position]
    plain = is_seen and not op.attributes and not (conditional and any(map(divides_by_variable, subscripts)))
    wraps = "map" not in op.properties and subscripts != tuple(map(bounds.exact, indices))
    if widening is not None and plain and "map" not in op.properties:
        subscripts = tuple(map(widening.widened, subscripts))
    return [
        Access(op, run, position, writes, memref, underlying(memref, region.ops), subscripts, plain, wraps, conditional)
    ]

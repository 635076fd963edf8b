"""What each run of statements reads and writes."""

from __future__ import annotations

from dataclasses import dataclass, field

from eqloop.analysis.linear import Linear
from eqloop.analysis.values import ValueBounds, evaluate_affine
from eqloop.loops.headers import is_loop
from eqloop.loops.model import LOADS, STORES, Region, Run
from eqloop.loops.purity import ALLOCATIONS, is_pure, underlying
from eqloop.mlir.ir import Operation, Value
from eqloop.mlir.types import shaped

_STRUCTURE = ("scf.if", "affine.if", "scf.yield", "affine.yield", "scf.reduce", "scf.reduce.return", *ALLOCATIONS)


@dataclass(frozen=True, eq=False)
class Access:
    op: Operation
    run: Run
    position: int  # among the run's items
    writes: bool
    memref: Value
    base: Value  # the memref, without the views that the nest takes of it
    subscripts: tuple[Linear, ...] | None  # None for the whole memref
    plain: bool  # one element, unconditionally, with no attribute: it can be written out anew
    wraps: bool = False  # the subscripts are right only modulo 2^64
    conditional: bool = False  # it lies inside a branch, or in another op's region


@dataclass
class Effects:
    accesses: dict[Operation, list[Access]] = field(default_factory=dict)
    by_run: dict[Run, list[Access]] = field(default_factory=dict)
    unknown: dict[Run, Operation] = field(default_factory=dict)  # the first op of a run that may do anything

    def all(self) -> list[Access]:
        return [access for accesses in self.accesses.values() for access in accesses]

    def plain(self, op: Operation) -> Access | None:
        return next((access for access in self.accesses.get(op, ()) if access.plain), None)


def find_effects(region: Region, bounds: ValueBounds) -> Effects:
    effects = Effects()
    for run in region.runs:
        for position, item in enumerate(run.items):
            for op in item.walk() if isinstance(item, Operation) else ():
                if accesses := _accesses(op, run, position, region, bounds):
                    effects.accesses[op] = accesses
                    effects.by_run.setdefault(run, []).extend(accesses)
                elif not (is_pure(op) or is_loop(op) or (op.known and op.name in _STRUCTURE)):
                    effects.unknown.setdefault(run, op)
    # The ops of a reduction's region run too, although they belong to no run.
    for loop in region.loops.values():
        for op in loop.op.body.operations[-1].walk() if loop.reduces else ():
            if not (is_pure(op) or (op.known and op.name in _STRUCTURE)):
                effects.unknown.setdefault(loop.runs[-1], op)
    return effects


def _accesses(op: Operation, run: Run, position: int, region: Region, bounds: ValueBounds) -> list[Access]:
    def whole(memref: Value, writes: bool) -> Access:
        return Access(op, run, position, writes, memref, underlying(memref, region.ops), None, plain=False)

    if not op.known:
        return []
    if op.name == "memref.copy":
        return [whole(op.operands[0], False), whole(op.operands[1], True)]
    if op.name == "memref.dealloc":
        return [whole(op.operands[0], True)]
    if op.name not in LOADS + STORES:
        return []
    writes = op.name in STORES
    memref, *indices = op.operands[writes:]
    if "map" in op.properties:
        inputs = [bounds.exact(index) for index in indices]
        subscripts = tuple(evaluate_affine(result, inputs) for result in op.properties["map"].results)
    else:
        subscripts = tuple(bounds.subscript(index) for index in indices)
    type_ = shaped(memref.type)
    if type_ is None or len(type_.shape) != len(subscripts):
        return [whole(memref, writes)]
    conditional = op is not run.items[position]
    plain = not conditional and not op.attributes
    wraps = "map" not in op.properties and subscripts != tuple(map(bounds.exact, indices))
    return [
        Access(op, run, position, writes, memref, underlying(memref, region.ops), subscripts, plain, wraps, conditional)
    ]

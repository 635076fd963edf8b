"""What a call does to memory, as the body of its function tells."""

from __future__ import annotations

from difflib import get_close_matches
from typing import NamedTuple
from weakref import WeakKeyDictionary

from eqloop.loops.calls import callee_of
from eqloop.loops.model import LOADS, STORES, LoopOps
from eqloop.loops.purity import ALLOCATIONS, is_inert, underlying
from eqloop.mlir.declarations import op_table
from eqloop.mlir.declaring import can_be_declared, declared_name
from eqloop.mlir.ir import Module, Operation, Value

_CONTROL = (
    "func.return",
    "scf.while",
    "scf.condition",
    "scf.index_switch",
    "scf.execute_region",
    "cf.br",
    "cf.cond_br",
)
_DEEPEST_CALLS = 50
_SIMILAR = 0.85


class Touch(NamedTuple):
    memref: Value
    writes: bool


_Summaries = dict[Operation, list[tuple[int, bool]] | None]
_summaries: WeakKeyDictionary[Module, _Summaries] = WeakKeyDictionary()


def touched_by(op: Operation, module: Module, depth: int = 0) -> list[Touch] | None:
    """The memrefs that a copy, a release, a call or a declared op reads or writes anywhere. None for any other op."""
    if op.known and op.name in ("memref.copy", "memref.dealloc"):
        return [Touch(memref, at == len(op.operands) - 1) for at, memref in enumerate(op.operands)]
    if (callee := callee_of(op, module)) is None and op.declared is not None:
        return [Touch(op.operands[position], writes) for position, writes in op.declared.touches]
    if callee is None or depth == _DEEPEST_CALLS:
        return None
    known = _summaries.setdefault(module, {})
    if callee not in known:
        known[callee] = None  # a function that calls itself may do anything
        known[callee] = _summary(callee, module, depth)
    summary = known[callee]
    return None if summary is None else [Touch(op.operands[position], writes) for position, writes in summary]


def how_to_declare(op: Operation, module: Module) -> str:
    """The end of a refusal, if a declaration would lift it."""
    if not can_be_declared(op) or callee_of(op, module) is not None:
        return ""
    name = declared_name(op)
    advice = (
        f"to lift this, --declare it under {op_table(name)} with `pure = true`, or with what it `reads` and `writes`"
    )
    similar = get_close_matches(name, [other for other in module.declarations.ops if other != name], 1, _SIMILAR)
    return f" ({advice}{''.join(f'; is {op_table(other)} meant for it?' for other in similar)})"


def _summary(function: Operation, module: Module, depth: int) -> list[tuple[int, bool]] | None:
    """The positions of the arguments that it touches."""
    arguments, found = function.body.arguments, dict[tuple[int, bool], None]()
    if any("memref" in type_ for type_ in function.properties["outputs"]):
        return None
    for op in list(function.walk())[1:]:
        if is_inert(op) or (op.known and op.name in _CONTROL):
            continue
        is_access = op.known and op.name in LOADS + STORES
        touches = (
            [Touch(op.operands[op.name in STORES], op.name in STORES)]
            if is_access
            else touched_by(op, module, depth + 1)
        )
        if touches is None:
            return None
        for memref, writes in touches:
            origin = underlying(memref, LoopOps([function]))
            if origin in arguments:
                found[arguments.index(origin), writes] = None
            elif origin.definer is None or origin.definer.name not in ALLOCATIONS:
                return None
    return list(found)

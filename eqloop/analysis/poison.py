"""Which values may be poison, and so must not be branched on where the original does not."""

from __future__ import annotations

from eqloop.analysis.linear import Linear
from eqloop.analysis.values import ValueBounds
from eqloop.loops.branches import choice_of
from eqloop.loops.headers import is_loop
from eqloop.loops.purity import is_pure
from eqloop.mlir.forms.compound_ops import UNDEFINED
from eqloop.mlir.ir import Operation, Value
from eqloop.mlir.types import integer_bits
from eqloop.mlir.validate import constant, rank

_SHIFTS = ("shli", "shrsi", "shrui", "shl", "shrs", "shru")


def may_be_poison(bounds: ValueBounds, values: list[Value]) -> bool:
    """A function's arguments, and what unknown ops give, are taken to be sound."""
    pending, seen = list(values), set(values)
    while pending:
        value = pending.pop()
        op = value.owner
        if op is None or not op.known or op.name in ("func.func", "memref.dim", "tensor.dim"):
            continue
        if value.block is not None and is_loop(op) and value in op.body.arguments[: rank(op)]:
            continue
        # A branch that gives a value has already been decided.
        choice = choice_of(value) if op.regions else None
        if choice is None and (not is_pure(op) or _makes_poison(bounds, op)):
            return True
        operands = [choice.then, choice.otherwise] if choice else op.operands
        pending += [operand for operand in operands if operand not in seen]
        seen.update(operands)
    return False


def _makes_poison(bounds: ValueBounds, op: Operation) -> bool:
    flags, name = op.properties.get("flags", frozenset()), op.name.partition(".")[2]
    bits = integer_bits(op.results[0].type) or 64
    if name in _SHIFTS:
        return bool(flags) or constant(op.operands[1]) not in range(bits)
    if flags == {"nsw"} and name in ("addi", "subi", "muli"):
        left, right = map(bounds.exact, op.operands)
        form: Linear = left * right if name == "muli" else left + right if name == "addi" else left - right
        return not form.fits(bits)
    return bool(flags) or name.startswith("fpto") or op.name.startswith("tensor.") or op.name in UNDEFINED

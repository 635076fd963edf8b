"""Which values may be poison, and so must not be branched on where the original does not."""

from __future__ import annotations

from eqloop.analysis.linear import Linear
from eqloop.analysis.values import ValueBounds
from eqloop.loops.branches import choice_of
from eqloop.loops.headers import is_loop
from eqloop.loops.model import LOADS, STORES, Loop, Region
from eqloop.loops.purity import divides_safely, is_inert, is_pure
from eqloop.mlir.forms.compound_ops import UNDEFINED
from eqloop.mlir.forms.scalar_ops import ELEMENTWISE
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


def is_invariant(region: Region, value: Value) -> bool:
    """Whether it can be computed ahead of the region."""
    needed = [value]
    for one in needed:
        if region.ops.defines(one):
            if one.definer is None or one.definer not in region.recomputable:
                return False
            needed += [operand for operand in dict.fromkeys(one.definer.operands) if operand not in needed]
    return True


def relied_on(region: Region) -> dict[Value, tuple[Loop, ...]]:
    """The values that the original cannot do with poison in, once each of these loops has an iteration."""
    found: dict[Value, tuple[Loop, ...]] = {}

    def note(value: Value, entered: tuple[Loop, ...]) -> None:
        pending = [value]
        while pending:
            if (value := pending.pop()) not in found:
                found[value], op = entered, value.definer
                spreads = (
                    op is not None and (op.name in ELEMENTWISE or op.name == "affine.apply") and not choice_of(value)
                )
                pending += op.operands if op and spreads else []

    def visit(loop: Loop) -> None:
        bounds = (*loop.header.lower, *loop.header.upper)
        for value in (value for bound in bounds for value in bound.used):
            note(value, loop.path[:-1])
        if all(divides_safely(x.expression) and all(is_invariant(region, value) for value in x.used) for x in bounds):
            for part in loop.body:
                if isinstance(part, Loop):
                    visit(part)
                    continue
                for op in (op for op in part.operations if op.name in ("memref.load", "memref.store")):
                    for value in op.operands[2 if op.name in STORES else 1 :]:
                        note(value, loop.path)

    # Any other op may end the program before the value is used.
    if all(is_inert(op) or (op.known and op.name in LOADS + STORES) for op in region.ops.walk()):
        for nest in region.nests:
            visit(nest)
    return found

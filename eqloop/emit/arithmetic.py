"""Computes integer expressions with arith ops. Sums and products wrap, so they are right in any width."""

from __future__ import annotations

from eqloop.analysis.linear import Atom, Compound, Linear
from eqloop.emit.builder import Builder
from eqloop.emit.code import Name

_INDEX_OPS = {"min": "minsi", "max": "maxsi", "udiv": "divui", "urem": "remui"}


def names_of(expression: Linear) -> list[Name]:
    return [variable for variable in expression.variables() if isinstance(variable, Name)]


def compute(builder: Builder, expression: Linear, type_: str = "index", hint: str = "t") -> Name:
    total: Name | None = None

    def outermost_first(term: tuple[Atom, int]) -> tuple[bool, int]:
        return term[1] < 0, max((name.level for name in names_of(Linear(0, {term[0]: 1}))), default=0)

    for atom, k in sorted(expression.terms.items(), key=outermost_first):
        subtracts = k < 0 and total is not None
        term = _atom(builder, atom, type_)
        if (scale := -k if subtracts else k) != 1:
            term = builder.binary("muli", term, builder.constant(scale, type_), hint)
        total = term if total is None else builder.binary("subi" if subtracts else "addi", total, term, hint)
    if total is None:
        return builder.constant(expression.constant, type_)
    if expression.constant:
        return builder.binary("addi", total, builder.constant(expression.constant, type_), hint)
    return total


def _atom(builder: Builder, atom: Atom, type_: str) -> Name:
    if not isinstance(atom, Compound):
        assert isinstance(atom, Name)
        return builder.cast(atom, type_)
    if atom.kind == "mul":
        left, right = (compute(builder, operand, type_) for operand in atom.operands)
        return builder.binary("muli", left, right)
    result, *others = (compute(builder, operand) for operand in atom.operands)
    # A divisor may be zero outside the loop whose index it divides.
    may_fault = atom.kind not in ("min", "max") and (atom.operands[1].number or 0) <= 0
    here = may_fault and not any(name.depth for name in names_of(atom.operands[0]))
    for other in others:
        if atom.kind in _INDEX_OPS:
            result = builder.binary(_INDEX_OPS[atom.kind], result, other, here=here)
        elif may_fault and not any(name.is_dimension for name in names_of(Linear(0, {atom: 1}))):
            # Only an affine map divides so. An arith op that can fault would not give an affine symbol, and this does.
            map_ = f"affine_map<()[s0, s1] -> (s0 {'floordiv' if atom.kind == 'div' else 'mod'} s1)>"
            result = builder.pure("t", "index", f"affine.apply {map_}()[", result, ", ", other, "]", here=True)
        else:
            result = _rounding_down(builder, atom.kind, result, other, may_fault)
    return builder.cast(result, type_)


def _rounding_down(builder: Builder, kind: str, dividend: Name, divisor: Name, here: bool) -> Name:
    """By a positive divisor, from the division that truncates."""
    remainder = builder.binary("remsi", dividend, divisor, here=here)
    borrow = builder.binary("shrsi", remainder, builder.constant(63))
    if kind == "div":
        return builder.binary("addi", builder.binary("divsi", dividend, divisor, here=here), borrow)
    return builder.binary("addi", remainder, builder.binary("andi", borrow, divisor))


def count_trips(builder: Builder, lower: Name, upper: Name, step: Linear, unsigned: bool, here: bool) -> Name:
    """Exact for any bounds: their distance always fits the loop's own type as an unsigned number.

    `here` is for a step that may be poison, by which nothing may be divided any earlier than the loop is reached.
    """
    type_ = lower.type
    distance = builder.binary("subi", builder.binary("maxui" if unsigned else "maxsi", upper, lower), lower, "span")
    if step.number != 1:
        one, divisor = builder.constant(1, type_), compute(builder, step, type_)
        if step.number is None:
            # An empty loop, or one that is never reached, may have a step of zero.
            divisor = builder.binary("maxui", divisor, one, "step")
        partial = builder.binary("minui", builder.binary("remui", distance, divisor, here=here), one)
        distance = builder.binary("addi", builder.binary("divui", distance, divisor, here=here), partial, "trips")
    return builder.cast(distance, "index", unsigned=True)

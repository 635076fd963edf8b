"""The range of each dimension of a loop op, in one shape for all four ops."""

from __future__ import annotations

from dataclasses import dataclass

from eqloop.mlir.affine import AffineExpr, Input
from eqloop.mlir.ir import Operation, Value
from eqloop.mlir.types import integer_bits
from eqloop.mlir.validate import TERMINATORS, rank


@dataclass(frozen=True)
class Bound:
    expression: AffineExpr
    operands: tuple[Value, ...]

    @property
    def used(self) -> list[Value]:
        """A map with several results hands every operand to each of them."""
        found, pending = [], [self.expression]
        while pending:
            part = pending.pop()
            if isinstance(part, Input):
                found.append(self.operands[part.position])
            elif not isinstance(part, int):
                pending += [part.right, part.left]
        return found


@dataclass(frozen=True)
class Header:
    """The index runs from the greatest lower bound, by the step, to just below the least upper bound."""

    index: Value
    lower: tuple[Bound, ...]
    upper: tuple[Bound, ...]
    step: Bound
    unsigned: bool

    @property
    def type(self) -> str:
        return self.index.type or "index"

    @property
    def bits(self) -> int:
        return integer_bits(self.type) or 64

    @property
    def operands(self) -> list[Value]:
        return [value for bound in (*self.lower, *self.upper, self.step) for value in bound.used]


def is_loop(op: Operation) -> bool:
    return op.known and op.name in TERMINATORS


def headers(op: Operation) -> list[Header]:
    indices = op.body.arguments[: rank(op)]
    if op.name.startswith("scf"):
        bounds = [Bound(Input(0), (value,)) for value in op.operands]
        unsigned, size = op.properties.get("unsigned", False), len(indices)
        return [
            Header(index, (bounds[at],), (bounds[size + at],), bounds[2 * size + at], unsigned)
            for at, index in enumerate(indices)
        ]
    found = []
    sides = op.properties
    for index, lower, upper, step in zip(indices, sides["lower"], sides["upper"], sides["steps"], strict=True):
        below, above = tuple(op.operands[: lower.inputs]), tuple(op.operands[lower.inputs :][: upper.inputs])
        lowers = tuple(Bound(result, below) for result in lower.results)
        found.append(Header(index, lowers, tuple(Bound(r, above) for r in upper.results), Bound(step, ()), False))
    return found


def initial_values(op: Operation) -> list[Value]:
    """An affine.parallel has none: its reductions start from their identities."""
    return [] if op.name == "affine.parallel" else op.operands[len(op.operands) - len(op.results) :]


def carried_arguments(op: Operation) -> list[Value]:
    return op.body.arguments[rank(op) :]

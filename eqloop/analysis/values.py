"""What is known of each integer value: its form, its interval and a divisor."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from eqloop.analysis.invariants import Invariants
from eqloop.analysis.linear import Linear, Variable, combine, maximum, minimum
from eqloop.analysis.trips import Extent, extent
from eqloop.loops.headers import Bound, Header, carried_arguments, headers, initial_values, is_loop
from eqloop.loops.purity import AFFINE_ARITHMETIC
from eqloop.mlir.affine import AffineExpr, Binary
from eqloop.mlir.ir import Operation, Value
from eqloop.mlir.types import integer_bits, shaped
from eqloop.mlir.validate import constant

_MOST_ATOMS = 24
SIGNED_CASTS = ("arith.index_cast", "arith.extsi", "arith.trunci", "index.casts")
UNSIGNED_CASTS = ("arith.index_castui", "arith.extui", "index.castu")
_RING = {"add": "+", "sub": "-", "mul": "*"}


@dataclass(eq=False, repr=False, kw_only=True)
class Symbol(Variable):
    """An SSA value, read as a signed integer."""

    value: Value

    def __repr__(self) -> str:
        return self.value.name


def symbols(expression: Linear) -> list[Value]:
    return [variable.value for variable in expression.variables() if isinstance(variable, Symbol)]


def evaluate_affine(expression: AffineExpr, inputs: Sequence[Linear]) -> Linear:
    if not isinstance(expression, Binary):
        return Linear(expression) if isinstance(expression, int) else inputs[expression.position]
    left, right = evaluate_affine(expression.left, inputs), evaluate_affine(expression.right, inputs)
    if expression.operator in "+-":
        return left + right if expression.operator == "+" else left - right
    if expression.operator == "ceildiv":
        return combine("div", [left - 1, right]) + 1
    return combine({"*": "mul", "floordiv": "div", "mod": "mod"}[expression.operator], [left, right])


class ValueBounds:
    """Covers one function. Affine maps never overflow; arith ops wrap unless their flags or ranges say not."""

    def __init__(self, scope: Operation) -> None:
        self.invariants = Invariants()
        self._exact: dict[Value, Linear] = {}
        self._wrapping: dict[Value, Linear] = {}
        self._extents: dict[Value, Extent] = {}
        # In source order every operand is already known, so nothing recurses along chains of ops.
        for op in scope.walk():
            if is_loop(op):
                self._enter_loop(op)
            elif op.known and len(op.results) == 1 and (bits := integer_bits(op.results[0].type)):
                self._define(op, bits)

    def exact(self, value: Value) -> Linear:
        if value not in self._exact:
            self._exact[value] = self._symbol(value)
        return self._exact[value]

    def subscript(self, value: Value) -> Linear:
        """Equal to an index value modulo 2^64, which is enough for one that lies inside an array."""
        return self._wrapping.get(value) or self.exact(value)

    def bound(self, bound: Bound) -> Linear:
        return evaluate_affine(bound.expression, [self.exact(value) for value in bound.operands])

    def extent(self, header: Header) -> Extent:
        return self._extents[header.index]

    def _symbol(self, value: Value, like: Linear | None = None, divisor: int = 1) -> Linear:
        half = 1 << (min(integer_bits(value.type) or 64, 4096) - 1)
        symbol = Symbol(-half, half - 1, divisor, value=value)
        if like is not None:
            symbol.low, symbol.high, symbol.divisor = max(like.low, -half), min(like.high, half - 1), like.divisor
        return Linear.of(symbol)

    def _enter_loop(self, op: Operation) -> None:
        for position, header in enumerate(headers(op)):
            lower, upper = [self.bound(b) for b in header.lower], [self.bound(b) for b in header.upper]
            found = self._extents[header.index] = extent(header, lower, upper, self.bound(header.step))
            index = Symbol(*found.signed_interval, found.index_divisor, op.start + position + 1, value=header.index)
            if found.ordered:
                index.at_least, index.at_most = lower, [bound - 1 for bound in upper]
            self._exact[header.index] = Linear(0, {index: 1})
        for position, (argument, initial) in enumerate(zip(carried_arguments(op), initial_values(op), strict=False)):
            if integer_bits(argument.type) and self.invariants.keeps(op, position):
                self._exact[argument] = self._exact[op.results[position]] = self.exact(initial)

    def _define(self, op: Operation, bits: int) -> None:
        result = op.results[0]
        if (number := constant(result)) is not None:
            self._exact[result] = Linear(number)
        elif bits <= 64 and all((integer_bits(operand.type) or 0) <= 64 for operand in op.operands):
            form = self._form(op, bits)
            self._exact[result] = form if _is_small(form) else self._symbol(result, form)

    def _form(self, op: Operation, bits: int) -> Linear:
        result, inputs = op.results[0], [self.exact(operand) for operand in op.operands]
        dialect, _, name = op.name.partition(".")
        name = name.removesuffix("i") if dialect == "arith" else name if dialect == "index" else ""
        if op.name in AFFINE_ARITHMETIC:
            results = op.properties["map"].results
            if op.name != "affine.apply":
                return self._extreme(result, op.name[-3:], [evaluate_affine(part, inputs) for part in results])
            self._note_wrapping(result, evaluate_affine(results[0], list(map(self.subscript, op.operands))))
            return evaluate_affine(results[0], inputs)
        if op.name in ("memref.dim", "tensor.dim"):
            type_, axis = shaped(op.operands[0].type), inputs[1].number
            size = dict(enumerate(type_.shape)).get(-1 if axis is None else axis) if type_ else None
            return Linear.of(Symbol(0, value=result)) if size is None else Linear(size)
        if op.name in SIGNED_CASTS + UNSIGNED_CASTS:
            return self._cast(op, inputs[0], bits)
        if name == "shl" and inputs[1].number in range(bits - 1):
            return self._ring(op, "*", [inputs[0], Linear(1 << inputs[1].constant)], bits)
        if name in _RING:
            return self._ring(op, _RING[name], inputs, bits)
        natural = all(operand.low >= 0 for operand in inputs)
        if name in ("mins", "maxs") or (name in ("minu", "maxu") and natural):
            return self._extreme(result, name[:3], inputs)
        if name in ("divs", "divu", "rems", "remu") and natural and inputs[1].low > 0:
            return self._symbol(result, combine("div" if name.startswith("div") else "mod", inputs))
        return self._symbol(result)

    def _extreme(self, result: Value, kind: str, operands: list[Linear]) -> Linear:
        form = minimum(*operands) if kind == "min" else maximum(*operands)
        return form if _follows_index(form) else self._symbol(result, form)

    def _cast(self, op: Operation, source: Linear, bits: int) -> Linear:
        result = op.results[0]
        if op.name in UNSIGNED_CASTS and source.low < 0:
            width = integer_bits(op.operands[0].type) or 64
            return Linear.of(Symbol(0, 2**width - 1, value=result)) if width < bits else self._symbol(result)
        if not source.fits(bits):
            return self._symbol(result)
        # Other casts stay whole: their result is a valid affine symbol, and their operand is not.
        return source if _follows_index(source) else self._symbol(result, source)

    def _ring(self, op: Operation, operator: str, inputs: list[Linear], bits: int) -> Linear:
        def apply(left: Linear, right: Linear) -> Linear:
            return left * right if operator == "*" else left + right if operator == "+" else left - right

        result, form = op.results[0], apply(*inputs)
        if bits == 64 and "shl" not in op.name:
            self._note_wrapping(result, apply(*map(self.subscript, op.operands)))
        if form.fits(bits) or "nsw" in op.properties["flags"]:
            return form
        return self._symbol(result, divisor=math.gcd(form.divisor, 1 << bits))

    def _note_wrapping(self, result: Value, form: Linear) -> None:
        # Division does not commute with wrapping, so its operands must be exact.
        op = result.definer
        exact_inputs = op is not None and all(self.subscript(x) == self.exact(x) for x in op.operands)
        divides = any(getattr(atom, "kind", "mul") != "mul" for atom in form.atoms())
        if _is_small(form) and (exact_inputs or not divides):
            self._wrapping[result] = form


def _follows_index(form: Linear) -> bool:
    return any(variable.depth for variable in form.variables())


def _is_small(form: Linear) -> bool:
    few = not list(islice(form.atoms(), _MOST_ATOMS, _MOST_ATOMS + 1))
    return few and all(abs(k) < 2**63 for k in (form.constant, *form.terms.values()))

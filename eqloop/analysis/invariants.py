"""Carried values, and sizes of carried tensors, that keep their initial value."""

from __future__ import annotations

from collections.abc import Hashable

from eqloop.analysis.linear import Linear, Variable
from eqloop.loops.headers import carried_arguments, initial_values, is_loop
from eqloop.mlir.affine import AffineExpr, Binary, Input
from eqloop.mlir.forms.scalar_ops import ELEMENTWISE
from eqloop.mlir.ir import Operation, Value
from eqloop.mlir.types import shaped
from eqloop.mlir.validate import constant, terminator

_DEEPEST_SEARCH = 150
# Destination-passing ops, whose result has the shape of this operand.
_DESTINATION = {"tensor.insert": 1, "tensor.insert_slice": 1, "tensor.cast": 0, "vector.transfer_write": 1}


class Invariants:
    """Compares what a loop yields with what it was given. `axis` asks about a size, not the value."""

    def __init__(self) -> None:
        self._forms: dict[tuple[Value, int | None], Linear] = {}
        self._atoms: dict[Hashable, Linear] = {}

    def keeps(self, loop: Operation, position: int, axis: int | None = None, depth: int = 0) -> bool:
        end = terminator(loop)
        if not loop.name.endswith(".for") or end is None or not end.known:
            return False
        sources = (carried_arguments(loop)[position], initial_values(loop)[position])
        return self._form(end.operands[position], axis, depth) in [self._form(x, axis, depth) for x in sources]

    def _form(self, value: Value, axis: int | None, depth: int) -> Linear:
        """Equal forms mean equal values, with or without wrapping."""
        key = (value, axis)
        if key not in self._forms:
            self._forms[key] = self._atom(key)
            if depth < _DEEPEST_SEARCH:
                form = self._value(value, depth + 1) if axis is None else self._size(value, axis, depth + 1)
                self._forms[key] = form or self._merged(value, axis, depth + 1) or self._forms[key]
        return self._forms[key]

    def _atom(self, key: Hashable) -> Linear:
        return self._atoms.setdefault(key, Linear.of(Variable()))

    def _merged(self, value: Value, axis: int | None, depth: int) -> Linear | None:
        op = value.definer
        if op is None:
            return None
        position = op.results.index(value)
        if is_loop(op):
            kept = self.keeps(op, position, axis, depth)
            return self._form(initial_values(op)[position], axis, depth) if kept else None
        choices = op.operands[1:] if op.name == "arith.select" else []
        if op.name in ("scf.if", "affine.if"):
            ends = [end for region in op.regions for end in region.blocks[0].operations[-1:]]
            choices = [end.operands[position] for end in ends if end.known and len(end.operands) == len(op.results)]
        forms = [self._form(choice, axis, depth) for choice in choices]
        return forms[0] if len(forms) == 2 and forms[0] == forms[1] else None

    def _value(self, value: Value, depth: int) -> Linear | None:
        op = value.definer
        if op is None:
            return None
        if (number := constant(value)) is not None:
            return Linear(number)
        if op.name in ("tensor.dim", "memref.dim") and (axis := constant(op.operands[1])) is not None:
            return self._form(op.operands[0], axis, depth)
        expression: AffineExpr
        if operator := {"arith.addi": "+", "arith.subi": "-", "arith.muli": "*"}.get(op.name):
            expression = Binary(operator, Input(0), Input(1))
        elif op.name == "affine.apply":
            expression = op.properties["map"].results[0]
        else:
            return None
        return self._evaluate(expression, [self._form(operand, None, depth) for operand in op.operands])

    def _evaluate(self, expression: AffineExpr, inputs: list[Linear]) -> Linear:
        if not isinstance(expression, Binary):
            return Linear(expression) if isinstance(expression, int) else inputs[expression.position]
        left, right = self._evaluate(expression.left, inputs), self._evaluate(expression.right, inputs)
        if expression.operator in "+-":
            return left + right if expression.operator == "+" else left - right
        if expression.operator == "*" and not (left.terms and right.terms) and (left * right).divisor < 2**64:
            return left * right
        return self._atom((expression.operator, left, right))

    def _size(self, value: Value, axis: int, depth: int) -> Linear | None:
        type_, op = shaped(value.type), value.owner
        if type_ is not None and 0 <= axis < len(type_.shape) and (size := type_.shape[axis]) is not None:
            return Linear(size)
        if op is None or value.block is not None:
            return None
        if op.name in _DESTINATION and len(op.operands) > _DESTINATION[op.name]:
            return self._form(op.operands[_DESTINATION[op.name]], axis, depth)
        if op.name.startswith("linalg.") and any(item.text == "outs" for item in op.items):
            destinations = op.operands[-len(op.results) :]
            return self._form(destinations[op.results.index(value)], axis, depth) if destinations else None
        if op.known and op.name in ELEMENTWISE and op.name != "arith.select":
            return self._form(op.operands[0], axis, depth)
        if not op.known or type_ is None or not 0 <= axis < len(type_.shape):
            return None
        position = type_.shape[:axis].count(None)
        if op.name == "tensor.extract_slice":
            position += 1 + op.properties["offsets"].count(None)
        elif op.name != "tensor.empty":
            return None
        return self._form(op.operands[position], None, depth) if position < len(op.operands) else None

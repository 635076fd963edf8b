"""Computes with the two parts of each complex number. MLIR's lowerings agree on sums and products."""

from __future__ import annotations

from collections.abc import Sequence

from eqloop.loops.branches import is_branch
from eqloop.mlir.forms.complex_ops import COMPLEX
from eqloop.mlir.ir import Operation, Value
from eqloop.mlir.types import complex_part, integer_bits
from eqloop.normal.rewriter import Rewriter, Round, Typed, is_sequential, open_ops

_SPLIT = ("create", "constant", "re", "im", "neg", "conj", "add", "sub", "mul")


class ComplexParts(Rewriter):
    def __init__(self, round_: Round, nest: Operation) -> None:
        super().__init__(round_, nest)
        self._parts: dict[Value, tuple[str, str]] = {}

    @property
    def applies(self) -> bool:
        if not any(op.name in COMPLEX for op in self.nest.walk()):
            return False
        carries = (op for op in open_ops(self.nest) if is_branch(op) or is_sequential(op))
        return any(map(_is_split, open_ops(self.nest))) or any(_part(x) for op in carries for x in op.results)

    def name(self, value: Value) -> str:
        if value not in self._parts or value.owner is None:
            return super().name(value)
        return self.value(value.owner, value.base, f"complex.create {', '.join(self._parts[value])} : {value.type}")

    def _of(self, op: Operation, value: Value, type_: str | None) -> tuple[str, ...]:
        whole = super().name(value)
        return self._parts.get(value) or tuple(
            self.value(op, x, f"complex.{x} {whole} : {type_}") for x in ("re", "im")
        )

    def operation(self, op: Operation) -> None:
        if not _is_split(op):
            super().operation(op)
            return
        (result,), name = op.results, op.name.partition(".")[2]
        type_ = op.properties["operand_types"][0] if name in ("re", "im") else result.type
        flags = f" fastmath<{','.join(sorted(op.properties['flags']))}>" if op.properties.get("flags") else ""

        def compute(kind: str, *operands: str) -> str:
            text = f"arith.{kind} {', '.join(operands)}{flags} : {complex_part(type_)} {op.location}"
            return self.value(op, result.base, text.strip())

        if name == "create":
            self._parts[result] = self.name(op.operands[0]), self.name(op.operands[1])
            return
        if name == "constant":
            self._parts[result] = compute(name, op.properties["parts"][0]), compute(name, op.properties["parts"][1])
            return
        a, b, *others = (x for value in op.operands[name == "select" :] for x in self._of(op, value, type_))
        c, d = others or (a, b)
        if name in ("re", "im"):
            self.names[result] = a if name == "re" else b
        elif name == "select":
            test = self.name(op.operands[0])
            self._parts[result] = compute(name, test, a, c), compute(name, test, b, d)
        elif name in ("neg", "conj"):
            self._parts[result] = compute("negf", a) if name == "neg" else a, compute("negf", b)
        elif name == "mul":
            real = compute("subf", compute("mulf", a, c), compute("mulf", b, d))
            self._parts[result] = real, compute("addf", compute("mulf", b, c), compute("mulf", a, d))
        else:
            self._parts[result] = compute(f"{name}f", a, c), compute(f"{name}f", b, d)

    def handed(self, op: Operation, values: Sequence[Value]) -> list[str]:
        pairs = zip(values, op.results, strict=True)
        return [
            x
            for value, result in pairs
            for x in (self._of(op, value, result.type) if _part(result) else [self.name(value)])
        ]

    def received(self, op: Operation, values: Sequence[Value]) -> list[Typed]:
        found = []
        for value in values:
            if part := _part(value):
                self._parts[value] = self.fresh(f"{value.base}_re"), self.fresh(f"{value.base}_im")
                found += [Typed(name, part) for name in self._parts[value]]
            else:
                found.append(self.define(value, anew=value.number is not None and any(map(_part, values))))
        return found


def _part(value: Value) -> str | None:
    part = complex_part(value.type)
    return None if integer_bits(part) else part


def _is_split(op: Operation) -> bool:
    is_listed = op.name == "arith.select" or (op.name in COMPLEX and op.name.partition(".")[2] in _SPLIT)
    return is_listed and op.known and not op.attributes and any(map(_part, (*op.operands, *op.results)))

"""The complex ops. Sums, products, quotients and moduli round as --convert-to-llvm's formulas do."""

from collections.abc import Callable
from typing import Any

import numpy as np

from eqloop.check.interpreter import floats, literals
from eqloop.check.interpreter.compiler.code import Code, Emitter, calling_with_code, operand_type
from eqloop.check.interpreter.elementwise import float_function
from eqloop.check.interpreter.values import FLOATS, Poison, Unsupported
from eqloop.mlir.forms.complex_ops import COMPLEX
from eqloop.mlir.ir import Operation
from eqloop.mlir.types import complex_part


def _parts(number: Any) -> tuple[Any, ...]:
    return number if isinstance(number, tuple) else (number, number)  # poison


def _in_double(name: str, type_: str) -> Callable[..., Any]:
    compute: Any = {"rsqrt": lambda z: 1 / np.sqrt(z), "pow": np.power}.get(name) or getattr(np, name)
    rounded = floats.rounding(type_)

    def apply(*parts: Any) -> Any:
        if poison := [part for part in parts if type(part) is Poison]:
            return poison[0]
        with np.errstate(all="ignore"):
            result = compute(*(np.complex128(complex(*pair)) for pair in zip(parts[::2], parts[1::2], strict=True)))
        return rounded(float(result)) if name == "angle" else (rounded(float(result.real)), rounded(float(result.imag)))

    return apply


def _equal(a: Any, b: Any, c: Any, d: Any) -> Any:
    return next((part for part in (a, b, c, d) if type(part) is Poison), 0 if a != c or b != d else -1)


def _function(code: Code, op: Operation) -> Callable[..., Any]:
    name = op.name.partition(".")[2]
    type_ = complex_part(op.results[0].type) or complex_part(operand_type(op, 0)) or ""
    if type_ not in FLOATS:
        raise Unsupported(f"cannot compute with complex numbers of {type_}")
    if name == "constant":
        value = tuple(literals.scalar(text, type_) for text in op.properties["parts"])
        return lambda _: value
    if name == "create":
        return lambda _, *parts: parts
    add, sub, mul, div, neg, sqrt = (
        code.tracking(float_function(x, type_, op), x, type_) for x in ("addf", "subf", "mulf", "divf", "negf", "sqrt")
    )

    def quotient(a: Any, b: Any, c: Any, d: Any) -> tuple[Any, Any]:
        norm = add(mul(c, c), mul(d, d))
        return div(add(mul(a, c), mul(b, d)), norm), div(sub(mul(b, c), mul(a, d)), norm)

    formulas: dict[str, Callable[..., Any]] = {
        "re": lambda a, _: a,
        "im": lambda _, b: b,
        "neg": lambda a, b: (neg(a), neg(b)),
        "conj": lambda a, b: (a, neg(b)),
        "abs": lambda a, b: sqrt(add(mul(a, a), mul(b, b))),
        "add": lambda a, b, c, d: (add(a, c), add(b, d)),
        "sub": lambda a, b, c, d: (sub(a, c), sub(b, d)),
        "mul": lambda a, b, c, d: (sub(mul(a, c), mul(b, d)), add(mul(b, c), mul(a, d))),
        "div": quotient,
        "eq": _equal,
        "neq": lambda *parts: _equal(*parts) ^ -1,
    }
    formula = formulas.get(name) or _in_double(name, type_)
    return lambda _, *numbers: formula(*(part for number in numbers for part in _parts(number)))


EMITTERS: dict[str, Emitter] = dict.fromkeys(COMPLEX, calling_with_code(_function))

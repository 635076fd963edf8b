"""The arith, math and index ops, on scalars and elementwise."""

import math
from array import array
from collections.abc import Callable
from typing import Any

from eqloop.check.interpreter import floats, integers, literals
from eqloop.check.interpreter.compiler.code import Code, Emitter, calling, operand_type
from eqloop.check.interpreter.elementwise import CLASSES, scalar_function, select
from eqloop.check.interpreter.fills import filled
from eqloop.check.interpreter.machine import Machine
from eqloop.check.interpreter.memory import spelled
from eqloop.check.interpreter.values import (
    FLOATS,
    Poison,
    Tensor,
    Undefined,
    Unsupported,
    element_type,
    static_shape,
    width,
)
from eqloop.mlir.forms.scalar_ops import CONSTANTS, ELEMENTWISE
from eqloop.mlir.ir import Operation
from eqloop.mlir.types import shaped

_WRAPPING = {"add": "+", "sub": "-", "mul": "*"}
_BITWISE = {"and": "&", "or": "|", "xor": "^"}
_ROUNDING = {"addf": "+", "subf": "-", "mulf": "*"}
_SIGN_EXTENDING = ("arith.extsi", "arith.index_cast", "index.casts")


def _constant(code: Code, op: Operation) -> None:
    type_, text = op.results[0].type or "", op.properties["value"]
    container = shaped(type_)
    if container is None:
        value = op.properties["integer"] if width(type_) else literals.scalar(text, type_)
    elif container.kind == "memref":
        raise Unsupported("a constant cannot be a memref")
    else:
        cells = literals.elements(code.symbols.inlined(text), container.element, static_shape(type_))
        value = tuple(cells) if container.kind == "vector" else Tensor(static_shape(type_), cells)
    code.line(f"{code.name(op.results[0])} = {hex(value) if type(value) is int else code.constant(value)}")


def _poison(op: Operation) -> Callable[[Machine], Any]:
    type_, poison = op.results[0].type, Poison("it is made here", op)
    container = shaped(type_)

    def make(machine: Machine) -> Any:
        if container is None or container.kind == "memref":
            return poison
        shape = static_shape(type_)
        machine.charge(math.prod(shape))
        cells = [poison] * math.prod(shape)
        return tuple(cells) if container.kind == "vector" else Tensor(shape, cells)

    return make


def _undef(op: Operation) -> Callable[[Machine], Any]:
    """Any value will do, so long as both sides of a comparison get the same."""
    (value,) = filled(op.results[0].type or "", 1, "random", 0)
    return lambda _: value


def _elementwise(code: Code, op: Operation) -> None:
    result, operands = code.name(op.results[0]), code.names(op.operands)
    container, joined = shaped(op.results[0].type), ", ".join(operands)
    if op.name == "arith.select" and shaped(operand_type(op, 0)) is None:
        code.line(f"{result} = {code.constant(_select_whole if container else select)}({joined})")
    elif code.leeway and op.name != "arith.select" and _has_floats(op):
        compute = code.tracking(scalar_function(op), op.name.partition(".")[2], element_type(op.results[0].type))
        if container and container.kind == "tensor":
            code.line(f"{result} = {code.constant(_on_tensors(compute))}(m, {joined})")
        else:
            name = code.constant(compute)
            code.line(f"{result} = tuple(map({name}, {joined}))" if container else f"{result} = {name}({joined})")
    elif container is None:
        if not _inline(code, op, result, operands):
            code.line(f"{result} = {code.constant(scalar_function(op))}({joined})")
    elif container.kind == "vector":
        code.line(f"{result} = {code.constant(_on_vectors(op))}({joined})")
    else:
        code.line(f"{result} = {code.constant(_on_tensors(scalar_function(op)))}(m, {joined})")


def _has_floats(op: Operation) -> bool:
    return any(element_type(value.type) in FLOATS for value in (*op.operands, *op.results))


def _inline(code: Code, op: Operation, result: str, operands: list[str]) -> bool:
    """The commonest ops, without a call. Poison spreads through them by itself."""
    type_, stem = op.results[0].type or "", integers.stem(op.name)
    bits = width(type_)
    if op.properties.get("flags"):
        return False
    if bits and stem in _BITWISE:
        code.line(f"{result} = {f' {_BITWISE[stem]} '.join(operands)}")
    elif bits and stem in _WRAPPING:
        wrapped(code, result, f" {_WRAPPING[stem]} ".join(operands), bits)
    elif bits and op.name in _SIGN_EXTENDING and (width(operand_type(op, 0)) or math.inf) <= bits:
        code.line(f"{result} = {operands[0]}")
    elif type_ in FLOATS and stem in _ROUNDING:
        exact = f" {_ROUNDING[stem]} ".join(operands)
        code.line(f"{result} = {exact if type_ == 'f64' else f'{code.constant(floats.rounding(type_))}({exact})'}")
    else:
        return False
    return True


def wrapped(code: Code, result: str, exact: str, bits: int) -> None:
    half = hex(1 << bits - 1)
    code.line(f"if not -{half} <= ({result} := {exact}) < {half}: {result} = wrap({result}, {bits})")


def _select_whole(condition: Any, if_true: Any, if_false: Any) -> Any:
    if type(condition) is Poison and isinstance(if_true, tuple):
        return (condition,) * len(if_true)
    if type(condition) is Poison and isinstance(if_true, Tensor):
        return Tensor(if_true.shape, [condition] * len(if_true.cells))
    return select(condition, if_true, if_false)


def _on_vectors(op: Operation) -> Callable[..., tuple[Any, ...]]:
    compute, stem = scalar_function(op), integers.stem(op.name)
    if stem not in _ROUNDING or op.properties.get("flags") or element_type(op.results[0].type) not in ("f32", "f64"):
        return lambda *vectors: tuple(map(compute, *vectors))
    exact = floats.operation(stem, "f64")
    if element_type(op.results[0].type) == "f64":
        return lambda a, b: tuple(map(exact, a, b))

    def in_single(a: tuple[Any, ...], b: tuple[Any, ...]) -> tuple[Any, ...]:
        try:
            return tuple(array("f", list(map(exact, a, b))).tolist())
        except Undefined:  # a lane is poison, which an array cannot hold
            return tuple(map(compute, a, b))

    return in_single


def _on_tensors(compute: Callable[..., Any]) -> Callable[..., Tensor]:
    def apply(machine: Machine, *tensors: Tensor) -> Tensor:
        if len({tensor.shape for tensor in tensors}) > 1:
            raise Undefined(f"the shapes {' and '.join(spelled(tensor.shape) for tensor in tensors)} differ")
        machine.charge(16 * len(tensors[0].cells))
        return Tensor(tensors[0].shape, list(map(compute, *(tensor.cells for tensor in tensors))))

    return apply


def _extended(op: Operation) -> Callable[..., Any]:
    bits = width(element_type(op.results[0].type)) or 64
    adds, is_signed = op.name == "arith.addui_extended", op.name == "arith.mulsi_extended"

    def halves(a: Any, b: Any) -> tuple[Any, Any]:
        if not is_signed:
            a, b = integers.unsigned(a, bits), integers.unsigned(b, bits)
        exact = a + b if adds else a * b
        if type(exact) is Poison:
            return exact, exact
        return integers.wrap(exact, bits), integers.wrap(exact >> bits, 1 if adds else bits)

    return lambda _, a, b: tuple(zip(*map(halves, a, b), strict=True)) if isinstance(a, tuple) else halves(a, b)


EMITTERS: dict[str, Emitter] = {
    **dict.fromkeys(CONSTANTS, _constant),
    **dict.fromkeys((*ELEMENTWISE, *CLASSES, "vector.fma"), _elementwise),
    **dict.fromkeys(("arith.addui_extended", "arith.mulsi_extended", "arith.mului_extended"), calling(_extended)),
    "ub.poison": calling(_poison),
    "llvm.mlir.undef": calling(_undef),
}

"""Which part of a core each op needs, and how long its result takes."""

from __future__ import annotations

from enum import Enum, auto
from functools import cache

from eqloop.cost.target import Target

NAN_AWARE = ("arith.maximumf", "arith.minimumf", "arith.maxnumf", "arith.minnumf")
_INLINE_MATH = (
    "absf",
    "absi",
    "fma",
    "floor",
    "ceil",
    "trunc",
    "copysign",
    "round",
    "roundeven",
    "isnan",
    "isinf",
    "isfinite",
    "ctlz",
    "cttz",
    "ctpop",
)
_MODELLED = ("affine", "arith", "complex", "func", "index", "llvm", "math", "memref", "tensor", "ub", "vector")
_RESIZING = ("extsi", "extui", "trunci", "extf", "truncf")


class Unit(Enum):
    FREE = auto()  # folded into another instruction
    LOAD = auto()
    STORE = auto()
    INTEGER = auto()  # a scalar op, on ports of its own
    SIMPLE = auto()
    ADD = auto()
    MULTIPLY = auto()
    DIVIDE = auto()
    SHUFFLE = auto()
    CALL = auto()
    BRANCH = auto()  # one that follows the data, and so is often mispredicted
    OPAQUE = auto()  # the model cannot see into it, and LLVM does not vectorize around it


@cache
def unit_of(name: str, element: str, is_vector: bool) -> tuple[Unit, int]:
    """Of an elementwise op on that type, with the number of instructions that it becomes."""
    dialect, _, op = name.partition(".")
    is_float = element.startswith(("f", "bf"))
    if dialect not in _MODELLED:
        return Unit.OPAQUE, 1
    if op in ("divf", "sqrt", "rsqrt"):
        return Unit.DIVIDE, 2 if op == "rsqrt" else 1
    if (
        op == "remf"
        or (dialect in ("func", "complex") and op not in ("re", "im", "create"))
        or (dialect == "math" and op not in _INLINE_MATH)
    ):
        return Unit.CALL, 1
    if "div" in op or "rem" in op:
        return Unit.DIVIDE, 4 if is_vector else 1  # no core divides vectors of integers
    if dialect == "complex":
        return Unit.FREE, 0
    if name in NAN_AWARE or op in ("round", "ctlz", "cttz", "ctpop"):
        return Unit.SIMPLE, 4
    if element in ("f16", "bf16") and op in ("addf", "subf", "mulf"):
        return Unit.SHUFFLE, 4  # it is done in f32, between conversions
    if op in ("mulf", "fma") or (op == "muli" and is_vector):
        return Unit.MULTIPLY, 3 if element in ("i64", "index") else 1
    if op in ("addf", "subf"):
        return Unit.ADD, 1
    if op in _RESIZING:
        return (Unit.SHUFFLE, 1) if is_vector or is_float else (Unit.FREE, 0)
    if is_vector or is_float:
        return Unit.SIMPLE, 1
    return Unit.INTEGER, 2 if op.startswith(("min", "max")) else 1


def has_masked_access(element_bytes: int, target: Target) -> bool:
    """Short of AVX-512, bytes and halfwords have none."""
    return target.has_masks and (element_bytes >= 4 or target.vector_bits >= 512)


def latency_of(unit: Unit, instructions: float, target: Target, name: str) -> float:
    if (declared := target.declarations.latency(name)) is not None:
        return declared
    if unit is Unit.ADD:
        return target.add_latency
    if unit is Unit.MULTIPLY:
        return target.multiply_latency
    if unit in (Unit.DIVIDE, Unit.CALL):
        return target.divide_latency
    return 0.0 if unit in (Unit.FREE, Unit.LOAD, Unit.STORE, Unit.BRANCH) else instructions

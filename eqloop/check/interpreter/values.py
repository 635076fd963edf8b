"""What an SSA value is at run time, and the ways in which a run can stop.

An integer is a Python int, signed at its width, so `true` is -1. A float is a Python float, rounded to its type.
A vector is a flat tuple of its lanes, and a complex number a pair. Memrefs are in `memory`.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Any, NoReturn

from eqloop.mlir.ir import Operation
from eqloop.mlir.types import integer_bits, shaped

FLOATS = ("f16", "bf16", "f32", "f64")
_WIDEST_INTEGER = 4096


class Stop(Exception):
    """Ends a run early."""

    op: Operation | None = None  # where; filled in from the traceback unless the raiser knows better


class Undefined(Stop):
    """The program's behaviour is undefined."""


class StepLimit(Stop):
    """The program ran for too long, or needs too much memory."""


class Unsupported(Exception):
    """The interpreter has no meaning for an op as it is written."""


class PoisonUsed(Undefined):
    def __init__(self, poison: Poison) -> None:
        super().__init__("this depends on poison")
        self.poison = poison


class Poison:
    """Spreads through arithmetic and lies in no range, so that compiled code needs no test of its own for it."""

    __slots__ = ("op", "reason")

    def __init__(self, reason: str, op: Operation | None = None) -> None:
        self.reason = reason
        self.op = op

    def _spread(self, *_: object) -> Poison:
        return self

    def _never(self, _: object) -> bool:
        return False

    def _use(self) -> NoReturn:
        raise PoisonUsed(self)

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __neg__ = _spread
    __and__ = __rand__ = __or__ = __ror__ = __xor__ = __rxor__ = _spread
    __lt__ = __le__ = __gt__ = __ge__ = _never
    __bool__ = __index__ = _use

    def __repr__(self) -> str:
        return "poison"


@dataclass(frozen=True, slots=True)
class Opaque:
    """A value of a type that the interpreter cannot compute with. It can be moved, and compared."""

    token: int

    def __repr__(self) -> str:
        return f"opaque#{self.token}"


@dataclass(frozen=True, slots=True)
class Tensor:
    shape: tuple[int, ...]
    cells: list[Any]  # row-major, and never changed


def defined(*values: Any) -> None:
    """Refuses poison, where using it is undefined."""
    for value in values:
        if type(value) is Poison:
            raise PoisonUsed(value)


@cache
def width(type_: str | None) -> int | None:
    """The bits of an integer type that the interpreter computes with."""
    bits = integer_bits(type_)
    return bits if bits and bits <= _WIDEST_INTEGER else None


def element_type(type_: str | None) -> str:
    container = shaped(type_)
    return container.element if container else type_ or ""


def static_shape(type_: str | None) -> tuple[int, ...]:
    """Empty for a scalar."""
    container = shaped(type_)
    shape = container.shape if container else ()
    if None in shape:
        raise Unsupported(f"expected a static shape, not {type_}")
    return tuple(size or 0 for size in shape)

"""How many bytes an element takes in memory, on x86-64 and AArch64."""

import math
import re
from functools import cache

from eqloop.check.interpreter.values import Unsupported, static_shape
from eqloop.mlir.data_layout import DataLayout
from eqloop.mlir.types import shaped

_WIDEST_ALIGNMENT = 16  # of an integer


def checked_size(type_: str, layout: DataLayout) -> int:
    """For an op that lets the program see the size, which must then not be a guess."""
    size, container = _size(type_), shaped(type_)
    if size is None:
        raise Unsupported(f"the size of {type_} in memory is not known")
    scalar = container.element if container else type_.removeprefix("complex<").removesuffix(">")
    if not layout.keeps_size("f" if "f" in scalar else "i", _bits(scalar) or 0, byte_size(scalar)):
        raise Unsupported(f"the module's data layout gives {type_} another size than the interpreter does")
    return size


def check_bytes(type_: str, layout: DataLayout) -> None:
    """For seeing the bytes of one element as those of another."""
    checked_size(type_, layout)
    if layout.big_endian:
        raise Unsupported("the module's data layout is big-endian, and the interpreter is little-endian")


@cache
def byte_size(type_: str) -> int:
    """The distance between elements. Where it is not known, any distance keeps their addresses apart."""
    return _size(type_) or 8


def _size(type_: str) -> int | None:
    if (container := shaped(type_)) and container.kind == "vector":
        # The lanes of the last dimension are packed bit by bit, and the other dimensions are arrays.
        *rows, lanes = static_shape(type_) or (1,)
        bits = _bits(container.element)
        return math.prod(rows) * _padded(lanes * bits) if bits else None
    if type_.startswith("complex<"):
        part = _size(type_.removeprefix("complex<").removesuffix(">"))
        return 2 * part if part else None
    if (bits := _bits(type_)) is None:
        return None
    return _padded(bits) if bits <= 8 * _WIDEST_ALIGNMENT else -(-bits // (8 * _WIDEST_ALIGNMENT)) * _WIDEST_ALIGNMENT


def _bits(type_: str) -> int | None:
    match = re.fullmatch(r"(?:[su]?i|b?f)([1-9]\d{0,7})(?:E\dM\d\w*)?", "i64" if type_ == "index" else type_)
    return int(match[1]) if match else None


def _padded(bits: int) -> int:
    """The least power of two of bytes that holds them."""
    return 1 << ((bits - 1) // 8).bit_length()

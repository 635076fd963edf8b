"""What eqloop needs to know about a type, from its spelling."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from functools import cache

_FLOAT_BITS = {"f16": 16, "bf16": 16, "f32": 32, "f64": 64}
STORABLE = (*_FLOAT_BITS, "i8", "i16", "i32", "i64", "index")  # laid out in a vector as they are in an array
LANE_TYPES = (*STORABLE, "i1")  # in an array an i1 takes a byte, and in a vector a bit
_SHAPED = re.compile(r"(memref|tensor|vector) ?< ?((?:(?:\d{1,18}|\?) ?x ?)*+)([a-z!].*)>")
_STRIDED = re.compile(r"strided ?< ?\[([-\d?, ]*)\] ?(?:, ?offset ?: ?(-?\d+|\?) ?)?> ?(?:, ?(.*))?")
# Any other attribute of a dialect may be a layout.
_ADDRESS_SPACES = r"(gpu|amdgpu|llvm)\.address_space|spirv\.storage_class|nvvm\.memory_space|ptr\.generic_space"
_MEMORY_SPACE = re.compile(rf"\d+( ?: ?i\d+)?|\"[^\"]*\"|#({_ADDRESS_SPACES})(<[^<>]*>)?")


def integer_bits(type_: str | None) -> int | None:
    """The width of a signless integer type. An index has 64 bits."""
    if type_ == "index":
        return 64
    return int(type_[1:]) if type_ and re.fullmatch(r"i[1-9]\d{0,7}", type_) else None


def scalar_bits(type_: str | None) -> int | None:
    return _FLOAT_BITS.get(type_ or "") or integer_bits(type_)


def complex_part(type_: str | None) -> str | None:
    """The type of a complex number's two parts."""
    match = re.fullmatch(r"complex ?< ?(\w+) ?>", type_ or "")
    return match[1] if match else None


def component_bits(type_: str | None) -> int | None:
    """The width of a scalar, or of each part of a complex number."""
    return scalar_bits(complex_part(type_) or type_)


def signed(value: int, bits: int) -> int:
    """The value wrapped to a signed integer of that width."""
    half = 1 << (bits - 1)
    return (value + half) % (2 * half) - half


@dataclass(frozen=True)
class Shaped:
    """A ranked memref, tensor or vector. None stands for `?`."""

    kind: str
    shape: tuple[int | None, ...]
    element: str
    layout: str  # "identity", "strided", or "opaque" for a map, an alias or a dialect's attribute
    strides: tuple[int | None, ...]
    offset: int | None
    memory_space: str


@cache
def shaped(type_: str | None) -> Shaped | None:
    match = _SHAPED.fullmatch(type_ or "")
    if match is None:
        return None
    kind, shape, (element, rest) = match[1], _sizes(match[2]), _split_at_comma(match[3])
    if strided := _STRIDED.fullmatch(rest):
        offset = _sizes(strided[2] or "0")[0]
        return Shaped(kind, shape, element, "strided", _sizes(strided[1]), offset, strided[3] or "")
    if rest and not _MEMORY_SPACE.fullmatch(rest):
        return Shaped(kind, shape, element, "opaque", (None,) * len(shape), None, "")
    inner = [shape[axis + 1 :] for axis in range(len(shape))]
    strides = tuple(None if None in sizes else math.prod(size or 0 for size in sizes) for sizes in inner)
    return Shaped(kind, shape, element, "identity", strides, 0, rest)


def _sizes(text: str) -> tuple[int | None, ...]:
    return tuple(None if size == "?" else int(size) for size in re.findall(r"-?\d+|\?", text))


def _split_at_comma(text: str) -> tuple[str, str]:
    depth = 0
    for mark in re.finditer(r"->|[<>,]", text):
        if mark[0] == "," and depth == 0:
            return text[: mark.start()].strip(), text[mark.end() :].strip()
        depth += (mark[0] == "<") - (mark[0] == ">")
    return text.strip(), ""


def is_contiguous(type_: str | None) -> bool:
    """Whether the type alone shows that a memref's elements follow each other in order, without gaps."""
    memref, reach = shaped(type_), 1
    if memref is None or memref.layout != "strided":
        return memref is not None and memref.layout == "identity"
    for size, stride in reversed(list(zip(memref.shape, memref.strides, strict=False))):
        if size is None or (size != 1 and stride != reach):
            return False
        reach *= size
    return True

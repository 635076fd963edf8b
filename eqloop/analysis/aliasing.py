"""Whether two memrefs can share memory, and whether one can hold an element at two subscripts."""

from __future__ import annotations

from enum import Enum, auto

from eqloop.loops.purity import VIEWS
from eqloop.mlir.ir import Operation, Value
from eqloop.mlir.types import Shaped, scalar_bits, shaped

ALLOCATIONS = ("memref.alloc", "memref.alloca")
# Any other known op, such as a select or a loop, may hand on a memref that has another name too.
_SOURCES = {*ALLOCATIONS, "func.func", "func.call", "memref.distinct_objects", "memref.get_global"}


class Apart(Enum):
    PROVEN = auto()
    CHECKED = auto()  # by the run-time check ahead of the nest
    UNKNOWN = auto()


def underlying(memref: Value, within: Operation | None = None) -> Value:
    """Looks through views: all of them, or those taken inside `within`."""
    seen = {memref}
    while (op := memref.definer) and op.name in VIEWS and (within is None or within.defines(memref)):
        # A reinterpreted view may reach outside its source's range, so that range says nothing about it.
        if op.operands[0] in seen or (within is not None and op.name == "memref.reinterpret_cast"):
            break
        memref = op.operands[0]
        seen.add(memref)
    return memref


def element_bytes(type_: Shaped) -> int | None:
    bits = scalar_bits(type_.element)
    return None if bits is None else max(1, (1 << (bits - 1).bit_length()) // 8)


def are_apart(first: Value, second: Value, nest: Operation) -> Apart:
    origins = underlying(first), underlying(second)
    if origins[0] is not origins[1] and (_is_private(*origins) or _is_private(*reversed(origins))):
        return Apart.PROVEN
    return Apart.CHECKED if _is_measurable(first, nest) and _is_measurable(second, nest) else Apart.UNKNOWN


def are_unrelated(first: Value, second: Value) -> bool:
    """Whether they come from different sources, so that a promise of no aliasing covers them."""
    origins = underlying(first), underlying(second)
    makers = [origin.owner.name for origin in origins if origin.owner is not None and origin.owner.known]
    return origins[0] is not origins[1] and set(makers) <= _SOURCES and makers.count("memref.get_global") < 2


def is_injective(memref: Value, nest: Operation) -> Apart:
    """Whether different subscripts mean different elements. The check, if any, is on `underlying(memref, nest)`."""
    type_ = shaped(memref.type)
    if type_ is not None and (type_.layout == "identity" or _strides_nest(type_)):
        return Apart.PROVEN
    op = memref.definer
    if op is not None and op.name in ("memref.subview", "memref.cast") and all(op.properties.get("strides", [])):
        inherited = is_injective(op.operands[0], nest) if op.start > _start(op.operands[0]) else Apart.UNKNOWN
        if inherited is Apart.PROVEN or nest.defines(memref):
            return inherited
    return Apart.CHECKED if _is_measurable(memref, nest) else Apart.UNKNOWN


def _start(value: Value) -> int:
    return value.owner.start if value.owner else -1


def _strides_nest(type_: Shaped) -> bool:
    """Each stride steps over everything that the smaller ones reach."""
    axes = [(abs(stride), size) for stride, size in zip(type_.strides, type_.shape, strict=False) if stride is not None]
    if len(axes) != len(type_.shape):
        return False
    reach: int | None = 1
    for stride, size in sorted(axes, key=lambda axis: axis[0]):
        if size == 1:
            continue
        if reach is None or stride < reach:
            return False
        reach = None if size is None else reach + stride * (size - 1)
    return True


def _is_measurable(memref: Value, nest: Operation) -> bool:
    type_ = shaped(memref.type)
    if type_ is None or nest.defines(memref):
        return False
    return type_.layout != "opaque" and not type_.memory_space and element_bytes(type_) is not None


def _is_argument(value: Value) -> bool:
    owner = value.owner
    return owner is not None and owner.name == "func.func" and owner.known and value.block is owner.body


def _is_private(memref: Value, other: Value) -> bool:
    """Whether `other`, a different origin, cannot have been derived from `memref`."""
    maker, other_maker = memref.definer, other.definer
    is_source = _is_argument(other) or (other_maker is not None and other_maker.name in ALLOCATIONS)
    if maker is not None and maker.name == "memref.distinct_objects":
        return maker is other_maker
    if maker is not None:
        return maker.name in ALLOCATIONS and is_source
    return _is_argument(memref) and "llvm.noalias" in memref.attributes and is_source

"""Whether two memrefs can share memory, and whether one can hold an element at two subscripts."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto

from eqloop.loops.model import LoopOps
from eqloop.loops.purity import ALLOCATIONS, VIEWS, underlying
from eqloop.mlir.ir import Operation, Value
from eqloop.mlir.types import Shaped, complex_part, scalar_bits, shaped

# LLVM pads any other width in a way that depends on the machine: an i320 takes 40 bytes or 48.
_UNPADDED_BITS = (1, 8, 16, 32, 64, 128)
# For each op that uses a memref without handing it on, the positions among its operands at which it does so.
_CONSUMERS = {
    **dict.fromkeys(("memref.load", "affine.load", "memref.dim", "memref.dealloc"), (0,)),
    **dict.fromkeys(("memref.store", "affine.store"), (1,)),
    "memref.copy": (0, 1),
}


class Apart(Enum):
    PROVEN = auto()  # or promised by the user
    CHECKED = auto()  # by the run-time check ahead of the nest
    UNKNOWN = auto()


@dataclass(frozen=True)
class Aliasing:
    """The answers for the memrefs of one region."""

    region: LoopOps
    assume_no_alias: bool = False
    may_check: bool = True  # the output may compare pointers and strides at run time

    def apart(self, first: Value, second: Value) -> Apart:
        origins = underlying(first), underlying(second)
        if origins[0] is not origins[1] and (_is_private(*origins) or _is_private(*reversed(origins))):
            return Apart.PROVEN
        if self.assume_no_alias and _are_unrelated(*origins):
            return Apart.PROVEN
        is_checked = first is not second and self.is_measurable(first) and self.is_measurable(second)
        return Apart.CHECKED if is_checked else Apart.UNKNOWN

    def injective(self, memref: Value) -> Apart:
        """Whether different subscripts mean different elements. A check is on the memref without the region's views."""
        type_ = shaped(memref.type)
        if type_ is not None and (type_.layout == "identity" or _strides_nest(type_)):
            return Apart.PROVEN
        op = memref.definer
        if op is not None and op.name in ("memref.subview", "memref.cast") and all(op.properties.get("strides", [])):
            inherited = self.injective(op.operands[0]) if op.start > _start(op.operands[0]) else Apart.UNKNOWN
            if inherited is Apart.PROVEN or self.region.defines(memref):
                return inherited
        return Apart.CHECKED if self.is_measurable(memref) else Apart.UNKNOWN

    def stride_source(self, memref: Value) -> Value | None:
        """If its last stride is known only at run time: the memref from outside the region that has the same one."""
        type_, op = shaped(memref.type), memref.definer
        if type_ is None or type_.layout != "strided" or type_.strides[-1:] != (None,):
            return None
        if op is None or not self.region.defines(memref):
            return memref if self.is_measurable(memref) else None
        keeps_rows = (
            op.name == "memref.subview" and op.properties["strides"][-1] == 1 and op.properties["sizes"][-1] != 1
        )
        return self.stride_source(op.operands[0]) if keeps_rows else None

    def is_measurable(self, memref: Value) -> bool:
        type_ = shaped(memref.type)
        if not self.may_check or type_ is None or self.region.defines(memref):
            return False
        return type_.layout != "opaque" and not type_.memory_space and element_bytes(type_) is not None


def element_bytes(type_: Shaped) -> int | None:
    part = complex_part(type_.element)
    bits = scalar_bits(part or type_.element)
    return max(1, bits // 8) * (2 if part else 1) if bits in _UNPADDED_BITS else None


def local_allocation(memref: Value) -> Operation | None:
    """The op that allocates the memref, if its memory can be reached only through that op's result and its views."""
    origin = underlying(memref)
    if origin.definer is None or origin.definer.name not in ALLOCATIONS:
        return None
    names = [origin]
    for name in names:
        for op in dict.fromkeys(use.op for use in name.uses):
            positions = {position for position, operand in enumerate(op.operands) if operand is name}
            if op.known and op.name in VIEWS:
                names += [view for view in op.results if view not in names]
            elif not op.known or not positions.issubset(_CONSUMERS.get(op.name, ())):
                return None
    return origin.definer


def _are_unrelated(first: Value, second: Value) -> bool:
    """Whether each has a source of its own. Any other op, known or not, may give a second name to a memref."""
    sources = _source(first), _source(second)
    return None not in sources and sources[0] != sources[1]


def _source(memref: Value) -> Value | str | None:
    op = memref.definer
    if op is None:
        return memref if _is_argument(memref) else None
    if op.name == "memref.distinct_objects":
        given = underlying(op.operands[op.results.index(memref)])
        return _source(given) if _start(given) < op.start else None
    if op.name == "memref.get_global":
        return str(op.properties["name"])
    return memref if op.name in ALLOCATIONS else None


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

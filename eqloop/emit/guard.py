"""The run-time check that the memrefs of a nest do not overlap."""

from __future__ import annotations

from eqloop.analysis.aliasing import element_bytes
from eqloop.analysis.linear import Linear, maximum, minimum
from eqloop.emit.addresses import sizes_of
from eqloop.emit.arithmetic import compute
from eqloop.emit.code import Name
from eqloop.emit.copies import Copier
from eqloop.mlir.ir import Value
from eqloop.mlir.types import shaped


def apart_conditions(copier: Copier) -> list[Name]:
    builder, conditions = copier.builder, []
    for first, second in copier.analysis.dependences.checked_pairs:
        (begin, end), (other_begin, other_end) = _byte_range(copier, first), _byte_range(copier, second)
        below, above = builder.compare("ule", end, other_begin), builder.compare("ule", other_end, begin)
        conditions.append(builder.binary("ori", below, above, "apart"))
    return conditions


def layout_conditions(copier: Copier) -> list[Name]:
    """That run-time strides are those of rows laid one after another, so that no element has two subscripts."""
    builder, conditions = copier.builder, []
    for memref in copier.analysis.dependences.checked_layouts:
        _, sizes, strides = _layout(copier, memref)
        reach = Linear(1)
        for size, stride in reversed(list(zip(sizes, strides, strict=True))):
            conditions.append(builder.compare("sge", compute(builder, stride), compute(builder, reach)))
            reach += stride * (size - 1)
    return conditions


def _byte_range(copier: Copier, memref: Value) -> tuple[Name, Name]:
    builder, name, type_ = copier.builder, copier.outside(memref), shaped(memref.type)
    assert type_ is not None
    text = f" : {name.type} -> index"
    pointer = Linear.of(builder.pure("address", "index", "memref.extract_aligned_pointer_as_index ", name, text))
    begin, sizes, strides = _layout(copier, memref)
    end = begin + 1
    if type_.layout == "identity":
        end = sizes[0] * strides[0] if sizes else end
    else:
        for size, stride in zip(sizes, strides, strict=True):
            reach = Linear.of(compute(builder, stride * (size - 1)))
            begin, end = begin + minimum(reach, Linear()), end + maximum(reach, Linear())
    scale = element_bytes(type_) or 1
    return compute(builder, pointer + begin * scale, hint="begin"), compute(builder, pointer + end * scale, hint="end")


def _layout(copier: Copier, memref: Value) -> tuple[Linear, list[Linear], list[Linear]]:
    """The offset, the sizes and the strides, in elements."""
    name, type_ = copier.outside(memref), shaped(memref.type)
    assert type_ is not None
    rank = len(type_.shape)
    sizes = sizes_of(copier, name)
    if type_.layout == "identity":
        strides = [Linear(1)]
        for size in reversed(sizes[1:]):
            strides.insert(0, strides[0] * size)
        return Linear(), sizes, strides
    types = [f"memref<{type_.element}>", *["index"] * (1 + 2 * rank)]
    text = f" : {name.type} -> {', '.join(types)}"
    parts = copier.builder.pure_results(
        [("layout", x) for x in types], ["memref.extract_strided_metadata ", name, text]
    )
    return Linear.of(parts[1]), sizes, [Linear.of(stride) for stride in parts[2 + rank :]]

"""The run-time check ahead of a nest: that its memrefs do not overlap, and what else its new code takes for granted."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial, reduce

from eqloop.analysis.aliasing import element_bytes, local_allocation
from eqloop.analysis.extremes import Requirement
from eqloop.analysis.linear import Linear, Variable, maximum, minimum
from eqloop.emit.arithmetic import compute
from eqloop.emit.code import Name
from eqloop.emit.copies import Copier
from eqloop.emit.lanes import Lane
from eqloop.emit.lanewise import both
from eqloop.emit.layouts import dimension, layout_of
from eqloop.emit.spans import Spans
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
        _, sizes, strides = layout_of(builder, copier.outside(memref))
        reach = Linear(1)
        for size, stride in reversed(list(zip(sizes, strides, strict=True))):
            conditions.append(builder.compare("sge", compute(builder, stride), compute(builder, reach)))
            reach += stride * (size - 1)
    return conditions


def unit_stride_condition(copier: Copier, memref: Value) -> Name:
    builder = copier.builder
    return builder.compare(
        "eq", compute(builder, layout_of(builder, copier.outside(memref)).strides[-1]), builder.constant(1)
    )


def inside_conditions(copier: Copier, memref: Value, highest: Mapping[int, Linear]) -> list[Name]:
    """That those subscripts are inside the memref, and that it is there: C passes null for a missing array."""
    builder, name = copier.builder, copier.outside(memref)
    conditions = [
        builder.compare("slt", compute(builder, copier.linear(subscript, Lane())), dimension(builder, name, axis))
        for axis, subscript in highest.items()
    ]
    if local_allocation(memref) is None:
        conditions.append(builder.compare("ne", _pointer(copier, memref), builder.constant(0)))
    return conditions


def required_conditions(copier: Copier, requirements: Iterable[Requirement]) -> list[Name]:
    builder, limits, lowest = copier.builder, dict[Variable, int](), dict[Linear, int]()
    for needed in requirements:
        for form in needed.naturals:
            limits |= {x: min(needed.limit, limits.get(x, needed.limit)) for x in form.variables()}
            lowest[form - form.constant] = min(form.constant, lowest.get(form - form.constant, form.constant))
    values = (compute(builder, copier.linear(form + constant, Lane())) for form, constant in lowest.items())
    conditions = [builder.compare("sge", value, builder.constant(0)) for value in values]
    for variable, limit in limits.items():
        if max(-variable.low, variable.high) > limit:
            shifted = compute(builder, copier.linear(Linear(limit, {variable: 1}), Lane()))
            conditions.append(builder.compare("ule", shifted, builder.constant(2 * limit)))
    return conditions


def joined(copier: Copier, conditions: list[Name], requirements: Iterable[Requirement]) -> Name:
    """A size from memory may be poison if the loops that use it are empty, so those are tested first."""
    builder, must_enter = copier.builder, copier.analysis.extremes.must_enter
    loops = dict.fromkeys(
        loop for needed in requirements for value in needed.values for loop in must_enter(value) or ()
    )
    tests = [Spans(copier).has_iteration(loop, Lane()) for loop in loops]
    return reduce(partial(both, builder), [*tests, builder.all_of(conditions)])


def _pointer(copier: Copier, memref: Value) -> Name:
    name = copier.outside(memref)
    return copier.builder.pure(
        "address", "index", "memref.extract_aligned_pointer_as_index ", name, f" : {name.type} -> index"
    )


def _byte_range(copier: Copier, memref: Value) -> tuple[Name, Name]:
    builder, pointer, type_ = copier.builder, Linear.of(_pointer(copier, memref)), shaped(memref.type)
    assert type_ is not None
    begin, sizes, strides = layout_of(builder, copier.outside(memref))
    end = begin + 1
    if type_.layout == "identity":
        end = sizes[0] * strides[0] if sizes else end
    else:
        for size, stride in zip(sizes, strides, strict=True):
            reach = Linear.of(compute(builder, stride * (size - 1)))
            begin, end = begin + minimum(reach, Linear()), end + maximum(reach, Linear())
    scale = element_bytes(type_) or 1
    return compute(builder, pointer + begin * scale, hint="begin"), compute(builder, pointer + end * scale, hint="end")

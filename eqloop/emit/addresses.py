"""Writes loads and stores anew from their subscripts, so that equal addresses can be recognised."""

from __future__ import annotations

import math
import re
from dataclasses import replace
from functools import cache

from eqloop.analysis.bands import axis_of
from eqloop.analysis.effects import Access
from eqloop.analysis.extremes import Requirement
from eqloop.analysis.linear import Linear
from eqloop.analysis.speculation import safety_of
from eqloop.emit.affine_forms import index_value, inline, is_affine
from eqloop.emit.arithmetic import compute
from eqloop.emit.builder import Builder
from eqloop.emit.code import Address, Load, Name, Store, Text, commas
from eqloop.emit.copies import Copier
from eqloop.emit.guard import inside_conditions, unit_stride_condition
from eqloop.emit.lanes import Lane
from eqloop.emit.lanewise import splat, vector_type
from eqloop.emit.layouts import Layout, dimension, layout_of, sizes_of
from eqloop.mlir.types import shaped


class Memory:
    """With `unit_strides`, each last stride that is known only at run time is checked to be 1."""

    def __init__(self, copier: Copier, unit_strides: bool) -> None:
        self._unit_strides = unit_strides
        self._copier = copier
        self._builder = copier.builder
        self.checks: list[Name] = []  # what the addresses take for granted
        self.requirements: list[Requirement] = []  # likewise
        self.speculates = cache(self._speculates)

    def _speculates(self, load: Access) -> bool:
        """Whether it may also run where its branch is not taken."""
        if (safety := safety_of(self._copier.analysis, load)) is None:
            return False
        self.checks += inside_conditions(self._copier, load.memref, safety.highest)
        self.requirements.append(safety.needed)
        return True

    def load(self, address: Address, hint: str = "") -> Name:
        value = self._builder.name(hint or address.source.op.results[0].base[1:], address.type)
        self._builder.add(Load(address, value))
        return value

    def store(self, address: Address, value: Name, when: Name | None = None) -> None:
        self._builder.add(Store(address, value, when))

    def address(self, access: Access, lane: Lane, width: int | None = None, mask: Name | None = None) -> Address:
        """One element, or a vector of that width."""
        subscripts = [self._copier.linear(subscript, lane) for subscript in access.subscripts or ()]
        if (window := lane.windows.get(access)) is not None:
            memref, subscripts = self._flatten(access, lane, window.buffer, window.subscripts(subscripts, lane))
            return address_at(self._builder, access, memref, tuple(subscripts), width, mask, window.buffer)
        by_axis: dict[object, Linear] = dict(enumerate(subscripts))
        memref, subscripts = self._flatten(access, lane, self._copier.scalar(access.memref, lane), by_axis)
        analysis = self._copier.analysis
        if self._unit_strides and (source := analysis.aliasing.stride_source(access.memref)):
            self.checks.append(unit_stride_condition(self._copier, source))
            memref = self._with_unit_stride(memref)
        address = address_at(self._builder, access, memref, tuple(subscripts), width, mask)
        if not analysis.aliasing.may_check or not (coordinates := analysis.delinearization.coordinates.get(access)):
            return address
        return replace(address, coordinates=tuple(self._copier.linear(form, lane) for form in coordinates))

    def _flatten(
        self, access: Access, lane: Lane, memref: Name, by_axis: dict[object, Linear]
    ) -> tuple[Name, list[Linear]]:
        copier, container, subscripts = self._copier, shaped(memref.type), list(by_axis.values())
        assert container is not None
        joined = set()
        for loop in (loop for loops in lane.flattened for loop in loops[1:]):
            if (axis := axis_of(copier.analysis, access, loop)) not in by_axis:
                continue
            joined.add(axis := list(by_axis).index(axis))
            if container.shape[axis] is None:
                columns = copier.linear(copier.analysis.extent(loop).upper[0], lane)
                size = dimension(self._builder, memref, axis)
                self.checks.append(self._builder.compare("eq", size, compute(self._builder, columns)))
        if not joined:
            return memref, subscripts
        groups: list[list[int]] = []
        for axis in range(len(subscripts)):
            groups += [[]] * (axis not in joined or not groups)
            groups[-1] = [*groups[-1], axis]
        view = self._collapsed(memref, groups)
        view.axes = tuple(group[-1] for group in groups)
        return view, [subscripts[axis] for axis in view.axes]

    def _collapsed(self, memref: Name, groups: list[list[int]]) -> Name:
        """As memref.collapse_shape gives it, but by an op that lowers without --expand-strided-metadata."""
        container, lengths = shaped(memref.type), sizes_of(self._builder, memref)
        assert container is not None
        sizes = [math.prod((lengths[axis] for axis in group), start=Linear(1)) for group in groups]
        strides = [math.prod(sizes[axis + 1 :], start=Linear(1)) for axis in range(len(sizes))]
        shape = "".join("?x" if size.terms else f"{size.number}x" for size in sizes)
        type_ = f"memref<{', '.join(filter(None, [shape + container.element, container.memory_space]))}>"
        return self._view(memref, Layout(Linear(), sizes, strides), type_)

    def _with_unit_stride(self, memref: Name) -> Name:
        """MLIR would fold a memref.cast into the vector ops, and then refuse those."""
        layout, type_ = layout_of(self._builder, memref), re.sub(r"\?(?= ?\])", "1", memref.type, count=1)
        return self._view(memref, layout._replace(strides=[*layout.strides[:-1], Linear(1)]), type_)

    def _view(self, memref: Name, layout: Layout, type_: str) -> Name:
        offset, sizes, strides = (
            commas(compute(self._builder, x, hint="size") if x.terms else str(x.number) for x in numbers)
            for numbers in ([layout.offset], layout.sizes, layout.strides)
        )
        text: Text = [" to offset: [", *offset, "], sizes: [", *sizes, "], strides: [", *strides, "]"]
        return self._builder.pure(
            memref.hint, type_, "memref.reinterpret_cast ", memref, *text, f" : {memref.type} to {type_}"
        )


def load_beside(builder: Builder, address: Address, offset: int, width: int) -> Name:
    """A vector from that far along the address's row."""
    subscripts = (*address.subscripts[:-1], address.subscripts[-1] + offset)
    wide = address_at(builder, address.source, address.memref, subscripts, width, buffer=address.buffer)
    value = builder.name("row", wide.type)
    builder.add(Load(wide, value))
    return value


def address_at(
    builder: Builder,
    access: Access,
    memref: Name,
    subscripts: tuple[Linear, ...],
    width: int | None,
    mask: Name | None = None,
    buffer: Name | None = None,
) -> Address:
    container = shaped(memref.type)
    assert container is not None
    type_ = container.element if width is None else vector_type(width, container.element)
    from_affine = access.op.name.startswith("affine")
    # MLIR's affine passes take an affine.vector_load or an affine.vector_store for one element.
    affine = from_affine and builder.affine_accesses and width is None and all(map(is_affine, subscripts))
    indices: list[Text] = [inline(builder, x) if affine else [index_value(builder, x, from_affine)] for x in subscripts]
    where: Text = [memref, "[", *commas(indices), "]"]
    location = f" {access.op.location}" * bool(access.op.location)
    dialect = "affine" if affine else "memref" if width is None else "vector"
    load: Text
    if mask is not None:
        filler = splat(builder, 0, type_)
        types = f" : {memref.type}, {mask.type}, {type_}"
        load = ["vector.maskedload ", *where, ", ", mask, ", ", filler, f"{types} into {type_}{location}"]
    else:
        types = (f" : {memref.type}" if width is None else f" : {memref.type}, {type_}") + location
        load = [f"{dialect}.load ", *where, types]
    return Address(access, memref, subscripts, width or 1, type_, mask, load, where, dialect, buffer=buffer)

"""Writes loads and stores anew from their subscripts, so that equal addresses can be recognised."""

from __future__ import annotations

import math

from eqloop.analysis.bands import axis_of
from eqloop.analysis.effects import Access
from eqloop.analysis.linear import Linear
from eqloop.emit.affine_forms import index_value, inline, is_affine
from eqloop.emit.arithmetic import compute
from eqloop.emit.builder import Builder
from eqloop.emit.code import Address, Load, Name, Store, Text, commas
from eqloop.emit.copies import Copier
from eqloop.emit.lanes import Lane
from eqloop.mlir.types import shaped


def vector_type(width: int, element: str | None) -> str:
    return f"vector<{width}x{element}>"


class Memory:
    def __init__(self, copier: Copier) -> None:
        self._copier = copier
        self._builder = copier.builder
        self.row_checks: list[Name] = []  # what flattening takes for granted about run-time sizes

    def load(self, address: Address) -> Name:
        value = self._builder.name(address.source.op.results[0].base[1:], address.type)
        self._builder.add(Load(address, value))
        return value

    def store(self, address: Address, value: Name) -> None:
        self._builder.add(Store(address, value))

    def address(self, access: Access, lane: Lane, width: int | None = None, mask: Name | None = None) -> Address:
        """One element, or a vector of that width."""
        subscripts = [self._copier.linear(subscript, lane) for subscript in access.subscripts or ()]
        memref, subscripts = self._flatten(access, lane, subscripts)
        return address_at(self._builder, access, memref, tuple(subscripts), width, mask)

    def _flatten(self, access: Access, lane: Lane, subscripts: list[Linear]) -> tuple[Name, list[Linear]]:
        copier, container = self._copier, shaped(access.memref.type)
        memref = copier.scalar(access.memref, lane)
        assert container is not None
        joined = set()
        for loop in (loop for loops in lane.flattened for loop in loops[1:]):
            if (axis := axis_of(copier.analysis, access, loop)) is None:
                continue
            joined.add(axis)
            if container.shape[axis] is None:
                columns = copier.linear(copier.analysis.extent(loop).upper[0], lane)
                size = dimension(copier, memref, axis)
                self.row_checks.append(self._builder.compare("eq", size, compute(self._builder, columns)))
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
        container, lengths = shaped(memref.type), sizes_of(self._copier, memref)
        assert container is not None
        sizes = [math.prod((lengths[axis] for axis in group), start=Linear(1)) for group in groups]
        strides = [math.prod(sizes[axis + 1 :], start=Linear(1)) for axis in range(len(sizes))]
        shape = "".join("?x" if size.terms else f"{size.number}x" for size in sizes)
        type_ = f"memref<{', '.join(filter(None, [shape + container.element, container.memory_space]))}>"
        listed_sizes, listed_strides = (
            commas(compute(self._builder, x, hint="size") if x.terms else str(x.number) for x in numbers)
            for numbers in (sizes, strides)
        )
        text: Text = [" to offset: [0], sizes: [", *listed_sizes, "], strides: [", *listed_strides, "]"]
        return self._builder.pure(
            memref.hint, type_, "memref.reinterpret_cast ", memref, *text, f" : {memref.type} to {type_}"
        )


def address_at(
    builder: Builder,
    access: Access,
    memref: Name,
    subscripts: tuple[Linear, ...],
    width: int | None,
    mask: Name | None = None,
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
    load: Text
    if mask is not None:
        zero = "0.0" if container.element.startswith("f") else "0"
        filler = builder.pure("zero", type_, f"arith.constant dense<{zero}> : {type_}")
        types = f" : {memref.type}, {mask.type}, {type_}"
        load = ["vector.maskedload ", *where, ", ", mask, ", ", filler, f"{types} into {type_}{location}"]
        store: tuple[Text, Text] = (["vector.maskedstore ", *where, ", ", mask, ", "], [types + location])
    else:
        dialect = "affine" if affine else "memref" if width is None else "vector"
        types = (f" : {memref.type}" if width is None else f" : {memref.type}, {type_}") + location
        load = [f"{dialect}.load ", *where, types]
        store = ([f"{dialect}.store "], [", ", *where, types])
    return Address(access, memref, subscripts, width or 1, type_, mask, load, store)


def sizes_of(copier: Copier, memref: Name) -> list[Linear]:
    type_ = shaped(memref.type)
    assert type_ is not None
    return [Linear.of(dimension(copier, memref, at)) if n is None else Linear(n) for at, n in enumerate(type_.shape)]


def dimension(copier: Copier, memref: Name, axis: int) -> Name:
    builder = copier.builder
    return builder.pure("size", "index", "memref.dim ", memref, ", ", builder.constant(axis), f" : {memref.type}")

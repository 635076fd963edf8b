"""A memref's offset, sizes and strides, from its type or at run time."""

from __future__ import annotations

from typing import NamedTuple

from eqloop.analysis.linear import Linear
from eqloop.emit.builder import Builder
from eqloop.emit.code import Name
from eqloop.mlir.types import shaped


class Layout(NamedTuple):
    """In elements."""

    offset: Linear
    sizes: list[Linear]
    strides: list[Linear]


def layout_of(builder: Builder, memref: Name) -> Layout:
    type_, sizes = shaped(memref.type), sizes_of(builder, memref)
    assert type_ is not None
    if type_.layout == "identity":
        strides = [Linear(1)]
        for size in reversed(sizes[1:]):
            strides.insert(0, strides[0] * size)
        return Layout(Linear(), sizes, strides)
    types = [f"memref<{type_.element}>", *["index"] * (1 + 2 * len(sizes))]
    text = f" : {memref.type} -> {', '.join(types)}"
    parts = builder.pure_results([("layout", x) for x in types], ["memref.extract_strided_metadata ", memref, text])
    pairs = zip((type_.offset, *type_.strides), (parts[1], *parts[2 + len(sizes) :]), strict=False)
    offset, *strides = (Linear.of(name) if number is None else Linear(number) for number, name in pairs)
    return Layout(offset, sizes, strides)


def sizes_of(builder: Builder, memref: Name) -> list[Linear]:
    type_ = shaped(memref.type)
    assert type_ is not None
    return [Linear.of(dimension(builder, memref, at)) if n is None else Linear(n) for at, n in enumerate(type_.shape)]


def dimension(builder: Builder, memref: Name, axis: int) -> Name:
    return builder.pure("size", "index", "memref.dim ", memref, ", ", builder.constant(axis), f" : {memref.type}")

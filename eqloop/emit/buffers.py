"""The buffers that the emitted code allocates. Each thread has its own, and one that nothing reads is left out."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from eqloop.emit.builder import Builder
from eqloop.emit.code import Block, Line, Load, Name, Store, Text, blocks_of, commas, walk_nodes
from eqloop.mlir.ir import Value

_ALIGNMENT = 64


class _Allocation(NamedTuple):
    buffer: Name
    sizes: list[Name]
    block: Block
    is_kept: bool = False  # whether or not it is read


class Buffers:
    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._allocations: list[_Allocation] = []

    def new(self, hint: str, shape: Sequence[int | Name], element: str) -> Name:
        """The sizes that are names must come from outside the region."""
        block, dimensions = self._builder.thread_block, "".join(f"{x}x" if isinstance(x, int) else "?x" for x in shape)
        buffer = Name(hint=hint, type=f"memref<{dimensions}{element}>", level=block.level)
        self._allocations.append(_Allocation(buffer, [x for x in shape if isinstance(x, Name)], block))
        return buffer

    def like(self, memref: Value) -> Name:
        """In place of one with a static shape, which ops of the source go on using."""
        block = self._builder.thread_block
        buffer = Name(hint=memref.base[1:], type=memref.type or "", level=block.level, origin=memref)
        self._allocations.append(_Allocation(buffer, [], block, is_kept=True))
        return buffer

    def allocate(self) -> None:
        """Once loads have been forwarded, and so it is known which buffers are still read."""
        if not self._allocations:
            return
        read = {x.address.buffer for x in walk_nodes(self._builder.main.nodes) if isinstance(x, Load)}
        read |= {x.buffer for x in self._allocations if x.is_kept}
        _drop_stores(self._builder.main, {x.buffer for x in self._allocations} - read)
        for buffer, sizes, block, _ in reversed(self._allocations):
            if buffer in read:
                # On the heap, since a stack allocation in a loop is not given back until the function returns.
                tail = f") {{alignment = {_ALIGNMENT} : i64}} : {buffer.type}"
                text: Text = [buffer, " = memref.alloc(", *commas(sizes), tail]
                block.nodes.insert(0, Line(text, [buffer]))
                end = len(block.nodes) - (1 if block.has_terminator else 0)
                block.nodes.insert(end, Line(["memref.dealloc ", buffer, f" : {buffer.type}"]))


def _drop_stores(block: Block, buffers: set[Name]) -> None:
    block.nodes = [x for x in block.nodes if not (isinstance(x, Store) and x.address.buffer in buffers)]
    for inner in (inner for node in block.nodes for inner in blocks_of(node)):
        _drop_stores(inner, buffers)

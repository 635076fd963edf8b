"""A region as loops around runs of statements. Loop-carried values live in cells, not in SSA."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import TypeAlias

from eqloop.loops.branches import with_arms
from eqloop.loops.headers import Header
from eqloop.mlir import ir
from eqloop.mlir.derived import Derived
from eqloop.mlir.ir import Module, Operation, Value
from eqloop.mlir.source import Place

LOADS = ("memref.load", "affine.load")
STORES = ("memref.store", "affine.store")
BY_ITEM = 2**19  # rules/buffered-fission.egg adds this to the number of an item
BUFFERIZE_FIRST = "eqloop optimizes loops on memrefs, so bufferize first, as with mlir-opt --one-shot-bufferize"
_OFFLOADING = (
    *("gpu.module", "gpu.func", "gpu.launch", "spirv.module"),
    *("omp.target", "acc.parallel", "acc.kernels", "acc.serial"),
)


@dataclass(eq=False)
class Cell:
    """A carried value or a reduction. A perfect nest that threads one value through has one cell for it."""

    name: str
    type: str
    op: Operation  # the outermost loop that carries it
    reducer: ir.Region | str | None = None  # of a parallel loop: an scf.reduce region, or an affine kind


@dataclass(frozen=True)
class Declare:
    """Starts the cells of the loop that follows. An affine.parallel gives no values."""

    cells: tuple[Cell, ...]
    values: tuple[Value, ...]


@dataclass(frozen=True)
class Yield:
    """Assigns all the cells at once, or adds to them if they are reductions."""

    cells: tuple[Cell, ...]
    values: tuple[Value, ...]


Item: TypeAlias = Operation | Declare | Yield


def used_values(item: Item) -> Iterator[Value]:
    return (x for op in item.walk() for x in op.operands) if isinstance(item, Operation) else iter(item.values)


@dataclass(eq=False)
class Run:
    """What lies between two loops. Runs are numbered from 1 through their region, in source order."""

    number: int
    loop: Loop
    items: list[Item]

    @property
    def operations(self) -> list[Operation]:
        return [item for item in self.items if isinstance(item, Operation)]

    @cached_property
    def statements(self) -> list[range]:
        """The positions of each store with what leads up to it, and then of whatever follows the last store."""
        ops = ((at, item) for at, item in enumerate(self.items[:-1], 1) if isinstance(item, Operation))
        ends = [at for at, op in ops if any(inner.name in STORES for inner in with_arms(op))]
        return [range(*pair) for pair in pairwise([0, *ends, len(self.items)])]

    def positions(self, first: int = 1, last: int = sys.maxsize) -> range:
        """Of the items in these statements, which are numbered from 1. `BY_ITEM + k` is the kth item instead."""
        chosen = self.statements[0 if first > BY_ITEM else first - 1 : last]
        start = first - BY_ITEM - 1 if first > BY_ITEM else chosen[0].start if chosen else 0
        stop = min(last - BY_ITEM, len(self.items)) if last > BY_ITEM else chosen[-1].stop if chosen else 0
        return range(start, stop) if chosen and start < stop else range(0)


@dataclass(eq=False)
class Loop:
    """One dimension of a loop op."""

    name: str  # unique in the region
    op: Operation
    header: Header
    parent: Loop | None
    cells: tuple[Cell, ...]
    body: list[Loop | Run] = field(default_factory=list)

    @property
    def parallel(self) -> bool:
        return self.op.name.endswith("parallel")

    @property
    def affine(self) -> bool:
        return self.op.name.startswith("affine")

    @property
    def reduces(self) -> bool:
        return self.parallel and bool(self.cells)

    @cached_property
    def path(self) -> tuple[Loop, ...]:
        """From the outermost loop of its nest down to this one."""
        return (*self.parent.path, self) if self.parent else (self,)

    @cached_property
    def inner(self) -> tuple[Loop, ...]:
        """All loops inside, at any depth."""
        return tuple(loop for child in self.body if isinstance(child, Loop) for loop in (child, *child.inner))

    @cached_property
    def runs(self) -> tuple[Run, ...]:
        return tuple(run for child in self.body for run in runs_of(child))

    def __str__(self) -> str:
        return f"%{self.name}"

    __repr__ = __str__


def runs_of(part: Loop | Run) -> tuple[Run, ...]:
    return part.runs if isinstance(part, Loop) else (part,)


def shared_loops(first: Run, second: Run) -> list[Loop]:
    return [loop for loop, other in zip(first.loop.path, second.loop.path, strict=False) if loop is other]


class LoopOps(tuple[Operation, ...]):
    """Loop ops of one block, in order, taken as one."""

    def defines(self, value: Value) -> bool:
        return any(op.defines(value) for op in self)

    @property
    def size(self) -> int:
        return sum(op.size for op in self)

    def walk(self) -> Iterator[Operation]:
        return (inner for op in self for inner in op.walk())


@dataclass(eq=False)
class Region:
    """One nest, or several that follow each other."""

    module: Module
    nests: tuple[Loop, ...]  # the outermost loop of each
    cell_of: dict[Value, Cell]  # iter_args and loop results
    # Arithmetic on indices and on values from outside, which cannot fault. It can be computed wherever it is needed.
    recomputable: set[Operation]
    floating: set[Operation]  # the part of it that lies beside loops, and belongs to no run

    @cached_property
    def ops(self) -> LoopOps:
        return LoopOps(nest.op for nest in self.nests)

    @cached_property
    def loops(self) -> dict[str, Loop]:
        return {loop.name: loop for nest in self.nests for loop in (nest, *nest.inner)}

    @cached_property
    def loop_of(self) -> dict[Value, Loop]:
        return {loop.header.index: loop for loop in self.loops.values()}

    @cached_property
    def runs(self) -> tuple[Run, ...]:
        return tuple(run for nest in self.nests for run in nest.runs)

    @cached_property
    def definitions(self) -> dict[Value | Cell, tuple[Run, int]]:
        """Where each value that cannot be recomputed is defined, and each cell declared."""
        found: dict[Value | Cell, tuple[Run, int]] = {}
        for run in self.runs:
            for position, item in enumerate(run.items):
                if isinstance(item, Declare):
                    found |= dict.fromkeys(item.cells, (run, position))
                elif isinstance(item, Operation) and item not in self.recomputable:
                    found |= dict.fromkeys(item.results, (run, position))
        return found

    def needs(self, item: Item) -> list[Value | Cell]:
        """The values and the cells that must be in scope for it."""
        assigned = item.cells if isinstance(item, Yield) else ()
        return [*(self.cell_of.get(value, value) for value in used_values(item)), *assigned]

    @cached_property
    def function(self) -> str:
        for op in self.ops[0].ancestors():
            symbols = [item.text[1:].strip('"') for item in op.items if item.kind == "SYMBOL"]
            if name := op.properties.get("name") or next(iter(symbols), None):
                return str(name)
        return ""

    @cached_property
    def has_branches(self) -> bool:
        return any(op.name == "scf.if" for run in self.runs for op in run.operations)

    @cached_property
    def is_rewritten(self) -> bool:
        """Whether the normal form has changed its text."""
        spans = self.module.source.rewrites if isinstance(self.module.source, Derived) else ()
        return any(span.start <= op.start < span.end for span in spans for op in self.ops)

    @cached_property
    def copies(self) -> dict[Loop, Operation]:
        """The nests that the user's file has as a memref.copy, each with that op."""
        spans = self.module.source.rewrites if isinstance(self.module.source, Derived) else ()
        spans = tuple(span for span in spans if span.original.name == "memref.copy")
        return {nest: x.original for nest in self.nests for x in spans if x.start <= nest.op.start < x.end}

    @property
    def device(self) -> Operation | None:
        """The op around the region that sends it to an accelerator."""
        return next((op for op in self.ops[0].ancestors() if op.name in _OFFLOADING), None)

    @property
    def is_in_parallel(self) -> bool:
        """Whether several threads may be running it."""
        return any(op.name.endswith(("parallel", "forall")) for op in self.ops[0].ancestors())

    @property
    def place(self) -> Place:
        return self.module.place(self.ops[0])

    @property
    def line(self) -> int:
        return self.line_of(self.ops[0])

    def line_of(self, op: Operation) -> int:
        return self.module.source.line(op.start)

    def run(self, number: int) -> Run:
        return self.runs[number - 1]

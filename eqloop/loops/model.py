"""A nest as loops around runs of statements. Loop-carried values live in cells, not in SSA."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

from eqloop.loops.headers import Header
from eqloop.mlir.ir import Module, Operation, Region, Value

_OFFLOADING = (
    *("gpu.module", "gpu.func", "gpu.launch", "spirv.module"),
    *("omp.target", "acc.parallel", "acc.kernels", "acc.serial"),
)
ALL_RUNS = range(sys.maxsize)  # a part of a loop is a range of the numbers of its runs


@dataclass(eq=False)
class Cell:
    """A carried value or a reduction. A perfect nest that threads one value through has one cell for it."""

    name: str
    type: str
    op: Operation  # the outermost loop that carries it
    reducer: Region | str | None = None  # of a parallel loop: an scf.reduce region, or an affine kind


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


Statement: TypeAlias = Operation | Declare | Yield


@dataclass(eq=False)
class Run:
    """Consecutive statements between loops. Runs are numbered from 1, in source order."""

    number: int
    loop: Loop
    statements: list[Statement]

    @property
    def operations(self) -> list[Operation]:
        return [statement for statement in self.statements if isinstance(statement, Operation)]

    def used_values(self) -> Iterator[Value]:
        for statement in self.statements:
            if isinstance(statement, Operation):
                yield from (value for op in statement.walk() for value in op.operands)
            else:
                yield from statement.values


@dataclass(eq=False)
class Loop:
    """One dimension of a loop op."""

    name: str  # unique in the nest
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
        """From the root down to this loop."""
        return (*self.parent.path, self) if self.parent else (self,)

    @cached_property
    def inner(self) -> tuple[Loop, ...]:
        """All loops inside, at any depth."""
        return tuple(loop for child in self.body if isinstance(child, Loop) for loop in (child, *child.inner))

    @cached_property
    def runs(self) -> tuple[Run, ...]:
        return tuple(run for child in self.body for run in (child.runs if isinstance(child, Loop) else (child,)))

    def inner_of(self, part: range) -> list[Loop]:
        """The loops inside that hold any of the runs with these numbers."""
        return [loop for loop in self.inner if any(run.number in part for run in loop.runs)]

    def __str__(self) -> str:
        return f"%{self.name}"

    __repr__ = __str__


@dataclass(eq=False)
class Nest:
    module: Module
    root: Loop
    cell_of: dict[Value, Cell]  # iter_args and loop results
    # Speculatable arithmetic between loops. It belongs to no run, and is computed wherever it is needed.
    floating: set[Operation]

    @property
    def op(self) -> Operation:
        return self.root.op

    @cached_property
    def loops(self) -> dict[str, Loop]:
        return {loop.name: loop for loop in (self.root, *self.root.inner)}

    @cached_property
    def loop_of(self) -> dict[Value, Loop]:
        return {loop.header.index: loop for loop in self.loops.values()}

    @cached_property
    def function(self) -> str:
        for op in self.op.ancestors():
            symbols = [item.text[1:].strip('"') for item in op.items if item.kind == "SYMBOL"]
            if name := op.properties.get("name") or next(iter(symbols), None):
                return str(name)
        return ""

    @property
    def device(self) -> Operation | None:
        """The op around the nest that sends it to an accelerator."""
        return next((op for op in self.op.ancestors() if op.name in _OFFLOADING), None)

    @property
    def line(self) -> int:
        return self.line_of(self.op)

    def line_of(self, op: Operation) -> int:
        return self.module.source.line(op.start)

    def run(self, number: int) -> Run:
        return self.root.runs[number - 1]

"""Emitted code as the model sees it: loops with likely trip counts, around instructions and their inputs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

from eqloop.cost.operations import Unit
from eqloop.emit.code import Name
from eqloop.mlir.ir import Value

Array: TypeAlias = Value | Name  # one of the source, or a buffer


@dataclass(eq=False)
class Stream:
    """Accesses to one array whose addresses differ only by constants."""

    array: Array
    strides: dict[Loop, int]  # bytes from one iteration to the next
    grain: int  # divides the distance between any two of its addresses, and a cache line
    has_dynamic_rows: bool
    is_computed: bool  # from values of which the model knows nothing, such as loaded ones
    most_bytes: float  # that such a stream can reach


@dataclass(eq=False, slots=True)
class Instruction:
    unit: Unit
    inputs: list[Instruction]
    lanes: int = 1
    element_bytes: int = 8
    repeats: float = 1  # an op may become several
    name: str = ""  # of an elementwise op
    element: str = ""
    reassociates: bool = False
    contracts: bool = False
    stream: Stream | None = None
    offset: int = 0  # in bytes, from the start of the array, in a typical iteration
    masked: bool = False

    @property
    def width(self) -> int:
        return self.lanes * self.element_bytes


@dataclass(eq=False)
class Carried:
    initial: Instruction | None
    argument: Instruction
    yielded: Instruction | None = None


@dataclass(eq=False)
class Loop:
    parent: Loop | None = None
    entries: float = 1  # in one run of the nest
    iterations: float = 1  # likewise
    trip_samples: list[int] = field(default_factory=list)
    position: int = 0  # the typical iteration, at which offsets are taken
    is_remainder: bool = False
    has_copies: bool = False
    fork: Loop | None = None  # the one that threads share, which is this loop or one around it
    share: float = 1  # of its work, that the busiest thread has
    has_branches: bool = False  # that LLVM does not turn into selects
    instructions: list[Instruction] = field(default_factory=list)  # those that are in no inner loop
    inner: list[Loop] = field(default_factory=list)
    carried: list[Carried] = field(default_factory=list)

    @property
    def trips(self) -> float:
        return self.iterations / self.entries

    def accesses(self) -> Iterator[tuple[Instruction, Stream]]:
        return ((one, one.stream) for one in self.instructions if one.stream is not None)

    def walk(self) -> Iterator[Loop]:
        yield self
        for loop in self.inner:
            yield from loop.walk()

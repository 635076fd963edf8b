"""What lies around a statement, as far as its cost depends on it."""

from __future__ import annotations

from typing import NamedTuple

from eqloop.analysis.effects import Access
from eqloop.egraph.terms import Statements
from eqloop.mlir.ir import Value

_LONG_ENOUGH = 64  # iterations over which a hoisted load no longer counts


class Copies(NamedTuple):
    loop: str
    kind: str  # "jammed", "vector", "unrolled", or "llvm" for a short loop that LLVM will unroll
    number: int  # of copies; a vector is one
    lanes: int = 1
    masked: bool = False

    @property
    def in_step(self) -> bool:
        return self.kind in ("jammed", "vector")


class Enclosing(NamedTuple):
    loops: tuple[str, ...]  # several for a joined loop
    trips: float
    is_simple: bool  # its index is one that LLVM can vectorize over


class Binding(NamedTuple):
    """A source loop's index that follows another loop's, as after fusion: `loop = rate * leader + offset`."""

    loop: str
    leader: str
    rate: int
    offset: int


class Buffered(NamedTuple):
    """What the Local and Packed terms around have moved into buffers."""

    rows: frozenset[tuple[Value, tuple[int, ...]]] = frozenset()  # temporaries, with the axes that they have lost
    loads: frozenset[Access] = frozenset()

    def plus(self, other: Buffered) -> Buffered:
        return Buffered(self.rows | other.rows, self.loads | other.loads)


class Body(NamedTuple):
    """A leaf, with the bindings above it, outermost first."""

    leaf: Statements
    bindings: tuple[Binding, ...] = ()
    buffered: Buffered = Buffered()


def leader(loop: str, bindings: tuple[Binding, ...]) -> str:
    """The loop that moves this one's index."""
    for binding in reversed(bindings):
        loop = binding.leader if binding.loop == loop else loop
    return loop


class Context(NamedTuple):
    copies: tuple[Copies, ...] = ()  # outermost first
    loops: tuple[Enclosing, ...] = ()  # innermost first
    crowding: float = 1  # the values that the nearest loop holds, over those that it holds for this statement
    bindings: tuple[Binding, ...] = ()
    buffered: Buffered = Buffered()
    is_slanted: bool = False  # in such ranges, what LLVM vectorizes has been measured to gain nothing
    is_forked: bool = False

    def inside(self, loop: Enclosing, copies: tuple[Copies, ...]) -> Context:
        kept, iterations = [loop], loop.trips
        for outer in self.loops[:2]:
            if iterations >= _LONG_ENOUGH:
                break
            kept.append(outer)
            iterations *= outer.trips
        return self._replace(copies=copies, loops=tuple(kept), crowding=1)

    def with_copies(self, copies: Copies) -> Context:
        return self._replace(copies=(*self.copies, copies))

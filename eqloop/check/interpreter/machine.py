"""The state of one run."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from eqloop.check.interpreter.layouts import Mapped
from eqloop.check.interpreter.literals import MOST_CELLS
from eqloop.check.interpreter.memory import Buffer, MappedMemRef, MemRef, Reinterpreted, strides_for
from eqloop.check.interpreter.races import Races, Strand
from eqloop.check.interpreter.sizes import byte_size
from eqloop.check.interpreter.values import StepLimit, Undefined, defined
from eqloop.mlir.ir import Block, Operation
from eqloop.mlir.types import Shaped

_CELLS_PER_STEP = 16
_PAGE = 4096
_SHORT_RANGE = 10_000
_FEW_ITERATIONS = 16
_Point = TypeVar("_Point")


@dataclass(frozen=True, slots=True)
class Event:
    """One execution of an unknown op, a call of a function without a body, or a print."""

    op: Operation
    name: str
    operands: str
    spelling: str  # the op's attributes and types
    strand: Strand


@dataclass(slots=True)
class LoopRun:
    """One execution of a loop, from start to end."""

    op: Operation
    operands: tuple[Any, ...]
    iterations: list[tuple[Any, ...]] = field(default_factory=list)  # the arguments of the body, each time
    results: tuple[Any, ...] = ()


@dataclass(eq=False, slots=True)
class Machine:
    fuel: int  # the steps that are left
    function: Callable[[Operation], Callable[..., Any]]  # compiles on first use
    history: int  # a digest of the events so far
    guide: Sequence[Event] = ()  # the events of the run that this one will be compared with
    observer: Callable[[LoopRun], None] | None = None
    impatient: bool = False  # gives up on a loop that looks too long after one iteration
    exact_affine: bool = False  # an affine expression that overflows is undefined, and does not wrap
    exact_products: bool = False  # the same, but only of the products in it
    entered: dict[Block, bool] = field(default_factory=dict)
    races: Races = field(default_factory=Races)
    events: list[Event] = field(default_factory=list)
    unordered_history: int = 0  # a sum over the events of parallel loops that `history` lacks so far
    printed: list[str] = field(default_factory=list)
    globals: dict[Operation, MemRef] = field(default_factory=dict)
    foreign: list[MemRef] = field(default_factory=list)  # what unknown ops gave
    views: list[Reinterpreted] = field(default_factory=list)
    stack: list[Buffer] = field(default_factory=list)
    guide_index: dict[tuple[str, str], Event] = field(default_factory=dict)  # its parallel events
    next_address: int = 2**32

    def charge(self, cells: int) -> None:
        """For an op whose work grows with its operands."""
        self.fuel -= cells // _CELLS_PER_STEP
        if cells > MOST_CELLS:
            raise StepLimit(f"an array of {cells} elements is over the limit of {MOST_CELLS}")
        if self.fuel < 0:
            raise StepLimit

    def buffer(self, cells: list[Any], element: str, kind: str, label: str = "") -> Buffer:
        buffer = Buffer(cells, element, self.next_address, kind, label)
        self.next_address += (len(cells) * byte_size(element) // _PAGE + 2) * _PAGE
        return buffer

    def allocate(
        self,
        type_: Shaped,
        shape: Sequence[int],
        kind: str,
        fill: Callable[[int], list[Any]],
        symbols: Sequence[int] = (),
    ) -> MemRef:
        draft = Buffer([], type_.element, 0, kind)
        memref = MemRef(draft, 0, type_.offset or 0, shape, strides_for(type_, shape))
        if isinstance(type_, Mapped):
            self.charge(math.prod(shape))
            memref = MappedMemRef(draft, 0, shape, type_.cells(shape, symbols))
        low, high = memref.reach()
        base = max(-low, 0)
        count = base + high + 1 if all(shape) else 0
        self.charge(count)
        return memref.moved(self.buffer(fill(count), type_.element, kind), base)

    def release(self, depth: int) -> None:
        """Ends the life of the allocas made since the stack was that deep."""
        while len(self.stack) > depth:
            self.stack.pop().free()

    def span(self, lower: Any, upper: Any, step: Any, highest: int) -> Iterable[int]:
        """The values of an induction variable that must stay at or below `highest`."""
        count = _trip_count(lower, upper, step)
        if not count:
            return ()
        if lower + count * step > highest:
            return self._paced(_overflowing(range(lower, upper, step)), count)
        return self._paced(range(lower, upper, step), count)

    def unsigned_span(self, lower: Any, upper: Any, step: Any, mask: int) -> Iterator[int]:
        values = self.span(lower & mask, upper & mask, step & mask, mask)
        return (value - mask - 1 if 2 * value > mask else value for value in values)

    def points(self, *dimensions: tuple[Any, Any, Any]) -> Iterator[tuple[int, ...]]:
        """The iterations of a parallel loop."""
        counts = []
        for lower, upper, step in dimensions:
            counts.append(_trip_count(lower, upper, step))
            if lower + counts[-1] * step >= 2**63:
                raise Undefined("the loop's increment overflows")
        if not all(counts):
            # Lowered to a nest, the loop still runs through the dimensions ahead of the empty one.
            self.fuel -= math.prod(counts[: counts.index(0)]) - 1
            if self.fuel < 0:
                raise StepLimit
            return iter(())
        ranges = [range(*dimension) for dimension in dimensions]
        points = itertools.product(*ranges) if max(counts, default=0) <= _SHORT_RANGE else _lazy_product(ranges)
        return self.races.iterations(self._paced(points, math.prod(counts)))

    def _paced(self, values: Iterable[_Point], count: int) -> Iterable[_Point]:
        if not self.impatient or count < _FEW_ITERATIONS:
            return values
        return itertools.chain.from_iterable(self._extrapolating(iter(values), count))

    def _extrapolating(self, values: Iterator[_Point], count: int) -> Iterator[Iterable[_Point]]:
        fuel = self.fuel
        yield itertools.islice(values, 1)
        # Twice the fuel, since the first iteration of a triangular nest can be its longest.
        if (fuel - self.fuel) * count > 2 * fuel:
            raise StepLimit
        yield values


def _trip_count(lower: Any, upper: Any, step: Any) -> int:
    if not lower < upper:
        defined(lower, upper, step)
        return 0
    if not step > 0:
        defined(step)
        raise Undefined(f"the step is {step}, in a loop that is not empty")
    count: int = (upper - lower - 1) // step + 1
    return count


def _overflowing(values: range) -> Iterator[int]:
    yield from values
    raise Undefined(f"the loop's increment overflows: {values[-1]} + {values.step}")


def _lazy_product(ranges: list[range]) -> Iterator[tuple[int, ...]]:
    """itertools.product would first copy each range."""
    if not ranges:
        yield ()
        return
    for head in _lazy_product(ranges[:-1]):
        for last in ranges[-1]:
            yield (*head, last)

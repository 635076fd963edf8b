"""Likely values of what is known only at run time, as a few samples over which remainders and triangles average."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import TypeAlias

from eqloop.analysis.aliasing import element_bytes
from eqloop.analysis.linear import INDEX_MAX, Atom, Compound, Linear
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.analysis.values import Symbol
from eqloop.cost.hints import Hints
from eqloop.loops.model import Loop
from eqloop.mlir.ir import Value
from eqloop.mlir.types import Shaped, shaped

Samples: TypeAlias = list[int]
Indices: TypeAlias = tuple[tuple[Loop, tuple[int, ...]], ...]
POINTS = range(24)
# A dimension of unknown size, by how many such the array has. Odd, so that rows are not taken to be aligned.
_TYPICAL_SIZES = (1499, 599, 131, 47)
TYPICAL_SIZE = _TYPICAL_SIZES[1]
_MOST_ITERATION_BITS = 400
OPERATORS: dict[str, Callable[..., int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": lambda a, b: max(-INDEX_MAX, min(a * b, INDEX_MAX)),
    "min": min,
    "max": max,
    **dict.fromkeys(("div", "udiv"), lambda a, b: a // max(b, 1)),
    **dict.fromkeys(("mod", "urem"), lambda a, b: a % max(b, 1)),
}


def spread(largest: int) -> Samples:
    """Sizes down to half at most. Steps that are coprime to the usual factors leave every remainder equally often."""
    return [largest - _spacing(largest) * point % (largest // 2 + 1) for point in POINTS]


def _spacing(largest: int) -> int:
    return max(prime for prime in (1, 5, 11, 23, 47) if prime == 1 or 2 * prime * len(POINTS) <= largest)


def positions(trips: Sequence[int], depth: int) -> Samples:
    """An iteration for each sample, spread over the range. Loops at different depths take them in different orders."""
    order, count = (5, 7, 13, 17, 19)[depth % 5], len(POINTS)
    # Even spacing alone could meet the same remainder every time.
    return [
        int(n * ((point * order + depth) % count + (point * 0.618 + 0.3) % 1) / count) for point, n in enumerate(trips)
    ]


def evaluate(expression: Linear, variable: Callable[[Atom], Samples]) -> Samples:
    total = [expression.constant] * len(POINTS)
    for atom, k in expression.terms.items():
        if isinstance(atom, Compound):
            values = list(map(OPERATORS[atom.kind], *(evaluate(operand, variable) for operand in atom.operands)))
        else:
            values = variable(atom)
        total = [before + k * value for before, value in zip(total, values, strict=True)]
    return total


class Sizes:
    """Without a hint, a bound is as large as the dimensions that its loop subscripts, a step is 1, and most else 0."""

    def __init__(self, analysis: RegionAnalysis, hints: Hints) -> None:
        self._analysis, self._hints = analysis, hints
        self._values: dict[Atom, Samples] = {}
        self._unknown: set[Atom] = set()
        self._needed: dict[tuple[Value | None, int], int] = {}  # of each dimension, where the hints tell it
        self.trips: dict[str, Samples] = {}
        self.guessed: set[str] = set()  # the innermost loops of whose length nothing is known
        loops = analysis.region.loops.values()
        # Products of trip counts have to fit a float, however deep the nest is.
        self.most_trips: int = 2 ** max(1, _MOST_ITERATION_BITS // max(len(loop.path) for loop in loops))
        for step in (x for loop in loops for x in analysis.extent(loop).step.variables() if self._is_free(x)):
            self._values[step] = _within([1] * len(POINTS), step)
        rooms = {loop: self._room(loop) for loop in loops}
        for loop in sorted(loops, key=rooms.__getitem__):
            if len(free := self._free_in_bounds(loop)) == 1 and free[0][1] > 0:
                self._values[free[0][0]] = _within(spread(rooms[loop] // free[0][1] or 1), free[0][0])
        for loop in loops:
            self._enter(loop, rooms[loop])
        for pitch in self._pitches():
            self._values[pitch] = _within([TYPICAL_SIZE] * len(POINTS), pitch)

    def _pitches(self) -> list[Atom]:
        """The values that subscripts are multiplied by, if no loop tells how large they are."""
        forms = [form for access in self._analysis.effects.all() for form in access.subscripts or ()]
        products = [x for form in forms for x in form.atoms() if isinstance(x, Compound) and x.kind == "mul"]
        found = [x for product in products for x in Linear.of(product).variables() if self._is_free(x)]
        return [x for x in found if x not in self._values or x in self._unknown]

    def is_unknown(self, value: Value) -> bool:
        """Whether its samples are only a default."""
        self.of(value)
        return not self._unknown.isdisjoint(self._analysis.bounds.exact(value).variables())

    def of(self, value: Value) -> Samples:
        return evaluate(self._analysis.bounds.exact(value), self._variable)

    def strides(self, type_: Shaped, memref: Value | None) -> list[int]:
        """In bytes."""
        shape, size = self.shape(type_, memref), element_bytes(type_) or 8
        dense = (min(math.prod(shape[axis + 1 :]), INDEX_MAX) for axis in range(len(shape)))
        return [size * (stride or row) for stride, row in zip(type_.strides, dense, strict=False)]

    def shape(self, type_: Shaped, memref: Value | None) -> list[int]:
        given = self._hints.shape(memref) if memref else None
        typical = _TYPICAL_SIZES[min(type_.shape.count(None), len(_TYPICAL_SIZES)) - 1]
        sizes = given if given and len(given) == len(type_.shape) else type_.shape
        return [self._needed.get((memref, axis), typical) if size is None else size for axis, size in enumerate(sizes)]

    def _variable(self, atom: Atom) -> Samples:
        if atom not in self._values:
            given = self._hints.number(atom.value) if isinstance(atom, Symbol) else None
            self._unknown.update([atom] if given is None else [])
            self._values[atom] = _within([given or 0] * len(POINTS), atom)
        return self._values[atom]

    def _free_in_bounds(self, loop: Loop) -> list[tuple[Atom, int]]:
        """The symbols of its upper bounds that have no value yet, with their coefficients."""
        extent = self._analysis.extent(loop)
        lower = {x for bound in extent.lower for x in bound.variables()}
        found = {x: bound.terms.get(x, 1) for bound in extent.upper for x in bound.variables() if x not in lower}
        return [(x, k) for x, k in found.items() if x not in self._values and self._is_free(x)]

    def _is_free(self, atom: Atom) -> bool:
        loops = self._analysis.region.loop_of
        return isinstance(atom, Symbol) and atom.value not in loops and self._hints.number(atom.value) is None

    def _enter(self, loop: Loop, room: int) -> None:
        extent = self._analysis.extent(loop)
        for atom, k in self._free_in_bounds(loop):
            self._values[atom] = _within(spread(room) if k > 0 else [0] * len(POINTS), atom)
        first, trips = self.range_at(loop)
        # A difference of two guessed sizes may leave nothing, though the loop is there to run.
        growing = [x for bound in extent.upper for x, k in bound.terms.items() if k > 0 and self._is_free(x)]
        sizes = {x for bound in (*extent.lower, *extent.upper) for x in bound.variables() if self._is_free(x)}
        if growing and (len(sizes) > 1 or not sum(trips)) and 8 * sum(trips) < sum(spread(room)):
            raised = [a + b for a, b in zip(self._variable(growing[0]), spread(room), strict=True)]
            self._values[growing[0]] = _within(raised, growing[0])
            first, trips = self.range_at(loop)
        index, step = self._analysis.bounds.exact(loop.header.index).variables()[0], max(1, extent.step.number or 1)
        self.trips[loop.name] = trips
        self._values[index] = [a + step * n for a, n in zip(first, positions(trips, len(loop.path)), strict=True)]
        end = max(a + step * n for a, n in zip(first, trips, strict=True))
        if any(self._is_free(x) for bound in extent.upper for x in bound.variables()):
            self.guessed.update(() if loop.inner else [loop.name])
        elif extent.count is None:
            for memref, axis, k in self._subscripted(loop):
                self._needed[memref, axis] = max(self._needed.get((memref, axis), 1), end * k)

    def range_at(self, loop: Loop, indices: Indices = ()) -> tuple[Samples, Samples]:
        """Its first index and trip count, where those loops have those indices."""
        extent, exact = self._analysis.extent(loop), self._analysis.bounds.exact
        given: dict[Atom, Samples] = {exact(x.header.index).variables()[0]: list(values) for x, values in indices}

        def samples(form: Linear) -> Samples:
            return evaluate(form, lambda atom: given.get(atom) or self._variable(atom))

        first, trips = sampled_range(extent.lower, extent.upper, extent.step, samples)
        return first, [min(max(count, extent.fewest), extent.most) for count in trips]

    def _subscripted(self, loop: Loop) -> list[tuple[Value, int, int]]:
        """The memrefs and axes along which it moves, and by how much."""
        index = self._analysis.bounds.exact(loop.header.index).variables()[0]
        return [
            (access.memref, axis, abs(subscript.terms[index]))
            for access in self._analysis.effects.all()
            if (type_ := shaped(access.memref.type))
            for axis, subscript in enumerate((access.subscripts or ())[: len(type_.shape)])
            if index in subscript.terms
        ]

    def _room(self, loop: Loop) -> int:
        rooms = []
        for memref, axis, k in self._subscripted(loop):
            type_ = shaped(memref.type)
            assert type_ is not None
            size, is_known = self.shape(type_, memref)[axis], type_.shape[axis] or self._hints.shape(memref)
            # A guessed dimension is as long as the mean of the sizes below the room.
            rooms.append((size if is_known else size + _spacing(size) * len(POINTS) // 2) // k)
        return max(min(rooms, default=TYPICAL_SIZE), 1)


def sampled_range(
    lower: Sequence[Linear], upper: Sequence[Linear], step: Linear, samples: Callable[[Linear], Samples]
) -> tuple[Samples, Samples]:
    """A loop's first index and trip count."""
    first = list(map(max, zip(*map(samples, lower), strict=True)))
    end = map(min, zip(*map(samples, upper), strict=True))
    return first, [max(0, -((a - b) // max(c, 1))) for a, b, c in zip(first, end, samples(step), strict=True)]


def _within(samples: Samples, atom: Atom) -> Samples:
    """As near as its range and its divisor allow."""
    return [min(max(-(-x // (atom.divisor or 1)) * atom.divisor, atom.low), atom.high) for x in samples]

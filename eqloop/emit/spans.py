"""The ranges of the term, over the values of a lane."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache

from eqloop.analysis.linear import INDEX_MAX, Atom, Linear, combine, maximum, minimum
from eqloop.analysis.poison import may_be_poison
from eqloop.analysis.values import evaluate_affine
from eqloop.egraph.terms import Expr, Int, Range, Var, has_kind
from eqloop.emit.affine_forms import require_decided
from eqloop.emit.arithmetic import compute, count_trips, names_of
from eqloop.emit.code import Name
from eqloop.emit.copies import Copier
from eqloop.emit.lanes import Lane
from eqloop.loops.headers import Bound
from eqloop.loops.model import Loop
from eqloop.mlir.source import EqloopError

_KINDS = {"Div": "udiv", "Mod": "urem", "Min": "min", "Max": "max"}


@dataclass(frozen=True)
class Span:
    first: Linear
    trips: Linear
    step: Linear
    # Bounds that end it at the same iteration as `first + trips * step` does, and are simpler.
    limits: tuple[Linear, ...] = ()
    is_source_range: bool = False


class Spans:
    def __init__(self, copier: Copier) -> None:
        self._copier = copier
        self._loops = copier.region.loops
        self._combine = cache(combine)  # copies ask for the same bounds, and simplifying one takes long
        self.decided: dict[Atom, Linear] = {}  # mins and maxes that the enclosing affine.if ops have settled

    def loop(self, var: Var) -> Loop:
        return self._loops[var.loops[-1]]

    def settle(self, expression: Linear) -> Linear:
        while self.decided and (settled := expression.substitute(self.decided.get)) != expression:
            expression = settled
        return expression

    def settled(self, span: Span) -> Span:
        limits = tuple(map(self.settle, span.limits))
        return replace(span, first=self.settle(span.first), trips=self.settle(span.trips), limits=limits)

    def of(self, var: Var, range_: Range, lane: Lane) -> Span:
        span = Span(self.integer(range_.first, lane), self.integer(range_.trips, lane), self.integer(range_.step, lane))
        if var.kind != "Index" or has_kind(range_.trips, "At"):
            return span
        loop, rewritten = self.loop(var), self._copier.rewritten
        indices = (outer.header.index for outer in self._copier.analysis.variation.of_range(loop))
        if any(rewritten.defines(index) and lane.find(index) is None for index in indices):
            return span  # a part of its range has moved out of a loop that the whole depends on
        first, trips, step = self._first(loop, lane), self._trips(loop, lane), self._bound(loop.header.step, lane)
        if span.step != step or span.first + _times(span.trips, step) != first + _times(trips, step):
            return span
        limits = tuple(self._bound(bound, lane) for bound in loop.header.upper)
        return replace(span, limits=limits, is_source_range=span.first == first)

    def integer(self, expression: Expr | Var | str, lane: Lane) -> Linear:
        if isinstance(expression, int):
            return Linear(expression)
        assert isinstance(expression, Int)
        kind, (first, *rest) = expression
        if isinstance(first, Var) and rest:
            there = lane.child()
            there.values[first] = there.values[self.loop(first).header.index] = self.integer(rest[0], lane)
            return self.integer(rest[1], there)
        if isinstance(first, Var):
            found = lane.find(first)
            if not isinstance(found, Linear):
                raise EqloopError(f"a range uses the index of %{first.loops[-1]} outside its loop")
            return found
        if isinstance(first, str):
            if first not in self._loops:
                raise EqloopError(f"a range names %{first}, which is no loop of the source")
            loop = self._loops[first]
            if kind == "Stride":
                return self._bound(loop.header.step, lane)
            return self._first(loop, lane) if kind == "First" else self._trips(loop, lane)
        left, right = self.integer(first, lane), self.integer(rest[0], lane)
        if kind in _KINDS:
            return self._combine(_KINDS[kind], (left, right))
        if kind == "Mul":
            return _times(left, right) if isinstance(rest[0], Int) and rest[0].kind == "Stride" else left * right
        return left + right if kind == "Add" else left - right

    def bind(self, var: Var, value: Linear, lane: Lane) -> None:
        value = lane.values[var] = self.settle(value)
        if var.kind == "Index":
            if self.loop(var).affine:
                require_decided(value)
            lane.values[self.loop(var).header.index] = value
        elif var.kind == "Coalesced":
            columns = self.integer(var.ranges[1].trips, lane)
            # An empty inner loop leaves the joined one empty too, and then any divisor will do.
            columns = Linear(1) if columns.number == 0 else columns
            for part, range_, kind in zip(var.parts, var.ranges, ("udiv", "urem"), strict=True):
                offset = combine(kind, [value, columns]) * self.integer(range_.step, lane)
                self.bind(part, self.integer(range_.first, lane) + offset, lane)
        elif var.kind == "Flat":
            loops = tuple(self._loops[name] for name in var.loops)
            lane.flattened = (*lane.flattened, loops)
            lane.values |= {loop.header.index: value if loop is loops[-1] else Linear() for loop in loops}

    def has_iteration(self, loop: Loop, lane: Lane) -> Name:
        """Of the loop as the source has it."""
        header, builder = loop.header, self._copier.builder
        end = minimum(*(self._bound(bound, lane) for bound in header.upper))
        sides = (compute(builder, bound, header.type) for bound in (self._first(loop, lane), end))
        return builder.compare("ult" if header.unsigned else "slt", *sides)

    def _bound(self, bound: Bound, lane: Lane) -> Linear:
        used = bound.used
        inputs = [self._copier.operand(value, lane) if value in used else Linear() for value in bound.operands]
        return evaluate_affine(bound.expression, inputs)

    def _first(self, loop: Loop, lane: Lane) -> Linear:
        return self._combine("max", tuple(self._bound(bound, lane) for bound in loop.header.lower))

    def _trips(self, loop: Loop, lane: Lane) -> Linear:
        header, extent, builder = loop.header, self._copier.analysis.extent(loop), self._copier.builder
        if extent.count is not None and extent.count <= INDEX_MAX:
            return Linear(extent.count)
        first, step = self._first(loop, lane), self._bound(header.step, lane)
        end = minimum(*(self._bound(bound, lane) for bound in header.upper))
        on_dimensions = loop.affine and any(name.is_dimension for name in names_of(end) + names_of(first))
        fits = step.number == 1 or (end - first).high <= INDEX_MAX
        if header.type == "index" and extent.ordered and step.number and (fits or on_dimensions):
            return combine("udiv", [maximum(end, first) - first + (step.number - 1), step])
        lower, upper = (compute(builder, bound, header.type) for bound in (first, end))
        here = may_be_poison(self._copier.analysis.bounds, header.step.used)
        trips = count_trips(builder, lower, upper, step, header.unsigned, here)
        trips.low, trips.high = 0, min(extent.most, INDEX_MAX)
        trips.origin = combine("div", [maximum(end, first) - first + step - 1, step])
        return Linear(0, {trips: 1})


def _times(count: Linear, step: Linear) -> Linear:
    """Multiplies term by term, so that equal offsets cancel even where the step is not a constant."""
    return sum((Linear(0, {atom: 1}) * step * k for atom, k in count.terms.items()), step * count.constant)

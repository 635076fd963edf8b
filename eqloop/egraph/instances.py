"""The instances that a term runs: for each place where a leaf occurs, a map from loop counters to source iterations."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from itertools import takewhile
from typing import NamedTuple

from eqloop.analysis import isl
from eqloop.analysis.dependences import Dependence, End
from eqloop.analysis.effects import Access
from eqloop.analysis.iterations import Named, NotAffineError, is_invariant, named, relation, spell
from eqloop.analysis.linear import Linear, combine
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.egraph.leaves import end_of
from eqloop.egraph.source import variable
from eqloop.egraph.terms import (
    Binder,
    Expr,
    For,
    Int,
    Let,
    Receiving,
    Relay,
    Sending,
    Statements,
    Storage,
    Term,
    Var,
    Vector,
    children,
    label,
)
from eqloop.loops.model import Loop


class ScopeError(Exception):
    """The term uses something where it has no value."""


@dataclass(frozen=True, eq=False)
class Level:
    """A binder or a Let, at one place in the term."""

    node: Binder | Let
    counter: str = ""  # of its iterations or copies, from 0 unless it is forked
    reads: frozenset[str] = frozenset()  # the counters that its range depends on
    trips: Linear = field(default_factory=Linear)

    @property
    def piece(self) -> str:
        """Of a Vector: the counter of its vectors."""
        return f"{self.counter}v"


@dataclass(frozen=True, eq=False)
class Stored:
    """A term that has to do with buffers, at one place."""

    node: Storage
    outer: tuple[Level, ...]
    range: tuple[Linear, ...] = ()  # of a Relay
    outside: str | None = None  # of an end of one: the counters at which its variable is not in that range


class Joined(NamedTuple):
    """A counter through two loops of unknown lengths. All that is kept of it is that it visits their pairs in order."""

    var: Var
    counter: str
    row: str
    column: str
    total: str
    assumption: str  # that the total is positive if both lengths are


@dataclass(frozen=True, eq=False)
class Scope:
    values: dict[Var, Linear]
    levels: tuple[Level, ...] = ()
    dimensions: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()
    joined: tuple[Joined, ...] = ()
    reads: tuple[tuple[Loop, Linear], ...] = ()  # the indices that ranges which are not affine were worked out from
    stored: tuple[Stored, ...] = ()


@dataclass(frozen=True, eq=False)
class Occurrence:
    number: int  # in the term's order
    leaf: Statements
    items: End
    scope: Scope
    coordinates: tuple[str, ...]  # the constraints on x0, x1, ..., one for each source loop around the leaf

    @cached_property
    def dimensions(self) -> list[str]:
        """Sorted, so that loops in another order give the same text, which is cached."""
        return sorted(self.scope.dimensions)

    @cached_property
    def instances(self) -> str:
        return self.map_to([])

    def map_to(self, extra: list[str]) -> str:
        """The instance, and then the values of these dimensions."""
        outputs = [*(f"x{depth}" for depth in range(len(self.coordinates))), *extra]
        return relation(self.dimensions, outputs, [*sorted(self.scope.constraints), *self.coordinates])

    def holds(self, access: Access) -> bool:
        return self.items.holds(access)

    def level(self, node: Binder) -> Level:
        return next(level for level in self.scope.levels if level.node is node)

    def shared_levels(self, other: Occurrence) -> list[Level]:
        pairs = zip(self.scope.levels, other.scope.levels, strict=False)
        return [level for level, _ in takewhile(lambda pair: pair[0] is pair[1], pairs)]

    def positions(self, other: Occurrence, dimension: str) -> tuple[int, int]:
        return self.dimensions.index(dimension), other.dimensions.index(dimension)

    def pairs(self, other: Occurrence, dependence: Dependence) -> isl.Relation:
        """The counters at which this runs the dependence's source, each with those at which the other runs its sink."""
        ahead, after = isl.parse(self.instances), isl.parse(other.instances)
        pairs = ahead.apply_range(isl.parse(dependence.pairs)).apply_range(after.reverse())
        for joined in (joined for joined in self.scope.joined if joined in other.scope.joined):
            counter, row, column = (self.positions(other, name) for name in joined[1:4])
            same_row = isl.moving(pairs, row, 0)
            cases = [(isl.moving(same_row, column, sign), sign) for sign in (1, 0, -1)]
            cases += [(isl.moving(pairs, row, sign), sign) for sign in (1, -1)]
            pairs = reduce(lambda x, y: x.union(y), (isl.moving(case, counter, sign) for case, sign in cases))
        return pairs


@dataclass
class Instances:
    """Reads terms. The indices of the `outer` loops, and any other free variable, are parameters."""

    analysis: RegionAnalysis
    outer: Iterable[Loop]
    free: set[Var] = field(default_factory=set)
    negative_divisions: list[str] = field(default_factory=list)  # the counters at which a Div or a Mod is undefined
    negative_counts: list[tuple[str, str]] = field(default_factory=list)  # likewise for each loop's count
    assumptions: list[str] = field(default_factory=list)  # what is lost where a product becomes a parameter

    def __post_init__(self) -> None:
        self._iterations, self._region = self.analysis.iterations, self.analysis.region
        self.outer_coordinates = {loop: self._iterations.parameter(loop, str(loop)) for loop in self.outer}
        self._top = Scope(
            {variable(loop): self._iterations.index(loop, x) for loop, x in self.outer_coordinates.items()}
        )

    def occurrences(self, term: Term) -> list[Occurrence]:
        return [self._occurrence(number, *found) for number, found in enumerate(self._walk(term, self._top))]

    def integer(self, expression: Expr) -> Linear:
        return self._integer(expression, self._top, [])

    def subscripts(self, access: Access, occurrence: Occurrence) -> list[Linear | None]:
        """Over the occurrence's counters. None for one that is not affine."""
        indices = {loop: occurrence.scope.values[variable(loop)] for loop in access.run.loop.path}
        found: list[Linear | None] = []
        for subscript in access.subscripts or ():
            try:
                found.append(self._iterations.translate(subscript, indices))
            except NotAffineError:
                found.append(None)
        return found

    def _walk(self, term: Term, scope: Scope) -> Iterator[tuple[Statements, Scope]]:
        if isinstance(term, Statements):
            yield term, scope
            return
        if isinstance(term, Binder | Let):
            scope = self._enter(term, scope)
        elif isinstance(term, Storage):
            scope = replace(scope, stored=(*scope.stored, self._stored(term, scope)))
        for child in children(term):
            yield from self._walk(child, scope)

    def _stored(self, node: Storage, scope: Scope) -> Stored:
        if isinstance(node, Relay):
            return Stored(node, scope.levels, tuple(self._integer(part, scope, []) for part in node.range))
        relays = [x for x in scope.stored if isinstance(x.node, Relay) and x.node.var == getattr(node, "var", None)]
        if not isinstance(node, Sending | Receiving) or not relays or node.var not in scope.values:
            return Stored(node, scope.levels)
        first, trips, step = relays[-1].range
        offset, by = spell(scope.values[node.var] - first), step.number or 1
        test = f"({offset} < 0 or {offset} >= {spell(trips * by)} or ({offset}) mod {by} > 0)"
        return Stored(node, scope.levels, outside=relation(scope.dimensions, [], [*scope.constraints, test]))

    def _enter(self, node: Binder | Let, scope: Scope) -> Scope:
        reads: list[tuple[Loop, Linear]] = []
        if isinstance(node, Let):
            level, value = Level(node), self._integer(node.value, scope, reads)
        else:
            first, trips, step = (self._integer(part, scope, reads) for part in node.range)
            forms = [first, trips, step, *(index for _, index in reads)]
            used = frozenset(x.name for form in forms for x in form.variables() if isinstance(x, Named))
            level = Level(node, self._fresh("c", node.var, scope), used, trips)
            if trips.low < 0:
                negative = relation(scope.dimensions, [], [*scope.constraints, f"{spell(trips)} < 0"])
                self.negative_counts.append((label(node), negative))
            start = first if first.terms and step.number == 1 and self._is_lone_fork(node, scope) else Linear()
            scope = _with(scope, [level.counter], f"{spell(start)} <= {level.counter} < {spell(start + trips)}")
            if isinstance(node, Vector):
                scope = _with(
                    scope, [level.piece], f"0 <= {level.counter} - {node.lanes} * {level.piece} < {node.lanes}"
                )
            value = first - start + self._iterations.product(named(level.counter, start.low), step)
        return self._bind(node.var, value, replace(scope, levels=(*scope.levels, level), reads=(*scope.reads, *reads)))

    def _is_lone_fork(self, node: Binder, scope: Scope) -> bool:
        """Its counter is only tested for equality, so it may be the index itself, which keeps a wavefront convex."""
        if not (isinstance(node, For) and node.is_forked and all(isinstance(x.node, For | Let) for x in scope.levels)):
            return False
        return all(self._region.loops[name] in self._iterations.affine for name in node.var.loops)

    def _fresh(self, prefix: str, var: Var, scope: Scope) -> str:
        numbers = [str(self._iterations.numbers[self._region.loops[name]]) for name in var.loops]
        name = "_".join([prefix + var.kind[0], *numbers])
        while name in scope.dimensions:
            name += "_"
        return name

    def _bind(self, var: Var, value: Linear, scope: Scope) -> Scope:
        scope = replace(scope, values=scope.values | {var: value})
        if var.kind not in ("Coalesced", "Flat"):
            return scope
        reads: list[tuple[Loop, Linear]] = []
        ranges = [[self._integer(part, scope, reads) for part in range_] for range_ in var.ranges]
        ranges = ranges or [[Linear(), self._flat_trips(part, scope, reads), Linear(1)] for part in var.parts]
        rows, columns = (trips for _, trips, _ in ranges)
        if columns.terms:
            if not (is_invariant(rows) and is_invariant(columns)):
                raise NotAffineError("two joined loops have lengths that change from one run of them to the next")
            names, total = (
                [self._fresh(prefix, var, scope) for prefix in "jrk"],
                self._iterations.product(rows, columns),
            )
            assumption = f"({spell(rows)} <= 0 or {spell(columns)} <= 0 or {spell(total)} > 0)"
            limits = [f"0 <= {name} < {spell(trips)}" for name, trips in zip(names[1:], (rows, columns), strict=True)]
            scope = _with(scope, names, f"{names[0]} = {spell(value)}", *limits)
            scope = replace(
                scope, joined=(*scope.joined, Joined(var, names[0], names[1], names[2], spell(total), assumption))
            )
            numbers = [named(name, 0) for name in names[1:]]
        else:
            numbers = [combine(kind, [value, Linear(max(columns.constant, 1))]) for kind in ("div", "mod")]
        for part, (first, _, step), number in zip(var.parts, ranges, numbers, strict=True):
            scope = self._bind(part, first + self._iterations.product(number, step), scope)
        return replace(scope, reads=(*scope.reads, *reads))

    def _flat_trips(self, var: Var, scope: Scope, reads: list[tuple[Loop, Linear]]) -> Linear:
        return reduce(self._iterations.product, (self._integer(Int("Trips", (x,)), scope, reads) for x in var.loops))

    def _integer(self, expression: Expr | Var | str, scope: Scope, reads: list[tuple[Loop, Linear]]) -> Linear:
        if isinstance(expression, int):
            return Linear(expression)
        assert isinstance(expression, Int)
        kind, (operand, *rest) = expression
        if isinstance(operand, Var) and rest:
            there = self._bind(operand, self._integer(rest[0], scope, reads), scope)
            return self._integer(rest[1], there, reads)
        if isinstance(operand, Var):
            if operand not in scope.values:
                self.free.add(operand)
                return self._iterations.parameter(operand)
            return scope.values[operand]
        if isinstance(operand, str):
            return self._of_source(kind, self._region.loops[operand], scope, reads)
        left, right = self._integer(operand, scope, reads), self._integer(rest[0], scope, reads)
        if kind in ("Add", "Sub"):
            return left + right if kind == "Add" else left - right
        if kind == "Mul":
            product = self._iterations.product(left, right)
            if min(left.low, right.low) >= 0 > product.low and is_invariant(product):
                self.assumptions.append(f"{spell(product)} >= 0")
            return product
        if kind in ("Div", "Mod"):
            if (right.number or 0) <= 0:
                raise NotAffineError("a divisor is not a positive constant")
            if left.low < 0:
                self.negative_divisions.append(
                    relation(scope.dimensions, [], [*scope.constraints, f"{spell(left)} < 0"])
                )
        return combine(kind.lower(), [left, right])

    def _of_source(self, kind: str, loop: Loop, scope: Scope, reads: list[tuple[Loop, Linear]]) -> Linear:
        indices = {x: scope.values[variable(x)] for x in loop.path[:-1] if variable(x) in scope.values}
        if loop not in self._iterations.affine:
            for outer in self.analysis.variation.of_range(loop).intersection(loop.path[:-1]):
                if outer not in indices:
                    raise ScopeError(f"the range of {loop} is used outside {outer}, on which it depends")
                reads.append((outer, indices[outer]))
        if kind == "Stride":
            return self._iterations.step(loop)
        try:
            return self._iterations.first(loop, indices) if kind == "First" else self._iterations.trips(loop, indices)
        except NotAffineError:
            raise ScopeError(f"the range of {loop} is used outside a loop on which it depends") from None

    def _occurrence(self, number: int, leaf: Statements, scope: Scope) -> Occurrence:
        run, coordinates = self._region.run(leaf.run), []
        for depth, loop in enumerate(run.loop.path):
            if variable(loop) not in scope.values:
                # Statements that never use an index need no value for it. They stand for its first iteration.
                scope = self._bind(variable(loop), self._of_source("First", loop, scope, []), scope)
            coordinates.append(self._iterations.coordinate_is(loop, f"x{depth}", scope.values[variable(loop)]))
        for loop, index in scope.reads:
            if loop in run.loop.path and scope.values[variable(loop)] != index:
                raise NotAffineError(f"a range that is not affine is taken from another iteration of {loop}")
        return Occurrence(number, leaf, end_of(leaf, self._region), scope, tuple(coordinates))


def _with(scope: Scope, dimensions: list[str], *constraints: str) -> Scope:
    return replace(scope, dimensions=(*scope.dimensions, *dimensions), constraints=(*scope.constraints, *constraints))

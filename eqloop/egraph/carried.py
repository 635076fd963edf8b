"""The dependences that each loop of a term carries, with the way that they run in the loops inside it."""

from __future__ import annotations

import math
from collections.abc import Callable, Container, Iterator, Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple, TypeAlias

from eqloop.analysis import isl
from eqloop.analysis.dependences import Dependence
from eqloop.analysis.iterations import NotAffineError, relation
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.egraph.instances import Instances, Occurrence, ScopeError
from eqloop.egraph.leaves import Leaf, leaves_of, with_paths
from eqloop.egraph.source import source_range
from eqloop.egraph.terms import Binder, For, Let, Term, Var, mentions
from eqloop.loops.model import Run, shared_loops
from eqloop.mlir.ir import Value

_Axes: TypeAlias = Sequence[tuple[Binder, isl.Signs]]
_known_directions: dict[object, list[tuple[isl.Signs, ...]]] = {}
_MOST_KNOWN = 20_000


class Carried(NamedTuple):
    dependence: Dependence
    source: Leaf  # with just the items that the dependence is about
    sink: Leaf
    inner: _Axes  # outermost first


class TermDependences:
    """Those between two instances of one run of the term, whatever values its free variables have."""

    def __init__(self, analysis: RegionAnalysis, term: Term) -> None:
        self._analysis, self._term = analysis, term
        self.leaves = leaves_of(term, analysis.region)
        self._nodes = [node for node, _ in with_paths(term) if isinstance(node, Binder | Let)]

    def carried_by(self, loop: Binder) -> list[Carried]:
        return self._carried.get(loop, [])

    def one_carried_by(self, loop: Binder, arrays: Container[Value]) -> Dependence | None:
        """Of those through memory, only in these arrays. It needs no directions, and so is quick."""

        def counts(dependence: Dependence) -> bool:
            return all(access.memref in arrays for access in dependence.accesses)

        if self._is_reordering or self.occurrences is None:
            return next(filter(counts, (found.dependence for found in self.carried_by(loop))), None)

        def crosses(source: Occurrence, sink: Occurrence) -> str:
            counters = [x.counter for x in source.shared_levels(sink) if x.counter]
            *outer, own = counters[: counters.index(source.level(loop).counter) + 1]
            return " and ".join([*(f"{x} = {x}b" for x in outer), f"{own} != {own}b"])

        links = (x for x in self.links(within_iteration=len(self.leaves) > 1, into=loop) if loop in x[1].path)
        return next((link[0] for link in links if counts(link[0]) and self.has_pair(*link, crosses)), None)

    @cached_property
    def _is_reordering(self) -> bool:
        """Most terms only reorder the source's loops, and then the source's own directions say it all."""
        return all(map(self._runs_over_source, self._nodes))

    @cached_property
    def _carried(self) -> dict[Binder, list[Carried]]:
        found: dict[Binder, list[Carried]] = {}
        for dependence, source, sink in self.links(within_iteration=not self._is_reordering and len(self.leaves) > 1):
            find = self._from_source if self._is_reordering else self._from_instances
            for axes in find(dependence, source, sink):
                for at, (loop, signs) in enumerate(axes):
                    if signs != isl.ZERO:
                        inner = [axis for axis in axes[at:] if axis[0] is not loop]
                        found.setdefault(loop, []).append(Carried(dependence, source, sink, inner))
                    if 0 not in signs:
                        break
        return found

    def links(self, within_iteration: bool, into: Binder | None = None) -> Iterator[tuple[Dependence, Leaf, Leaf]]:
        """With `into`, only those whose sinks are in that loop."""
        dependences, loops = self._analysis.dependences, self._analysis.region.loops
        by_run: dict[Run, list[Leaf]] = {}
        for leaf in self.leaves:
            by_run.setdefault(leaf.items.run, []).append(leaf)
        bound = dict.fromkeys(loops[name] for node in self._nodes for name in node.var.loops)
        found = [dependence for loop in bound for dependence in dependences.carried_by(loop)]
        sinks = {run: own for run, leaves in by_run.items() if (own := [x for x in leaves if into in (None, *x.path)])}
        for first, second in product(by_run, sinks) if within_iteration else ():
            found += dependences.within_iteration(first, second) if first.number <= second.number else []
        for dependence in (dependence for dependence in found if not dependence.is_reduction):
            for source, sink in product(by_run.get(dependence.source.run, ()), sinks.get(dependence.sink.run, ())):
                if ends := dependence.between(source.items, sink.items):
                    yield dependence, source._replace(items=ends[0]), sink._replace(items=ends[1])

    def _runs_over_source(self, node: Binder | Let) -> bool:
        """Over a source loop's range, or a tile of it, or those of several."""
        if not isinstance(node, For) or not _is_made_of_indices(node.var):
            return False
        is_tile = any(x.operands[0] == Var("Tiles", node.var.loops, (node.var,)) for x in mentions(node.range.first))
        loop = self._analysis.region.loops[node.var.loops[0]]
        return is_tile or bool(node.var.parts) or node.range == source_range(self._analysis, loop)

    def _from_source(self, dependence: Dependence, source: Leaf, sink: Leaf) -> Iterator[_Axes]:
        names = [loop.name for loop in shared_loops(source.items.run, sink.items.run)]
        bound = {name for node in (*source.path, *sink.path) for name in node.var.loops}
        shared = [(node, name) for node in source.shared_path(sink) if isinstance(node, For) for name in node.var.loops]
        for direction in dependence.directions:
            signs = dict(zip(names, direction, strict=True))
            if all(0 in signs[name] for name in names if name not in bound):
                yield [(node, signs.get(name, isl.ANY_WAY)) for node, name in shared]

    @cached_property
    def occurrences(self) -> list[Occurrence] | None:
        try:
            return Instances(self._analysis, self._analysis.region.loops.values()).occurrences(self._term)
        except (NotAffineError, ScopeError):
            return None

    def _from_instances(self, dependence: Dependence, source: Leaf, sink: Leaf) -> Iterator[_Axes]:
        loops = [node for node in source.shared_path(sink) if not isinstance(node, Let)]
        if not loops:
            return
        if self.occurrences is None:
            yield [(loop, isl.ANY_WAY) for loop in loops]
            return
        first, second = self.occurrences[source.number], self.occurrences[sink.number]
        counters = {level.node: level.counter for level in first.shared_levels(second) if level.counter}
        names = sorted(counters.values())
        for direction in _directions(first, second, dependence, tuple(names)):
            yield [(loop, direction[names.index(counters[loop])]) for loop in loops if loop in counters]

    def overtaken(self, first: Binder, second: Binder, shift: int, exactly: bool) -> Dependence | None:
        """A dependence that would break if iteration n of `second` ran right after iteration n + shift of `first`.

        With `exactly`, also one that would then link two different iterations.
        """

        def breaks(ahead: Occurrence, behind: Occurrence) -> str:
            return f"{ahead.level(first).counter} {'!=' if exactly else '>'} {behind.level(second).counter}b + {shift}"

        for dependence, source, sink in self.links(within_iteration=True, into=second):
            if first in source.path and self.has_pair(dependence, source, sink, breaks):
                return dependence
        return None

    def has_pair(
        self,
        dependence: Dependence,
        source: Leaf,
        sink: Leaf,
        test: Callable[[Occurrence, Occurrence], str] = lambda *_: "true",
    ) -> bool:
        """Whether it may link two instances that pass the test. There the sink's counters have a `b` after them."""
        if self.occurrences is None:
            return True
        ends = self.occurrences[source.number], self.occurrences[sink.number]
        passing = relation(ends[0].dimensions, [f"{name}b" for name in ends[1].dimensions], [test(*ends)])
        try:
            with isl.limited():
                return not ends[0].pairs(ends[1], dependence).intersect(isl.parse(passing)).is_empty()
        except NotAffineError:
            return True

    def greatest(
        self,
        dependence: Dependence,
        source: Leaf,
        sink: Leaf,
        measure: Callable[[Occurrence, Occurrence], tuple[str, str]],
    ) -> float:
        """Of an expression in the counters, over the pairs that pass a test."""
        if self.occurrences is None:
            return math.inf
        ends = self.occurrences[source.number], self.occurrences[sink.number]
        (value, test), counters = measure(*ends), [*ends[0].dimensions, *(f"{name}b" for name in ends[1].dimensions)]
        try:
            with isl.limited():
                pairs = ends[0].pairs(ends[1], dependence).wrap().flatten()
                return isl.greatest(pairs.apply(isl.parse(relation(counters, ["value"], [f"value = {value}", test]))))
        except NotAffineError:
            return math.inf


def _is_made_of_indices(var: Var) -> bool:
    return var.kind == "Index" or (var.kind in ("Coalesced", "Flat") and all(map(_is_made_of_indices, var.parts)))


def _directions(
    first: Occurrence, second: Occurrence, dependence: Dependence, counters: tuple[str, ...]
) -> list[tuple[isl.Signs, ...]]:
    key = (first.instances, second.instances, dependence.pairs, counters)
    if key not in _known_directions:
        if len(_known_directions) > _MOST_KNOWN:
            _known_directions.clear()
        try:
            with isl.limited():
                positions = [first.positions(second, name) for name in counters]
                _known_directions[key] = isl.directions(first.pairs(second, dependence), positions)
        except NotAffineError:
            _known_directions[key] = [(isl.ANY_WAY,) * len(counters)]
    return _known_directions[key]

"""A nest as egglog text: its term, and the facts that the rules' side conditions ask about."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import combinations
from typing import TypeAlias

from eqloop.analysis import bands, ordering, vectors
from eqloop.analysis.linear import INDEX_MAX, INDEX_MIN
from eqloop.analysis.nest_analysis import NestAnalysis
from eqloop.loops.model import ALL_RUNS, Loop, Run
from eqloop.search.offers import variable
from eqloop.search.sexpr import quoted
from eqloop.search.terms import Expr, Int, Range

# Each gives the obstacle to its relation, or None where the relation holds.
_OF_A_LOOP: dict[str, Callable[[NestAnalysis, Loop], str | None]] = {
    "Sequential": lambda _, loop: f"{loop} is parallel, so it takes parallel-unroll" if loop.parallel else None,
    "Parallel": lambda _, loop: None if loop.parallel else f"{loop} is not a parallel loop",
    "Regroupable": ordering.regroupable,
    "Countable": bands.countable,
    "Jammable": ordering.jammable,
    "Maskable": vectors.maskable,
    "Unmaskable": lambda analysis, loop: None if vectors.maskable(analysis, loop) else f"{loop} can be masked",
}
# These also take the numbers of the runs in a part of the loop.
_OF_A_PART: dict[str, Callable[[NestAnalysis, Loop, range], str | None]] = {
    "Independent": ordering.independent,
    "Uniform": ordering.uniform,
    "Elementwise": vectors.elementwise,
}
_OF_TWO_LOOPS: dict[str, Callable[[NestAnalysis, Loop, Loop], str | None]] = {
    "Fixed": ordering.fixed,
    "Permutable": ordering.permutable,
    "Fusible": bands.fusible,
    "Contiguous": bands.contiguous,
}
RELATIONS = (*_OF_A_LOOP, *_OF_A_PART, *_OF_TWO_LOOPS, "Separable")
MOST_RUNS_TO_CUT = 8  # for the facts of parts, and in automatic selection; the parts are quadratic in the runs

_Other: TypeAlias = Loop | int | range | None  # an inner loop, a cut, or a part


class Facts:
    def __init__(self, analysis: NestAnalysis) -> None:
        self.analysis = analysis
        self.nest = analysis.nest
        self._obstacle = cache(self._find_obstacle)

    def obstacle(self, relation: str, loop: Loop, other: _Other = None) -> str | None:
        """Why the relation does not hold, in the user's terms; None if it does."""
        return self._obstacle(relation, loop, other)

    def holds(self, relation: str, loop: Loop, other: _Other = None) -> bool:
        return self.obstacle(relation, loop, other) is None

    def _find_obstacle(self, relation: str, loop: Loop, other: _Other) -> str | None:
        if relation in _OF_A_LOOP:
            return _OF_A_LOOP[relation](self.analysis, loop)
        if relation in _OF_A_PART:
            return _OF_A_PART[relation](self.analysis, loop, other if isinstance(other, range) else ALL_RUNS)
        if isinstance(other, int):
            return ordering.separable(self.analysis, loop, other)
        if not isinstance(other, Loop):
            return f"{relation} needs a second loop"
        if loop not in other.path:
            return f"{other} is not inside {loop} in the source"
        return _OF_TWO_LOOPS[relation](self.analysis, loop, other)

    def has_lanes(self, loop: Loop, part: range | None = None) -> bool:
        return all(self.holds(relation, loop, part) for relation in reversed(_OF_A_PART))

    def parts(self, loop: Loop) -> list[range]:
        """The runs that fission can leave in one copy of the loop. None are given if the whole loop has their facts."""
        if not 1 < len(loop.runs) <= MOST_RUNS_TO_CUT or self.has_lanes(loop):
            return []
        first, end = loop.runs[0].number, loop.runs[-1].number + 1
        cuts = [cut for cut in range(first + 1, end) if self.holds("Separable", loop, cut)]
        return [range(*ends) for ends in combinations([first, *cuts, end], 2) if ends != (first, end)]

    def _of_parts(self) -> Iterator[str]:
        for loop in self.nest.loops.values():
            for part in self.parts(loop):
                yield (spelled := f"(Part {variable(loop)} {part[0]} {part[-1]})")
                yield from (f"({relation} {spelled})" for relation in _OF_A_PART if self.holds(relation, loop, part))

    def text(self, relations: Iterable[str]) -> Iterator[str]:
        for relation in (name for name in RELATIONS if name in relations):
            for loop in self.nest.loops.values():
                others: list[Loop | int | None] = [None]
                if relation == "Separable":
                    others = [run.number for run in loop.runs[1:]]
                elif relation in _OF_TWO_LOOPS:
                    others = [loop, *loop.inner]
                for other in others:
                    if self.holds(relation, loop, other):
                        second = "" if other is None else f" {other if isinstance(other, int) else variable(other)}"
                        yield f"({relation} {variable(loop)}{second})"
        if "Separable" in relations:
            yield from (f"(Separable (NoLoop) {run.number})" for run in self.nest.root.runs[1:])
            yield from self._of_parts() if "Elementwise" in relations else ()
        for loop in self.nest.loops.values():
            if isinstance(trips := source_range(self.analysis, loop).trips, Int):
                divisor = self.analysis.extent(loop).divisor
                yield f"(Multiple {_spelled(trips)} {divisor if 0 < divisor <= INDEX_MAX else 1})"
        yield f"(Root {self._term([self.nest.root])})"

    def _term(self, body: list[Loop | Run]) -> str:
        first, *rest = body
        if rest:
            return f"(Seq {self._term([first])} {self._term(rest)})"
        if isinstance(first, Run):
            return f"(Statements {first.number})"
        range_ = " ".join(map(_spelled, source_range(self.analysis, first)))
        return f"(For {quoted(first.name)} {variable(first)} (Range {range_}) (Open) {self._term(first.body)})"


def source_range(analysis: NestAnalysis, loop: Loop) -> Range:
    def known(kind: str, number: int | None) -> Expr:
        return number if number is not None and INDEX_MIN < number <= INDEX_MAX else Int(kind, (loop.name,))

    extent = analysis.extent(loop)
    firsts = [bound.number for bound in extent.lower]
    first = None if None in firsts else max(number for number in firsts if number is not None)
    # The step of an unsigned loop may read as negative, and only its own type can multiply that correctly.
    step = extent.step.number if extent.step.low > 0 else None
    return Range(known("First", first), known("Trips", extent.count), known("Stride", step))


def _spelled(leaf: Expr) -> str:
    return f"(Num {leaf})" if isinstance(leaf, int) else f"({leaf.kind} {quoted(str(leaf.operands[0]))})"

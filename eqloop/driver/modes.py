"""The fixed modes: the steps that do what mlir-opt's passes do. The rules still decide whether each is legal."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from eqloop.egraph.arguments import LARGEST_NUMBER, WHOLE
from eqloop.egraph.facts import Facts
from eqloop.egraph.names import LoopName
from eqloop.egraph.terms import Step
from eqloop.loops.headers import is_loop
from eqloop.loops.model import Loop
from eqloop.mlir.ir import Operation
from eqloop.mlir.source import EqloopError
from eqloop.search.ranking import Decision

Planner: TypeAlias = Callable[[Facts], Decision]
_Plan: TypeAlias = Iterator[Step | tuple[Loop, str]]
_DEFAULT_FACTOR = 4
_FULLY = -1  # as a factor, which is how mlir-opt asks for it
_MOST_REPETITIONS = 64


@dataclass(frozen=True)
class Modes:
    """Each field is the `eqloop opt` option of the same name."""

    unroll: bool = False
    unroll_factor: int | None = None
    unroll_up_to_factor: bool = False
    unroll_num_reps: int | None = None
    cleanup_unroll: bool = False
    unroll_full: bool = False
    unroll_full_threshold: int | None = None
    parallel_unroll_factors: Sequence[int] = ()
    loop_depth: int | None = None
    annotate: bool = False
    coalesce: bool = False

    def __post_init__(self) -> None:
        for factor in (None if self.unroll_factor == _FULLY else self.unroll_factor, *self.parallel_unroll_factors):
            if factor is not None and not 0 < factor < LARGEST_NUMBER:
                raise EqloopError(f"an unroll factor must be positive and below {LARGEST_NUMBER}, not {factor}")
        if self.unroll_num_reps is not None and not 0 < self.unroll_num_reps <= _MOST_REPETITIONS:
            raise EqloopError(f"the number of repetitions must be between 1 and {_MOST_REPETITIONS}")
        if min(self.unroll_full_threshold or 0, self.loop_depth or 0) < 0:
            raise EqloopError("a threshold or a depth cannot be negative")

    def passes(self) -> list[Planner]:
        """Each runs on what the one before it wrote."""
        others = self.coalesce or self.parallel_unroll_factors
        asked = self.unroll or self.unroll_full or self.unroll_factor or self.unroll_full_threshold is not None
        plans: list[Callable[[Facts], _Plan]] = [_coalescing] * self.coalesce
        plans += [self._parallel_unrolling] * bool(self.parallel_unroll_factors)
        plans += [self._unrolling] * (self.unroll_num_reps or bool(asked or not others))
        return [lambda facts, plan=plan: _decision(plan(facts)) for plan in plans]  # type: ignore[misc]

    def _unrolling(self, facts: Facts) -> _Plan:
        threshold = self.unroll_full_threshold
        if not self.parallel_unroll_factors:
            yield from _nothing_to_unroll(facts, parallel=False, depth=self.loop_depth or 0)
        for loop in (loop for loop in facts.region.loops.values() if not loop.parallel):
            count = facts.analysis.extent(loop).count
            if self.loop_depth is not None:
                if _depth(loop.op) != self.loop_depth:
                    continue
            elif threshold is None and any(map(is_loop, list(loop.op.walk())[1:])):
                continue
            if threshold is not None and count is not None and count > threshold:
                yield loop, f"not unrolled: its trip count of {count} is above the threshold"
            elif threshold is not None or self.unroll_full or self.unroll_factor == _FULLY:
                yield Step("unroll", loop.name, (WHOLE,))
            else:
                yield from self._by_factor(facts, loop, self.unroll_factor or _DEFAULT_FACTOR)

    def _parallel_unrolling(self, facts: Facts) -> _Plan:
        yield from _nothing_to_unroll(facts, parallel=True, depth=self.loop_depth or 0)
        loops, factors = facts.region.loops.values(), self.parallel_unroll_factors
        for op in dict.fromkeys(x.op for x in loops if x.parallel and _depth(x.op) == (self.loop_depth or 0)):
            dimensions = [loop for loop in loops if loop.op is op]
            if len(factors) > len(dimensions):
                yield dimensions[0], f"not unrolled: {len(factors)} factors for {len(dimensions)} dimensions"
                continue
            for loop, factor in zip(dimensions[-len(factors) :], factors, strict=True):
                yield from self._by_factor(facts, loop, factor)

    def _by_factor(self, facts: Facts, loop: Loop, factor: int) -> _Plan:
        extent, rule = facts.analysis.extent(loop), "parallel-unroll" if loop.parallel else "unroll"
        count = extent.count
        if factor == 1:
            return
        if count is not None and count < factor:
            if self.unroll_up_to_factor or self.cleanup_unroll or count == 1:
                yield Step(rule, loop.name, (count,))
            else:
                yield loop, f"not unrolled: its trip count of {count} is below the factor"
            return
        if extent.divisor % factor:
            yield Step("cleanup-split", loop.name, (factor,))
        yield Step(rule, loop.name, (factor,))
        left_over = None if count is None else count % factor
        if left_over and (self.cleanup_unroll or (left_over == 1 and not loop.parallel)):
            yield Step(rule, f"{loop.name}:rest", (left_over,))
        elif left_over is None and self.cleanup_unroll and extent.divisor % factor:
            yield loop, "cleanup loop not unrolled: its trip count is not a constant"


def _is_parallel(op: Operation) -> bool:
    return op.name.endswith("parallel")


def _depth(loop: Operation) -> int:
    """Sequential and parallel loops are counted apart, as mlir-opt counts them."""
    return sum(is_loop(op) and _is_parallel(op) == _is_parallel(loop) for op in loop.ancestors())


def _nothing_to_unroll(facts: Facts, parallel: bool, depth: int) -> _Plan:
    first = facts.region.nests[0]
    wanted = (
        op for op in facts.region.ops.walk() if is_loop(op) and _is_parallel(op) == parallel and _depth(op) == depth
    )
    if not any(map(is_loop, first.op.ancestors())) and not any(wanted):
        kind = "parallel" if parallel else "sequential"
        yield first, f"not unrolled: this nest has no {kind} loop" + f" at depth {depth}" * (depth > 0)


def _coalescing(facts: Facts) -> _Plan:
    band: list[Loop] = []
    for loop in facts.region.loops.values():
        outer = loop.parent
        if outer is not None and outer.body == [loop]:
            checks = (facts.of_source(relation, member, loop) for member in band for relation in ("Fusible", "Fixed"))
            if (obstacle := next(filter(None, checks), None)) is None:
                yield Step("coalesce", str(LoopName.joining(member.name for member in band)), (loop.name,))
                band.append(loop)
                continue
            yield loop, f"not coalesced with {outer}: {obstacle}"
        elif outer is not None:
            yield loop, f"not coalesced with {outer}: {_imperfection(outer, loop)}"
        elif not loop.inner:
            yield loop, "not coalesced: there is no loop directly inside it"
        band = [loop]


def _imperfection(outer: Loop, inner: Loop) -> str:
    only_values = all(not run.operations for run in outer.runs if run.loop is outer)
    if only_values and sum(isinstance(child, Loop) for child in outer.body) == 1:
        return f"{outer} does not just hand its carried values to {inner} and take them back"
    return f"{outer} has other statements beside it"


def _decision(plan: _Plan) -> Decision:
    entries = list(plan)
    steps = tuple(entry for entry in entries if isinstance(entry, Step))
    return Decision(steps, tuple((entry[0].name, entry[1]) for entry in entries if not isinstance(entry, Step)))

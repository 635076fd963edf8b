"""Emits scf.if: as a branch where all lanes go one way, and otherwise as masks and selects."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, reduce

from eqloop.analysis.conditions import Below, Formula
from eqloop.analysis.lanes import takes_whole_vectors
from eqloop.analysis.linear import Linear, never_exceeds
from eqloop.analysis.speculation import accumulates
from eqloop.emit.arithmetic import compute
from eqloop.emit.code import Branch, Line, Name, Store
from eqloop.emit.copies import Copier
from eqloop.emit.lanes import Lane
from eqloop.emit.lanewise import both, negated, select, splat, width_of
from eqloop.emit.overlap import identity
from eqloop.emit.vectors import Vectorizer
from eqloop.loops.branches import arm_of, with_arms
from eqloop.mlir.ir import Operation, Value

_Arm = Callable[[], list[Name]]


class Branches:
    def __init__(self, copier: Copier, vectorizer: Vectorizer, emit: Callable[[Operation, Lane], None]) -> None:
        self._copier, self._vectorizer, self._emit = copier, vectorizer, emit
        self._builder, self._analysis = copier.builder, copier.analysis
        self.taken: set[Name] = set()  # the conditions that the branches around have found true

    def emit(self, op: Operation, lane: Lane) -> None:
        test = op.operands[0]
        if (sure := next((x for x in (0, 1) if self._is_sure(test, x == 0, lane)), None)) is not None:
            results = self._arm(op, sure, lane, lane.when)
        elif self._vectorizer.varies(test, lane):
            results = self._by_lanes(op, lane)
        elif (name := self._copier.scalar(test, lane)) in self.taken:
            results = self._arm(op, 0, lane, lane.when)
        elif lane.when is not None or (lane.piece is not None and self._gains_from_selects(op)):
            results = self._masked(op, lane)
        else:
            arms = [partial(self._arm, op, number, lane, None) for number in (0, 1)]
            results = self._branch(name, self.margin(test, lane), arms, self._analysis.is_erratic(test))
        lane.values |= zip(op.results, results, strict=True)

    def _is_sure(self, test: Value, holds: bool, lane: Lane) -> bool:
        """Whether the ranges of the loops around decide it, as they do once the edges are split off."""

        def is_proven(part: Formula | Below) -> bool:
            if isinstance(part, Below):
                return never_exceeds(Linear(), part.margin)
            return (all if part.needs_all else any)(map(is_proven, part.parts))

        formula = None if lane.flattened else self._in_all_lanes(test, holds, lane)
        return formula is not None and is_proven(formula)

    def margin(self, test: Value, lane: Lane) -> Linear | None:
        """Negative where the condition fails in the first element, if it is about indices."""
        formula = self._analysis.conditions.formula(test)
        if formula is None:
            return None
        linear = partial(self._copier.linear, lane=lane)
        return formula.mapped(lambda one: Below(linear(one.left), linear(one.right), one.or_equal)).margin

    def _gains_from_selects(self, op: Operation) -> bool:
        """Although all lanes agree. Only an element outside any branch can be kept in a register."""
        inside = [x for x in with_arms(op) if x.operands and not x.regions and not self._analysis.effects.plain(x)]
        is_cheap = all(takes_whole_vectors(x) or x.results[0].type == "index" for x in inside if x.results)
        return is_cheap and (
            accumulates(self._analysis, op) or (bool(op.results) and self._analysis.is_erratic(op.operands[0]))
        )

    def _arm(self, op: Operation, number: int, lane: Lane, when: Name | None) -> list[Name]:
        (operations, yielded), inside = arm_of(op, number), lane.child()
        inside.when = when
        for inner in operations:
            self._emit(inner, inside)
        return [
            self._vectorizer.vector(x, inside)
            if self._vectorizer.varies(result, lane)
            else self._copier.scalar(x, inside)
            for x, result in zip(yielded, op.results, strict=True)
        ]

    def _branch(self, test: Name, margin: Linear | None, arms: Sequence[_Arm], is_erratic: bool = False) -> list[Name]:
        emitted = []
        for arm in arms:
            with self._builder.nested() as block:
                block.is_arm = True
                emitted.append((block, arm()))
        results = [self._builder.name(name.hint, name.type) for name in emitted[0][1]]
        self._builder.add(Branch(["scf.if ", test], "scf", emitted, results, margin, 0.5, is_erratic))
        return results

    def _by_lanes(self, op: Operation, lane: Lane) -> list[Name]:
        """A test of the indices goes one way in all the lanes of most vectors, and those need no masks."""
        has_accesses = any(map(self._analysis.effects.plain, with_arms(op)))
        if lane.when is not None or not has_accesses or accumulates(self._analysis, op):
            return self._masked(op, lane)
        rest: _Arm = partial(self._masked, op, lane.child())
        for number in (1, 0):
            case = self._in_all_lanes(op.operands[0], number == 0, lane)
            if case is not None and (margin := case.margin).high >= 0:
                arms = partial(self._arm, op, number, lane, None), rest
                rest = partial(self._branch, self._tested(case), margin, arms)
        return rest()

    def _in_all_lanes(self, test: Value, holds: bool, lane: Lane) -> Formula | None:
        """Each comparison is made in the lane where it is nearest to failing."""
        formula, piece = self._analysis.conditions.formula(test, holds), lane.piece
        if formula is None or piece is None:
            linear = partial(self._copier.linear, lane=lane)
            return formula and formula.mapped(lambda one: Below(linear(one.left), linear(one.right), one.or_equal))
        if any(piece.lanes.stride(x) is None for one in formula.comparisons() for x in one[:2]):
            return None

        def at_worst(one: Below) -> Below:
            left, right = (piece.lanes.stride(side) or 0 for side in one[:2])
            last = piece.used - 1 if left > right else Linear()
            first = [self._copier.linear(side, lane) for side in one[:2]]
            return Below(first[0] + last * left, first[1] + last * right, one.or_equal)

        return formula.mapped(at_worst)

    def _tested(self, part: Formula | Below) -> Name:
        builder = self._builder
        if isinstance(part, Below):
            return builder.compare(
                "sle" if part.or_equal else "slt", compute(builder, part.left), compute(builder, part.right)
            )
        tests = list(map(self._tested, part.parts)) or [splat(builder, part.needs_all, "i1")]
        return reduce(partial(builder.binary, "andi" if part.needs_all else "ori", hint="test"), tests)

    def _masked(self, op: Operation, lane: Lane) -> list[Name]:
        builder, test = self._builder, self._vectorizer.value(op.operands[0], lane)
        outer = self._vectorizer.active(lane) if width_of(test) else lane.when
        yielded, stores = [], []
        for number, holds in enumerate((test, negated(builder, test))):
            when, start = both(builder, outer, holds), len(builder.block.nodes)
            yielded.append(self._arm(op, number, lane, when))
            stores.append(self._last_stores(start, when))
        results = [select(builder, test, *pair) for pair in zip(*yielded, strict=True)]
        # A masked store is slow on many cores, and two arms often end by storing to the same elements.
        merged = []
        for first, second in zip(*stores, strict=False):
            if identity(first.address) != identity(second.address):
                break
            builder.block.nodes.remove(first)
            builder.block.nodes.remove(second)
            merged.append(
                Store(first.address, select(builder, test, first.value, second.value), self._vectorizer.condition(lane))
            )
        builder.block.nodes += reversed(merged)
        return results

    def _last_stores(self, start: int, when: Name) -> list[Store]:
        """Those of whole vectors that end an arm, last first."""
        found = []
        for node in reversed(self._builder.block.nodes[start:]):
            if isinstance(node, Store) and node.when is when and width_of(node.value):
                found.append(node)
            elif not (isinstance(node, Line) and node.removable):
                break
        return found

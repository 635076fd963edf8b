"""Moves branches into the loops that they hold, so that those loops belong to the nest.

`if c { A; for k { B } }` becomes `if c { A }; for k { if c { B } }`. The emitter puts the test back around the loop.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, partial

from eqloop.analysis.hazards import faults_when_run
from eqloop.analysis.poison import may_be_poison
from eqloop.loops.affine_scope import map_operands
from eqloop.loops.branches import arm_of, is_branch
from eqloop.loops.headers import carried_arguments, headers, initial_values, is_loop
from eqloop.loops.model import STORES, LoopOps
from eqloop.loops.purity import divides_safely, is_speculatable
from eqloop.loops.reading import read_region
from eqloop.mlir.ir import Operation, Value
from eqloop.normal.rewriter import Rewriter, Round, Typed, body_of, is_number, is_sequential, open_ops


class Sinking(Rewriter):
    def __init__(self, round_: Round, nest: Operation) -> None:
        super().__init__(round_, nest)
        self._idle: dict[Value, Value] = {}  # what the result of a loop is if its condition fails

    @property
    def applies(self) -> bool:
        names = {op.name for op in self.nest.walk()}
        if "affine.if" in names and any(op.name == "affine.if" and is_branch(op) for op in open_ops(self.nest)):
            return True
        return "scf.if" in names and bool(self._sunk)

    @cached_property
    def _sunk(self) -> set[Operation]:
        found: set[Operation] = set()
        for op in open_ops(self.nest):
            if op not in found and is_branch(op) and _holds_loops(op) and self._can_sink(op):
                found.update(inner for inner in op.walk() if _holds_loops(inner))
        return found

    def _can_sink(self, branch: Operation) -> bool:
        holders = [op for op in branch.walk() if _holds_loops(op)]
        if not all(is_branch(op) or is_sequential(op) for op in holders):
            return False
        free = _free_values(branch)
        # A value that leaves its new branch needs a stand-in, and is no longer a dimension or a symbol.
        mapped = {value for op in branch.walk() for value, _ in map_operands(op)}
        leaving = (x for holder in holders for op in holder.children() for x in op.results if x.uses and x not in free)
        if any(value in mapped or not is_number(value.type) for value in leaving):
            return False
        for loop in filter(is_loop, holders):
            analysis = self.round.analyses.of(read_region(self.round.module, LoopOps([loop])))
            is_known = all(value in free or not branch.defines(value) for value in headers(loop)[0].operands)
            if not is_known or faults_when_run(analysis, analysis.region.nests[0]):
                return False
        # The test of an inner affine.if is computed whichever way the outer one goes.
        sets = (op.properties["condition"] for op in holders[1:] if op.name == "affine.if")
        return all(divides_safely(result) for set_ in sets for result in set_.map.results)

    def operation(self, op: Operation) -> None:
        if op in self._sunk:
            self._branch(op, None, _free_values(op))
        else:
            super().operation(op)

    def received(self, op: Operation, values: Sequence[Value]) -> list[Typed]:
        return [self.define(value, anew=op in self._sunk and value.block is None) for value in values]

    def _branch(self, op: Operation, outer: str | None, free: set[Value]) -> None:
        test = self.test(op)
        for number in (0, 1):
            if operations := arm_of(op, number)[0]:
                holds = test
                if number:
                    holds = self.value(
                        op, "else", f"arith.xori {test}, {self.value(op, 'true', 'arith.constant true')} : i1"
                    )
                if outer is not None:  # a select, since the inner test may be poison where the outer one fails
                    holds = self.value(op, "both", f"arith.select {outer}, {holds}, {self.zero(op, 'i1')} : i1")
                if may_be_poison(self.round.analyses.bounds(op), op.operands):
                    holds = self._decided(op, holds)
                self._guarded(op, self._sink(op, operations, holds, free), holds)
        for result, *pair in zip(op.results, arm_of(op, 0)[1], arm_of(op, 1)[1], strict=True):
            choice = f"arith.select {test}, {', '.join(map(self.name, pair))} : {result.type}"
            self.names[result] = self.value(op, result.base, choice)

    def _decided(self, op: Operation, test: str) -> str:
        """Branching on it here tells the emitter that it may do so ahead of a loop that could be empty."""
        truths = [self.value(op, x, f"arith.constant {x}") for x in ("true", "false")]
        result = Typed(self.fresh("taken"), "i1")
        self.branch(op, test, lambda: [result], [lambda: truths[:1], lambda: truths[1:]])
        return result.name

    def _sink(self, owner: Operation, operations: Sequence[Operation], test: str, free: set[Value]) -> list[Operation]:
        """Gives the last ops, which are still to be written."""
        pending: list[Operation] = []
        for op in operations:
            if op.results and free.issuperset(op.results):
                with self.copying():
                    self.block([op])
                continue
            if op in self._sunk or (pending and pending[-1].name in STORES):
                self._guarded(owner, pending, test)
                pending = []
            if op not in self._sunk:
                pending.append(op)
            elif is_loop(op):
                self.loop(op, partial(self._body, op, test, free))
                self._idle |= {x: self._idle.get(y, y) for x, y in zip(op.results, initial_values(op), strict=True)}
            else:
                self._branch(op, test, free)
        return pending

    def _body(self, loop: Operation, test: str, free: set[Value]) -> list[str]:
        (operations, yielded), arguments = body_of(loop), carried_arguments(loop)
        pending = self._sink(loop, operations, test, free)
        if [self._idle.get(value, value) for value in yielded] == arguments:
            self._guarded(loop, pending, test)
            return self.handed(loop, yielded)
        results = [Typed(self.fresh(value.base), value.type or "") for value in arguments]
        arms = [partial(self._arm, pending, yielded), partial(self._arm, [], arguments)]
        self.branch(loop, test, lambda: results, arms)
        return [result.name for result in results]

    def _guarded(self, owner: Operation, operations: Sequence[Operation], test: str) -> None:
        if not operations:
            return
        leaving = [x for op in operations for x in op.results if any(use.start > operations[-1].end for use in x.uses)]
        zeros = [self.zero(owner, value.type or "") for value in leaving]
        arms = partial(self._arm, operations, leaving), lambda: zeros
        self.branch(owner, test, lambda: [self.define(value, anew=True) for value in leaving], arms)

    def _arm(self, operations: Sequence[Operation], yielded: Sequence[Value]) -> list[str]:
        self.block(operations)
        return list(map(self.name, yielded))


def _holds_loops(op: Operation) -> bool:
    return bool(op.regions) and any(map(is_loop, op.walk()))


def _free_values(branch: Operation) -> set[Value]:
    """Those inside it that can be computed whichever arm it takes."""
    free: set[Value] = set()
    for op in branch.walk():
        if is_loop(op):
            free.add(op.body.arguments[0])
        elif is_speculatable(op) and op.parent and _holds_loops(op.parent):
            free.update(op.results if all(x in free or not branch.defines(x) for x in op.operands) else ())
    return free

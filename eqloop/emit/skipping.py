"""Puts a test around a loop that may have nothing to do: it lies in an empty loop, or its statements in a branch."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, reduce

from eqloop.analysis import isl
from eqloop.analysis.conditions import guards_of
from eqloop.analysis.hazards import is_testable, must_be_reached
from eqloop.analysis.linear import maximum
from eqloop.analysis.poison import may_be_poison
from eqloop.egraph import terms
from eqloop.egraph.leaves import items_of, leaves_of
from eqloop.egraph.source import variable
from eqloop.egraph.terms import For, Let, Term, Var
from eqloop.emit.code import Branch, Name
from eqloop.emit.lanes import Lane
from eqloop.emit.lanewise import any_lane, both, either, width_of
from eqloop.emit.repeats import Repeats, Slots
from eqloop.emit.spans import Spans
from eqloop.emit.statements import Statements
from eqloop.loops.model import Loop
from eqloop.mlir.ir import Value

_MOST_SEPARATE_LANES = 32
# Neighbouring iterations tend to agree. So half of the time all go on, and otherwise few do.
_ALL_SHARE, _FEW_SHARE = 0.5, 0.1


class Skipping:
    def __init__(
        self, statements: Statements, spans: Spans, repeats: Repeats, expand: Callable[[Term, list[Lane]], None]
    ) -> None:
        self._statements, self._spans, self._repeats, self._expand = statements, spans, repeats, expand
        self._copier = statements.copier
        self._entered: list[Loop | Value] = []  # what the enclosing scf.if ops have found not to be empty, or true

    def passed_loop(self, term: terms.Binder | Let, lane: Lane) -> Loop | None:
        """A loop that was around this one in the source, is not yet, and has to be known not to be empty."""
        analysis, rewritten, var = self._copier.analysis, self._copier.rewritten, term.var
        for loop in (analysis.region.loops[name] for name in var.loops):
            passed = [
                x for x in loop.path[:-1] if rewritten.defines(x.header.index) and lane.find(x.header.index) is None
            ]
            passed = [x for x in passed if not _is_bound_below(x, term, lane)]
            needed = [at for at, x in enumerate(passed) if must_be_reached(analysis, x, loop, x.name in var.loops)]
            if var.kind == "Fronts":  # a wavefront without rows would still fork for each column
                needed, passed = [len(passed)], [*passed, loop]
            # The test of one loop is itself defined only inside the loops around it.
            for outer in passed[: max(needed, default=-1) + 1]:
                if outer not in self._entered and not analysis.extent(outer).fewest and is_testable(analysis, outer):
                    return outer
        return None

    def unless_entered(self, passed: Loop, term: Term, lanes: list[Lane]) -> None:
        """All the term's statements were inside that loop, so it does nothing if the loop is empty."""
        self._if(
            self._spans.has_iteration(passed, lanes[0]), term, lanes, partial(self._knowing, passed, [], term, lanes)
        )

    def guard(self, term: For, lane: Lane) -> Value | None:
        """A condition without which the loop does nothing, and which can be tested ahead of it."""
        analysis, region, rewritten = self._copier.analysis, self._copier.region, self._copier.rewritten
        if analysis.literal or not region.has_branches:
            return None
        bound = {
            region.loops[x] for part in terms.walk(term) if isinstance(part, terms.Binder | Let) for x in part.var.loops
        }
        for test in guards_of(region, (item for leaf in leaves_of(term, region) for item in items_of(leaf.items))):
            loops = analysis.variation.of(test)
            is_at_hand = not rewritten.defines(test) or test.definer in region.recomputable or lane.find(test)
            has_indices = all(
                lane.find(x.header.index) is not None or not rewritten.defines(x.header.index) for x in loops
            )
            is_new = test not in self._entered and bound.isdisjoint(loops)
            if is_new and is_at_hand and has_indices and not may_be_poison(analysis.bounds, [test]):
                return test
        return None

    def unless_guarded(self, guard: Value, term: For, lanes: list[Lane], share: float = 0.5) -> None:
        builder, groups = self._copier.builder, dict[Name, list[Lane]]()
        for lane in lanes:
            test = self._statements.vectorizer.value(guard, lane)
            groups.setdefault(
                both(builder, lane.piece.mask, test) if lane.piece and width_of(test) else test, []
            ).append(lane)
        tests, is_erratic = list(groups), self._copier.analysis.is_erratic(guard)
        if is_erratic and 1 < len(tests) <= _MOST_SEPARATE_LANES and self._can_run_apart(term, lanes):
            # Selects would do all the work that the branch is there to save.
            def apart() -> None:
                for lane in lanes:
                    self.unless_guarded(guard, term, [lane.child()], _FEW_SHARE)

            together = partial(self._knowing, guard, tests, term, lanes)
            branch = self._if(builder.all_of(tests), term, lanes, together, apart)
            branch.share, branch.is_erratic = _ALL_SHARE, True
            return
        any_test = reduce(partial(either, builder), (any_lane(builder, test) for test in tests))
        branch = self._if(
            any_test, term, lanes, partial(self._knowing, guard, tests if len(tests) == 1 else [], term, lanes)
        )
        margins = [margin for lane in lanes if (margin := self._statements.branches.margin(guard, lane))]
        branch.test, branch.is_erratic = maximum(*margins) if margins else None, is_erratic
        branch.share = 1 - (1 - share) ** sum(width_of(test) or 1 for test in tests)

    def _can_run_apart(self, term: For, lanes: list[Lane]) -> bool:
        """Whether lanes meet only within one iteration of this innermost loop, so that each can run it by itself."""
        analysis, loop = self._copier.analysis, self._spans.loop(term.var)
        parts = [part for part in terms.walk(term) if isinstance(part, terms.Binder | Let)]
        if loop.inner or lanes[0].piece is not None or any(part.var.loops != (loop.name,) for part in parts):
            return False
        found = (x for outer in loop.path for x in analysis.dependences.carried_by(outer))
        inside = (x for x in found if x.source.run.loop is loop is x.sink.run.loop)
        return all(direction[-1] == isl.ZERO for dependence in inside for direction in dependence.directions)

    def _knowing(self, found: Loop | Value, true: Sequence[Name], term: Term, lanes: list[Lane]) -> None:
        branches, taken = self._statements.branches, self._statements.branches.taken
        self._entered.append(found)
        branches.taken = taken.union(true)
        try:
            self._expand(term, [lane.child() for lane in lanes])
        finally:
            self._entered.pop()
            branches.taken = taken

    def _if(
        self,
        test: Name,
        term: Term,
        lanes: list[Lane],
        then: Callable[[], None],
        otherwise: Callable[[], None] = lambda: None,
    ) -> Branch:
        builder, slots, arms = self._copier.builder, Slots(self._copier.region, term, lanes), []
        before = slots.names
        for emit in (then, otherwise):
            slots.values = before
            with builder.nested() as block:
                emit()
            arms.append((block, slots.names))
        slots.values = results = self._repeats.fresh(slots)
        builder.add(branch := Branch(["scf.if ", test], "scf", arms, results))
        return branch


def _is_bound_below(loop: Loop, term: Term, lane: Lane) -> bool:
    """Whether the term only names the iteration of that loop in which it already runs, as after fusion."""
    bindings = [part for part in terms.walk(term) if isinstance(part, Let) and part.var == variable(loop)]
    used = [leaf.operands[0] for part in bindings for leaf in terms.mentions(part.value) if leaf.kind == "Val"]
    return bool(used) and all(isinstance(var, Var) and lane.find(var) is not None for var in used)

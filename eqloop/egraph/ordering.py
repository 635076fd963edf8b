"""Which reorderings of a term's loops keep its dependences. Each function gives the obstacle, or None."""

from __future__ import annotations

from eqloop.analysis.dependences import End
from eqloop.analysis.hazards import hoisting_obstacle
from eqloop.analysis.liberties import Liberty
from eqloop.analysis.reductions import regrouping_obstacle
from eqloop.egraph.carried import Carried
from eqloop.egraph.leaves import with_paths
from eqloop.egraph.motion import Motion
from eqloop.egraph.relays import crossing, crossing_obstacle
from eqloop.egraph.subject import Subject
from eqloop.egraph.terms import Binder, Packed, Var, chosen_bits, label, walk
from eqloop.loops.model import Loop


def independent(subject: Subject, var: Var) -> str | None:
    carried = (found.dependence.describe(label(loop)) for loop, found in subject.carried_by(var))
    return _reduction(subject.moving_with(var)) or next(carried, None)


def fixed(subject: Subject, outer: Var, inner: Var) -> str | None:
    for loop, path in subject.loops_over(inner):
        motion = Motion.of(subject.analysis, outer)
        for node in path:
            motion = Motion.of(subject.analysis, outer) if node.var == outer else motion.inside(node)
        if mover := motion.mover_of_range(loop):
            return f"the bound of {label(loop)} depends on %{mover}"
    return None


def uniform(subject: Subject, var: Var) -> str | None:
    inner = [x.var for loop, _ in subject.loops_over(var) for x, _ in with_paths(loop.body) if isinstance(x, Binder)]
    return next(filter(None, (fixed(subject, var, other) for other in dict.fromkeys(inner))), None)


def permutable(subject: Subject, outer: Var, inner: Var) -> str | None:
    if obstacle := _reduction([*subject.sources(outer), *subject.sources(inner)]):
        return obstacle
    for loop, found in subject.carried_by(outer):
        for other, signs in found.inner:
            if other.var == inner and (obstacle := _crossing(subject, loop, found, other, signs)):
                return obstacle
    passed = [(x, y) for y in subject.sources(inner) for x in subject.moving_with(outer) if x in y.path[:-1]]
    return next(filter(None, (hoisting_obstacle(subject.analysis, x, y, joined=False) for x, y in passed)), None)


def jammable(subject: Subject, var: Var) -> str | None:
    if obstacle := next(filter(None, map(regrouping_obstacle, subject.moving_with(var))), None):
        return obstacle
    carried, loads = subject.carried_by(var), subject.analysis.loads
    for loop, found in carried:
        if obstacle := _reversed_in_step(subject, loop, found, found.source.number > found.sink.number):
            return obstacle
    packed = [x for node in walk(subject.term) if isinstance(node, Packed) for x in chosen_bits(node.mask, loads)]
    for loop, found in carried:
        # Each copy would make its packed operands before any of them has stored.
        if any(not found.dependence.accesses or found.dependence.accesses[1].base is load.base for load in packed):
            return found.dependence.describe(label(loop))
    # Copies whose inner ranges differ do not stay in step, so no dependence may link them.
    if carried and (ragged := uniform(subject, var)):
        return f"{ragged}, and {carried[0][1].dependence.describe(label(carried[0][0]))}"
    return None


def lockstep(subject: Subject, var: Var) -> str | None:
    """As `jammable`, but the iterations advance together op by op, and not run by run."""
    for loop, found in subject.carried_by(var):
        latest, earliest = found.source.items.positions[-1], found.sink.items.positions[0]
        is_backwards = (found.source.number, latest) >= (found.sink.number, earliest)
        if obstacle := _reversed_in_step(subject, loop, found, is_backwards and not found.dependence.liberty):
            return obstacle
    summed = {cell for one in subject.analysis.accumulators for cell in one.cells}
    loops = [loop for loop in subject.moving_with(var) if not summed.issuperset(loop.cells)]
    return next(filter(None, map(regrouping_obstacle, loops)), None) or _reduction(loops)


def separable(subject: Subject, var: Var, run: int, statement: int) -> str | None:
    """Whether all that comes ahead of that statement can finish before the rest of the loop begins."""
    region, statement = subject.analysis.region, max(statement, 1)
    if not (0 < run <= len(region.runs) and statement <= len(region.run(run).statements)):
        return f"run {run} has no statement {statement}"
    return _cut_obstacle(subject, var, (run, region.run(run).positions(statement).start), None)


def relayable(subject: Subject, var: Var, run: int, item: int) -> str | None:
    """The same ahead of an op, if the values that cross the cut go through buffers."""
    region, source = subject.analysis.region, subject.sources(var)[-1]
    ends = [leaf.items for leaf in subject.dependences.leaves if leaf.items.run.number == run]
    if not any(x.run.loop is source and x.positions.start < item - 1 < x.positions.stop for x in ends):
        return f"op {item} of run {run} is not directly in {source}, with another op ahead of it"
    if region.run(run).positions() not in (end.positions for end in ends):
        return f"run {run} has already been cut"
    return _cut_obstacle(subject, var, (run, item - 1), source)


def _cut_obstacle(subject: Subject, var: Var, cut: tuple[int, int], relayed: Loop | None) -> str | None:
    region = subject.analysis.region
    for loop, found in subject.carried_by(var):
        source, sink = found.source.items, found.sink.items
        if (sink.run.number, sink.positions[0]) < cut <= (source.run.number, source.positions[-1]):
            return found.dependence.describe(label(loop))
    for loop, _ in subject.loops_over(var):
        ends = [leaf.items for leaf in subject.dependences.leaves if loop in leaf.path]
        items = [End(end.run, range(at, at + 1)) for end in ends for at in end.positions]
        ahead, behind = ([x for x in items if ((x.run.number, x.positions[0]) < cut) == side] for side in (True, False))
        # After a split, the place of the cut can come more than once.
        if items != ahead + behind or any(x == behind[0] for x in behind[1:]):
            return f"{label(loop)} holds several copies of the statements at the cut"
        if obstacle := crossing_obstacle(region, crossing(region, ahead, behind), relayed):
            return obstacle
    return None


def trails(subject: Subject, first: Var, second: Var, shift: int) -> str | None:
    """Whether the second loop can run alongside the first, that many iterations behind."""
    is_parallel = subject.sources(first)[-1].parallel
    for one, other, dependences in subject.neighbours(first, second):
        if dependence := dependences.overtaken(one, other, shift, exactly=is_parallel):
            when = "in another iteration of the parallel loop" if is_parallel else "first"
            return f"{dependence.describe_within()}, and with a shift of {shift} {label(other)} would get there {when}"
    return fixed(subject, first, second)


def _reduction(loops: list[Loop]) -> str | None:
    return next((f"{loop} has a reduction" for loop in loops if loop.reduces), None)


def _crossing(subject: Subject, loop: Binder, found: Carried, inner: Binder, signs: frozenset[int]) -> str | None:
    # A parallel loop must not come to carry a dependence, in either direction.
    if found.dependence.liberty is Liberty.ANY_ORDER:
        return None
    if -1 in signs or (1 in signs and subject.sources(inner.var)[-1].parallel):
        where = "an earlier" if -1 in signs else "another"
        return f"{found.dependence.describe(label(loop))}, at {where} value of {label(inner)}"
    return None


def _reversed_in_step(subject: Subject, loop: Binder, found: Carried, is_backwards_in_body: bool) -> str | None:
    for inner, signs in found.inner:
        if obstacle := _crossing(subject, loop, found, inner, signs):
            return obstacle
        if 0 not in signs:
            return None
    return found.dependence.describe(label(loop)) if is_backwards_in_body else None

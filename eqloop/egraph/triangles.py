"""Whether a strip of a triangular nest can be cut into the rectangle that its rows share, and the rest."""

from __future__ import annotations

from eqloop.analysis.hazards import faults_when_run
from eqloop.analysis.iterations import named, spell
from eqloop.analysis.linear import Linear
from eqloop.analysis.reductions import regrouping_obstacle
from eqloop.analysis.values import symbols
from eqloop.egraph.instances import Occurrence
from eqloop.egraph.motion import Motion
from eqloop.egraph.relays import Crossing, crossing, crossing_obstacle
from eqloop.egraph.source import part_of_its_loop
from eqloop.egraph.subject import Rows, Subject
from eqloop.egraph.terms import Binder, For, Var, label

_WIDENS, _NARROWS = 0, 1


def sloped(subject: Subject, outer: Var, inner: Var) -> Rows | str:
    """0 if the inner range ends later as the outer index grows, and 1 if it starts later; and by how much.

    That is 0 unless the end has just one bound, and the outer loop's step is 1.
    """
    analysis, ((loop, path), *copies) = subject.analysis, subject.loops_over(inner)
    leader, source = subject.sources(outer)[-1], subject.sources(inner)[-1]
    if obstacle := part_of_its_loop(analysis, loop):
        return obstacle
    if copies or outer.kind != "Index":
        return f"{leader} or {source} has already been rewritten"
    if not analysis.iterations.affine.issuperset((leader, source)) or faults_when_run(analysis, source):
        return f"the range of {leader} or {source} is not affine, or could overflow"
    if other := next((x for x in path if x.var != outer and Motion.of(analysis, x.var).mover_of_range(loop)), None):
        return f"the bound of {source} also depends on %{other.var.loops[-1]}"
    extent, index = analysis.extent(source), analysis.bounds.exact(leader.header.index)

    def slopes(bounds: list[Linear]) -> set[int] | None:
        ks = [bound.terms.get(index.variables()[0], 0) for bound in bounds]
        rests = (bound - index * k for bound, k in zip(bounds, ks, strict=True))
        is_curved = any(leader in analysis.variation.of(value) for rest in rests for value in symbols(rest))
        return None if is_curved else {(k > 0) - (k < 0) for k in ks} - {0}

    starts, ends = slopes(extent.lower), slopes(extent.upper)
    if (starts, ends) == (set(), {1}) or ((starts, ends) == ({1}, set()) and extent.step.number == 1):
        first, *others = extent.upper if ends else extent.lower
        is_steady = not others and analysis.extent(leader).step.number == extent.step.number == 1
        return [(_WIDENS if ends else _NARROWS, first.terms[index.variables()[0]] if is_steady else 0)]
    return f"the range of {source} does not have just one end, which moves on as {leader} grows"


def _crossing(subject: Subject, outer: Var, inner: Var) -> tuple[int, list[Crossing]]:
    """The number of the inner loop's first leaf, and what is defined ahead of that and used from there on."""
    (strip, _), (loop, _) = subject.loops_over(outer)[0], subject.loops_over(inner)[0]
    leaves = [leaf for leaf in subject.dependences.leaves if strip in leaf.path]
    first = next(leaf.number for leaf in leaves if loop in leaf.path)
    ahead, behind = ([leaf.items for leaf in leaves if (leaf.number < first) == side] for side in (True, False))
    return first, crossing(subject.analysis.region, ahead, behind)


def relays(subject: Subject, outer: Var, inner: Var) -> Rows:
    """1 if a value crosses a cut in the inner loop, and else 0."""
    return [(int(bool(_crossing(subject, outer, inner)[1])),)]


def divisible(subject: Subject, outer: Var, inner: Var, size: int) -> str | None:
    """Whether in each strip of that many iterations, all ahead of the cut can finish before the rest begins."""
    if isinstance(sides := sloped(subject, outer, inner), str):
        return sides
    (strip, _), (loop, path) = subject.loops_over(outer)[0], subject.loops_over(inner)[0]
    passed = [x for node in (*path, loop) if isinstance(node, For) for x in subject.sources(node.var)]
    if obstacle := next(filter(None, map(regrouping_obstacle, passed)), None):
        return obstacle
    first, things = _crossing(subject, outer, inner)
    if obstacle := crossing_obstacle(subject.analysis.region, things, subject.sources(outer)[-1]):
        return obstacle

    def is_backwards(source: Occurrence, sink: Occurrence) -> str:
        rows = source.level(strip).counter, f"{sink.level(strip).counter}b"
        tests = [f"{size} * strip <= {row} < {size} * strip + {size}" for row in rows]
        for end, suffix, relation in ((source, "", ">="), (sink, "b", "<")):
            if any(level.node is loop for level in end.scope.levels):
                cut = _cut(end, strip, loop, size, sides[0][0], suffix)
                tests.append(f"{end.level(loop).counter}{suffix} {relation} {spell(cut)}")
        return f"exists (strip : {' and '.join(tests)})"

    for dependence, source, sink in subject.dependences.links(within_iteration=True):
        may_cross = source.number >= first and (sink.number < first or loop in sink.path)
        if may_cross and subject.dependences.has_pair(dependence, source, sink, is_backwards):
            return dependence.describe(str(dependence.carrier or label(strip)))
    return None


def _cut(end: Occurrence, strip: Binder, loop: Binder, size: int, side: int, suffix: str) -> Linear:
    """How many of the inner loop's iterations are ahead of the cut."""
    row = end.level(strip).counter

    def trips_in(new_row: Linear) -> Linear:
        return end.level(loop).trips.substitute(lambda atom: new_row if getattr(atom, "name", "") == row else None)

    start = named("strip") * size
    return trips_in(start) if side == _WIDENS else trips_in(named(row + suffix, 0)) - trips_in(start + (size - 1))

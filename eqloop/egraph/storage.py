"""What can move into a small buffer: temporaries that belong to one iteration, and operands that a loop rereads."""

from __future__ import annotations

from eqloop.analysis.effects import Access
from eqloop.analysis.iterations import NotAffineError, is_invariant
from eqloop.analysis.linear import Linear
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.analysis.values import symbols
from eqloop.egraph.instances import Instances, Occurrence, ScopeError
from eqloop.egraph.leaves import leaves_of
from eqloop.egraph.operands import Operand, operand_of, precomputed
from eqloop.egraph.source import part_of_its_loop, variable
from eqloop.egraph.subject import Rows, Subject
from eqloop.egraph.terms import Binder, Let, Local, Term, Var, chosen_bits, label, mask_of, walk
from eqloop.loops.model import Loop
from eqloop.mlir.ir import Value


class Footprints:
    """What one run of a term touches of each temporary."""

    def __init__(self, analysis: RegionAnalysis, term: Term) -> None:
        self._analysis, self._instances = analysis, Instances(analysis, analysis.region.loops.values())
        self._uses: dict[Value, list[tuple[Access, Occurrence]]] = {}
        for occurrence in self._instances.occurrences(term):
            for access in filter(occurrence.holds, analysis.effects.by_run.get(occurrence.items.run, ())):
                self._uses.setdefault(access.memref, []).append((access, occurrence))

    def fixed_axes(self, array: Value) -> list[int]:
        """Those on which all its accesses have one and the same subscript, throughout the run."""
        rows = [self._instances.subscripts(*use) for use in self._uses.get(array, ())]
        columns = (set(column) for column in zip(*rows, strict=True))
        return [
            axis for axis, (one, *others) in enumerate(columns) if one is not None and is_invariant(one) and not others
        ]

    def is_confined(self, array: Value) -> bool:
        """Whether the term has all its accesses, and an element tells the one run of the term that touches it."""
        uses, fixed = self._uses.get(array, []), self.fixed_axes(array)
        if {access for access, _ in uses} != {x for x in self._analysis.effects.all() if x.memref is array}:
            return False
        return bool(fixed) and all(
            any(self._tells((access.subscripts or ())[axis], loop) for axis in fixed)
            for access, occurrence in uses
            for loop in access.run.loop.path
            if self._analysis.extent(loop).most > 1 and not _moves(occurrence, loop)
        )

    def _tells(self, subscript: Linear, loop: Loop) -> bool:
        """Whether no two iterations of the loop can give it the same value, whatever the other loops do."""
        index = self._analysis.bounds.exact(loop.header.index)
        rests = (subscript - index, subscript + index)
        return any(not any(map(self._analysis.variation.of, symbols(rest))) for rest in rests)


def _moves(occurrence: Occurrence, loop: Loop) -> bool:
    counters = set(occurrence.dimensions)
    return any(getattr(x, "name", "") in counters for x in occurrence.scope.values[variable(loop)].variables())


def confined(subject: Subject, var: Var) -> Rows | str:
    """The temporaries of which no two iterations of the loop share an element."""
    analysis, (loop, _) = subject.analysis, subject.loops_over(var)[0]
    nodes = list(walk(loop.body))
    taken = [array for x in nodes if isinstance(x, Local) for array in chosen_bits(x.mask, analysis.localizable)]
    if not (arrays := [array for array in analysis.temporaries if array not in taken]):
        return "no array is left that only this region uses, and that is allocated in its block"
    for inner in (node for node in nodes if isinstance(node, Binder)):
        if obstacle := part_of_its_loop(analysis, inner):
            return obstacle
    try:
        footprints = Footprints(analysis, loop.body)
    except (NotAffineError, ScopeError):
        return f"the ranges inside {label(loop)} are not affine"
    if mask := mask_of(list(filter(footprints.is_confined, arrays)), analysis.temporaries):
        return [(mask,)]
    return f"elements of {arrays[0].name} may also be used outside the iteration of {label(loop)} that stores them"


def reread_operands(subject: Subject, loop: Binder) -> list[Operand | str]:
    """Those that each iteration of the loop reads again: blocks, and rows of which it makes the same thing again."""
    analysis, moving = subject.analysis, subject.moving_with(loop.var)
    runs = {leaf.items.run for leaf in leaves_of(loop, analysis.region)}
    inner = {x for node in walk(loop.body) if isinstance(node, Binder | Let) for x in subject.sources(node.var)}
    followed = {load: analysis.variation.of_address(load) for load in analysis.loads if load.run in runs}
    dimensions = {load: len(loops & inner) for load, loops in followed.items() if loops.isdisjoint(moving)}
    loads = [load for load, count in dimensions.items() if count > 1 or (count and precomputed(analysis, load)[1:])]
    return [operand_of(analysis, loop, load) for load in loads]


def reread(subject: Subject, var: Var) -> Rows | str:
    loop, _ = subject.loops_over(var)[0]
    found = reread_operands(subject, loop)
    if mask := mask_of([x.load for x in found if isinstance(x, Operand)], subject.analysis.loads):
        return [(mask,)]
    reasons = (x for x in found if isinstance(x, str))
    return next(reasons, f"no block of two or more dimensions is read in every iteration of {label(loop)}")


def unchanged(subject: Subject, var: Var, loads: int) -> str | None:
    """Whether those loads see nothing that is stored in the same run of the statement."""
    chosen = {(load.run, load.memref, load.subscripts) for load in chosen_bits(loads, subject.analysis.loads)}
    runs = {run for run, _, _ in chosen}
    for dependence, source, sink in subject.dependences.links(within_iteration=True):
        first, second = dependence.accesses or (None, None)
        if first is None or second is None:
            is_flow = sink.items.run in runs and dependence.cell is None
        else:
            is_flow = first.writes and not second.writes and (second.run, second.memref, second.subscripts) in chosen
        if is_flow and subject.dependences.has_pair(dependence, source, sink):
            return dependence.describe(str(dependence.carrier)) if dependence.carrier else dependence.describe_within()
    return None

"""The arrays that each iteration of a loop fills before it reads them, so that it could as well have its own."""

from __future__ import annotations

from eqloop.analysis import bands, isl
from eqloop.analysis.iterations import NotAffineError
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.egraph.leaves import end_of
from eqloop.egraph.source import source_term
from eqloop.egraph.spelling import spelled_term
from eqloop.egraph.subject import Rows, Subject
from eqloop.egraph.terms import Local, Statements, Term, Var, children, chosen_bits, label, mask_of
from eqloop.loops.model import Loop
from eqloop.mlir.ir import Value


def refilled(subject: Subject, var: Var) -> Rows | str:
    analysis, (loop, _), source = subject.analysis, subject.loops_over(var)[0], subject.sources(var)[-1]
    if spelled_term(loop) != spelled_term(source_term(analysis, [source])):
        return f"{label(loop)} is not as the source has it"
    if source.parallel:
        return f"{label(loop)} is parallel, so its iterations share no workspace"
    mask = mask_of(refilled_by(analysis, source), analysis.localizable)
    missing = f"no small array is filled in the same way by each iteration of {label(loop)}, before it is read"
    return bands.countable(analysis, source) or ([(mask,)] if mask else missing)


def refilled_by(analysis: RegionAnalysis, loop: Loop) -> list[Value]:
    return [array for array in analysis.workspaces if _is_refilled(analysis, loop, array)]


def _is_refilled(analysis: RegionAnalysis, loop: Loop, array: Value) -> bool:
    accesses = [x for x in analysis.effects.all() if x.memref is array and loop in x.run.loop.path]
    stores, variation = [x for x in accesses if x.writes], analysis.variation
    moving = [*map(variation.of_address, stores), *(variation.of_range(y) for x in stores for y in x.run.loop.path)]
    if not stores or any(loop in loops for loops in moving):
        return False
    try:
        with isl.limited():
            for load in (access for access in accesses if not access.writes):
                unfilled = analysis.dependences.instances(load.run)
                for flow in analysis.dependences.flows_into(load):
                    if flow.accesses[0] in stores and flow.carrier not in loop.path:
                        unfilled = unfilled.subtract(isl.parse(flow.pairs).range())
                if not unfilled.is_empty():
                    return False
    except NotAffineError:
        return False
    return True


def shared_arrays(analysis: RegionAnalysis, term: Term) -> set[Value]:
    """Those that it touches itself, and not through a buffer of its own."""
    if isinstance(term, Statements):
        end = end_of(term, analysis.region)
        return {x.memref for x in analysis.effects.by_run.get(end.run, ()) if end.holds(x)}
    own = chosen_bits(term.mask, analysis.localizable) if isinstance(term, Local) else ()
    return {array for child in children(term) for array in shared_arrays(analysis, child)}.difference(own)

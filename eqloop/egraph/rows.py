"""Whether the rows that a term's loops run over can be laid end to end."""

from __future__ import annotations

from eqloop.analysis.bands import contiguous
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.egraph.leaves import items_of, leaves_of
from eqloop.egraph.terms import Binder, Let, Term, Var, mentions, walk


def flattening_obstacle(analysis: RegionAnalysis, term: Term, outer: Var, inner: Var) -> str | None:
    """Only the statements in the term count."""
    region, names = analysis.region, {*outer.loops, *inner.loops}
    for binding in (node for node in walk(term) if isinstance(node, Binder | Let)):
        values = [binding.value] if isinstance(binding, Let) else [] if names & {*binding.var.loops} else binding.range
        followed = (leaf.operands[0] for value in values for leaf in mentions(value))
        if any(isinstance(var, Var) and names.intersection(var.loops) for var in followed):
            return f"the index of %{binding.var.loops[-1]} follows that of a loop which is to be flattened"
    inside = {item for leaf in leaves_of(term, region) for item in items_of(leaf.items)}
    elsewhere = {op for run in region.runs for item in run.operations if item not in inside for op in item.walk()}
    return contiguous(analysis, region.loops[outer.loops[-1]], region.loops[inner.loops[-1]], elsewhere)

"""A region as it is written, as a term."""

from __future__ import annotations

from collections.abc import Sequence

from eqloop.analysis.linear import INDEX_MAX, INDEX_MIN
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.egraph.terms import Binder, Expr, For, Int, Range, Seq, Statements, Term, Var, label, mentions
from eqloop.loops.model import Loop, Run


def variable(loop: Loop) -> Var:
    return Var("Index", (loop.name,))


def source_range(analysis: RegionAnalysis, loop: Loop) -> Range:
    def known(kind: str, number: int | None) -> Expr:
        return number if number is not None and INDEX_MIN < number <= INDEX_MAX else Int(kind, (loop.name,))

    extent = analysis.extent(loop)
    firsts = [bound.number for bound in extent.lower]
    first = None if None in firsts else max(number for number in firsts if number is not None)
    # The step of an unsigned loop may read as negative, and only its own type can multiply that correctly.
    step = extent.step.number if extent.step.low > 0 else None
    return Range(known("First", first), known("Trips", extent.count), known("Stride", step))


def part_of_its_loop(analysis: RegionAnalysis, loop: Binder) -> str | None:
    """The obstacle, unless it runs over all of one source loop."""
    source = analysis.region.loops[loop.var.loops[0]]
    is_whole = isinstance(loop, For) and (loop.var, loop.range) == (variable(source), source_range(analysis, source))
    return None if is_whole else f"{label(loop)} is not a whole loop of the source"


def one_of_its_strips(analysis: RegionAnalysis, loop: Binder) -> str | None:
    """The obstacle to cutting it into strips, whose counter would hide the one that its range depends on."""
    counters = (leaf.operands[0] for leaf in mentions(loop.range.first))
    is_strip = any(isinstance(x, Var) and x.kind == "Strips" and x.loops == loop.var.loops for x in counters)
    return f"{label(loop)} is already one strip of its loop" if is_strip else None


def source_term(analysis: RegionAnalysis, body: Sequence[Loop | Run]) -> Term:
    first, *rest = body
    if rest:
        return Seq((source_term(analysis, [first]), source_term(analysis, rest)))
    if isinstance(first, Run):
        return Statements(first.number)
    return For(first.name, variable(first), source_range(analysis, first), source_term(analysis, first.body))

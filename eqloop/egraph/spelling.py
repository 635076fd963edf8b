"""Terms as egglog text."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

from eqloop.analysis.linear import INDEX_MAX
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.egraph import terms
from eqloop.egraph.sexpr import quoted
from eqloop.egraph.source import source_range
from eqloop.egraph.terms import STATEMENTS_PER_RUN, Expr, Int, Range, Term, Var


def root_program(analysis: RegionAnalysis, root: Term) -> Iterator[str]:
    for loop in analysis.region.loops.values():
        if isinstance(trips := source_range(analysis, loop).trips, Int):
            divisor = analysis.extent(loop).divisor
            yield f"(Multiple {spelled(trips)} {divisor if 0 < divisor <= INDEX_MAX else 1})"
    yield f"(Root {spelled_term(root)})"


def spelled(part: Expr | Var | Range | str) -> str:
    if isinstance(part, int | str):
        return f"(Num {part})" if isinstance(part, int) else quoted(part)
    if isinstance(part, Var):
        inner = [*map(spelled, part.parts)] or [*map(quoted, part.loops)]
        ranged = chain(*zip(inner, map(spelled, part.ranges), strict=True)) if part.ranges else inner
        return _applied(part.kind, *ranged)
    return _applied("Range", *map(spelled, part)) if isinstance(part, Range) else _operation(part)


def _operation(expression: Int) -> str:
    return _applied(expression.kind, *map(spelled, expression.operands))


def spelled_term(term: Term) -> str:
    """Without the marks of its steps, and with each choice at its first form."""
    if isinstance(term, terms.By | terms.Apart | terms.Choice):
        return spelled_term(terms.children(term)[0])
    kind, inner = type(term).__name__, map(spelled_term, terms.children(term))
    match term:
        case terms.For():
            return _applied(kind, quoted(term.name), spelled(term.var), spelled(term.range), f"({term.stage})", *inner)
        case terms.Vector():
            return _applied(kind, spelled(term.var), spelled(term.range), term.lanes, *inner)
        case terms.Unrolled() | terms.Jammed() | terms.Relay():
            return _applied(kind, spelled(term.var), spelled(term.range), *inner)
        case terms.Sending() | terms.Receiving():
            return _applied(kind, spelled(term.var), *inner)
        case terms.Let():
            return _applied(kind, spelled(term.var), spelled(term.value), *inner)
        case terms.Local(mask) | terms.Packed(mask):
            return _applied(kind, mask, *inner)
        case terms.Statements(run, first, last) if term != terms.Statements(run):
            return _applied("Slice", run * STATEMENTS_PER_RUN + first, run * STATEMENTS_PER_RUN + last)
        case terms.Statements(run):
            return _applied(kind, run)
    assert isinstance(term, terms.Seq)
    return _applied(kind if term.parts else "Nothing", *inner)


def _applied(constructor: str, *arguments: object) -> str:
    return f"({' '.join(map(str, (constructor, *arguments)))})"

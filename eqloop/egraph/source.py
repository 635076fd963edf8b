"""A region as it is written: as a term, and as egglog text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from eqloop.analysis.linear import INDEX_MAX, INDEX_MIN
from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.egraph.sexpr import quoted
from eqloop.egraph.terms import Expr, For, Int, Range, Seq, Statements, Term, Var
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


def source_term(analysis: RegionAnalysis, body: Sequence[Loop | Run]) -> Term:
    first, *rest = body
    if rest:
        return Seq((source_term(analysis, [first]), source_term(analysis, rest)))
    if isinstance(first, Run):
        return Statements(first.number)
    return For(first.name, variable(first), source_range(analysis, first), source_term(analysis, first.body))


def source_program(analysis: RegionAnalysis) -> Iterator[str]:
    for loop in analysis.region.loops.values():
        if isinstance(trips := source_range(analysis, loop).trips, Int):
            divisor = analysis.extent(loop).divisor
            yield f"(Multiple {_spell_integer(trips)} {divisor if 0 < divisor <= INDEX_MAX else 1})"
    yield f"(Root {_spell(source_term(analysis, analysis.region.nests))})"


def _spell(term: Term) -> str:
    if isinstance(term, For):
        name, range_ = quoted(term.name), " ".join(map(_spell_integer, term.range))
        return f"(For {name} (Index {name}) (Range {range_}) (Open) {_spell(term.body)})"
    assert isinstance(term, Seq | Statements)
    return f"(Seq {' '.join(map(_spell, term.parts))})" if isinstance(term, Seq) else f"(Statements {term.run})"


def _spell_integer(leaf: Expr) -> str:
    return f"(Num {leaf})" if isinstance(leaf, int) else f"({leaf.kind} {quoted(str(leaf.operands[0]))})"

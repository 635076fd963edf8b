"""The outermost parts of a region that a variant does not leave as they are written."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.egraph.source import source_range, variable
from eqloop.egraph.terms import For, Seq, Statements, Term
from eqloop.loops.model import Loop, Run


class Change(NamedTuple):
    parts: Sequence[Loop | Run]  # consecutive, in one loop's body or at the top of the region
    term: Term  # what they become
    around: tuple[tuple[Loop, Term], ...]  # the unchanged loops around them, outermost first


def find_changes(analysis: RegionAnalysis, variant: Term) -> list[Change]:
    def within(parts: Sequence[Loop | Run], term: Term, around: tuple[tuple[Loop, Term], ...]) -> Iterator[Change]:
        first, *rest = parts
        if rest and isinstance(term, Seq) and len(term.parts) == 2:
            yield from within([first], term.parts[0], around)
            yield from within(rest, term.parts[1], around)
        elif not rest and isinstance(first, Loop) and isinstance(term, For) and is_as_written(first, term):
            yield from within(first.body, term.body, (*around, (first, term)))
        elif rest or not isinstance(first, Run) or term != Statements(first.number):
            yield Change(parts, term, around)

    def is_as_written(loop: Loop, term: For) -> bool:
        return term.var == variable(loop) and term.range == source_range(analysis, loop)

    return list(within(analysis.region.nests, variant, ()))

"""Leaves out the variants that would fork more often than the source does."""

from __future__ import annotations

from functools import cache
from itertools import takewhile

from eqloop.egraph.terms import Binder, Choice, For, Term, Unrolled, children, map_children
from eqloop.loops.model import Loop, Region


def as_coarse_as_written(root: Term, region: Region) -> Term:
    """No parallel loop comes to lie in a further sequential one, unless a parallel loop is around both."""

    def around_in_source(loop: Loop) -> int:
        return len(list(takewhile(lambda outer: not outer.parallel, loop.path)))

    @cache
    def is_coarse(term: Term, around: frozenset[str]) -> bool:
        if _is_fork(term, region):
            assert isinstance(term, For)
            return len(around) <= around_in_source(region.loops[term.var.loops[-1]])
        return all(is_coarse(child, _inside(term, around, region)) for child in children(term))

    @cache
    def pruned(term: Term, around: frozenset[str]) -> Term:
        if isinstance(term, Choice):
            first, *others = term.forms
            return Choice([pruned(x, around) for x in (first, *(x for x in others if is_coarse(x, around)))])
        if _is_fork(term, region):
            return term
        return map_children(term, lambda child: pruned(child, _inside(term, around, region)))

    return pruned(root, frozenset()) if any(loop.parallel for loop in region.loops.values()) else root


def _is_fork(term: Term, region: Region) -> bool:
    return isinstance(term, For) and term.range.trips != 1 and region.loops[term.var.loops[-1]].parallel


def _inside(term: Term, around: frozenset[str], region: Region) -> frozenset[str]:
    repeats = isinstance(term, For | Unrolled) and term.range.trips != 1
    return around.union(term.var.loops) if repeats and isinstance(term, Binder) else around

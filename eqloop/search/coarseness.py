"""Leaves out the variants that would fork more often than the source does."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import takewhile

from eqloop.egraph.terms import Choice, For, Term, Unrolled, children
from eqloop.loops.model import Loop, Region
from eqloop.search.space import resolve


def as_coarse_as_written(root: Term, region: Region) -> Term:
    """No parallel loop comes to lie in a further sequential one, unless a parallel loop is around both."""

    def around_in_source(loop: Loop) -> int:
        return len(list(takewhile(lambda outer: not outer.parallel, loop.path)))

    @cache
    def is_coarse(term: Term, around: frozenset[str]) -> bool:
        if _is_fork(term, region):
            assert isinstance(term, For)
            return len(around) <= around_in_source(region.loops[term.var.loops[-1]])
        return all(is_coarse(child, _inside(term, around)) for child in children(term))

    def places(term: Term, around: frozenset[str]) -> Iterator[tuple[Choice, frozenset[str]]]:
        if isinstance(term, Choice):
            yield term, around
        elif not _is_fork(term, region):
            yield from (place for child in children(term) for place in places(child, _inside(term, around)))

    @cache
    def narrowed(choice: Choice, around: frozenset[str]) -> Term:
        first, *others = choice.forms
        return Choice([pruned(x, around) for x in (first, *(x for x in others if is_coarse(x, around)))])

    def pruned(form: Term, around: frozenset[str]) -> Term:
        """A body that a remainder repeats stays one choice, with what both its places allow."""
        deepest = dict(sorted(places(form, around), key=lambda place: len(place[1])))
        return resolve(form, lambda choice: narrowed(choice, deepest[choice]) if choice in deepest else choice)

    return pruned(root, frozenset()) if any(loop.parallel for loop in region.loops.values()) else root


def _is_fork(term: Term, region: Region) -> bool:
    return isinstance(term, For) and term.range.trips != 1 and region.loops[term.var.loops[-1]].parallel


def _inside(term: Term, around: frozenset[str]) -> frozenset[str]:
    return around.union(term.var.loops) if isinstance(term, For | Unrolled) and term.range.trips != 1 else around

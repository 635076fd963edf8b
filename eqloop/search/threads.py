"""Shares variants among threads. One that has no loop fit for it is first tiled, to bring an inner loop outside."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from eqloop.egraph.forks import has_fork, keeps_parallel_loops, places_threads
from eqloop.egraph.outline import Outline
from eqloop.egraph.terms import By, For, Step, Term, children, steps_of
from eqloop.search.limits import without_factors
from eqloop.search.saturator import Saturator
from eqloop.search.schedule import apply_steps, outlining
from eqloop.search.space import Space, steps_in

MOST_THREADED = 6
_NEAR_LINEAR = 0.8  # of the gain that the threads could give
_MOST_TILED = 2  # variants
_MOST_MARKED = 2  # forms of one variant
_SLACK = 1.15


class _Shared(NamedTuple):
    score: float  # that of the variant on one thread, less what the rough estimate says that the threads save
    steps: tuple[Step, ...]


def threaded(search: Saturator, variants: Iterable[Term], most: int = MOST_THREADED) -> list[Term]:
    """The most promising forms of these variants that say which of their loops threads share."""
    score, threads = search.pricing.score, search.threads
    ordered, by_kind = sorted(variants, key=score), dict[frozenset[Step], Term]()
    for term in ordered:
        by_kind.setdefault(frozenset(without_factors(step, search.rulebook) for step in steps_of(term)), term)
    found, tiled = list[_Shared](), 0
    for variant in list(by_kind.values())[:most]:
        if score(variant) / threads > _SLACK * min((x.score for x in found), default=math.inf):
            break
        found += (own := list(_forked(search, variant, variant)))
        if tiled < _MOST_TILED and not any(scales(search, x.score, score(variant)) for x in own):
            tilings = list(_tilings(search, variant))
            found += [x for term in tilings for x in _forked(search, term, variant)]
            tiled += bool(tilings)
    schedules = [*(x.steps for x in sorted(found, key=lambda x: x.score)[:most]), *_serial(search, ordered[0])]
    return [term for steps in schedules for term in _applied(search, steps)]


def scales(search: Saturator, shared: float, alone: float) -> bool:
    """Whether the threads gain so much that no other way to share the work is worth a search."""
    return shared * _NEAR_LINEAR <= alone / search.threads


def _applied(search: Saturator, steps: Sequence[Step]) -> list[Term]:
    applied = apply_steps(search.facts, steps, search.rulebook)
    return [] if applied.refused else [applied.term]


def _marks(search: Saturator, variant: Term) -> Term:
    suggestions = replace(search.suggestions, loops=search.free)
    return search.saturate(["threads"], suggestions, outline=Outline.of(search.facts.source, variant))


def _forked(search: Saturator, variant: Term, origin: Term) -> Iterator[_Shared]:
    """The best few."""
    cycles_of, space = search.model.cycles_of, Space(_marks(search, variant))
    marks = map(_effective_marks, search.extraction(space.root).best_with_each_step())
    terms = [_taking(space, [*steps_of(variant), *x]) for x in list(dict.fromkeys(filter(None, marks)))[:_MOST_MARKED]]
    limit = min(cycles_of(origin), _SLACK * min(map(cycles_of, terms), default=0))
    for term in (term for term in terms if cycles_of(term) < limit):
        yield _Shared(search.pricing.score(origin) * cycles_of(term) / cycles_of(origin), steps_of(term))


def _effective_marks(term: Term, step: Step | None = None) -> frozenset[Step]:
    """The steps that make its outermost forks, since a fork inside another does nothing. `step` is the last above."""
    if isinstance(term, For) and term.is_forked and step is not None:
        return frozenset([step])
    nearest = term.step if isinstance(term, By) else step
    return frozenset().union(*(_effective_marks(child, nearest) for child in children(term)))


def _taking(space: Space, steps: Iterable[Step]) -> Term:
    return space.following({step: at for at, step in enumerate(steps)}.get)


def _serial(search: Saturator, variant: Term) -> list[tuple[Step, ...]]:
    """The steps that keep it on one thread, if it would otherwise fork as the source does."""
    if not keeps_parallel_loops(variant, search.facts.region):
        return []
    space = Space(_marks(search, variant))
    marked = (_taking(space, [*steps_of(variant), step]) for step in sorted(steps_in(space.root), key=str))
    return [steps_of(term) for term in marked if places_threads(term) and not has_fork(term)][:1]


def _tilings(search: Saturator, variant: Term) -> Iterator[Term]:
    """With each step that is offered, or if the loops wait for each other both ways, with all."""
    steps = steps_of(variant)
    leading = outlining(steps, search.rulebook)
    blocking = search.among(steps, ("vectors", "registers"))
    blocks = {x.loop: math.prod(n for n in x.arguments if isinstance(n, int)) for x in blocking}
    offered = sorted(steps_in(search.saturate(["sharing"], replace(search.suggestions, blocks=blocks))), key=str)
    for more in dict.fromkeys([*((step,) for step in offered), tuple(offered)]) if offered else ():
        # As early as the other steps allow, since that is as far out.
        orders = (
            [*steps[:at], *more, *steps[at:]]
            for at in dict.fromkeys((len(search.among(leading, ("joining", "storage"))), len(leading)))
        )
        yield from islice((term for order in orders for term in _applied(search, order)), 1)

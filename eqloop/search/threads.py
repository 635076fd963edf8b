"""Shares variants among threads. One that has no loop fit for it is first tiled, to bring an inner loop outside."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, takewhile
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
    score: float  # if not counted, then that on one thread, less what the rough estimate says that the threads save
    steps: tuple[Step, ...]


def threaded(search: Saturator, variants: Iterable[Term], most: int = MOST_THREADED) -> list[Term]:
    """The most promising forms of these variants that say which of their loops threads share."""
    score, cycles_of, threads = search.pricing.score, search.model.cycles_of, search.threads
    ordered, by_kind = sorted(variants, key=score), dict[frozenset[Step], Term]()
    for term in ordered:
        by_kind.setdefault(frozenset(without_factors(step, search.rulebook) for step in steps_of(term)), term)
    found, tries = list[_Shared](), _MOST_TILED
    for variant in list(by_kind.values())[:most]:
        alone = score(variant)
        if alone / threads > _SLACK * min((x.score for x in found), default=math.inf):
            break
        found += [_Shared(alone * cycles_of(x) / cycles_of(variant), steps_of(x)) for x in _forked(search, variant)]
        if tries and not any(scales(search, x.score, alone) for x in found):
            # The rough estimate cannot compare different outlines.
            tilings = list(_tilings(search, variant))
            tiled = [_Shared(score(x), steps_of(x)) for term in tilings for x in _forked(search, term)]
            found += (gaining := [x for x in tiled if x.score < alone])
            tries = 0 if gaining else tries - bool(tilings)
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


def _forked(search: Saturator, variant: Term) -> list[Term]:
    """The best few, if they gain."""
    cycles_of, space = search.model.cycles_of, Space(_marks(search, variant))
    marks = map(_effective_marks, search.extraction(space.root).best_with_each_step())
    terms = [space.taking([*steps_of(variant), *x]) for x in list(dict.fromkeys(filter(None, marks)))[:_MOST_MARKED]]
    limit = min(cycles_of(variant), _SLACK * min(map(cycles_of, terms), default=0))
    return [term for term in terms if cycles_of(term) < limit]


def _effective_marks(term: Term, step: Step | None = None) -> frozenset[Step]:
    """The steps that make its outermost forks, since a fork inside another does nothing. `step` is the last above."""
    if isinstance(term, For) and term.is_forked and step is not None:
        return frozenset([step])
    nearest = term.step if isinstance(term, By) else step
    return frozenset().union(*(_effective_marks(child, nearest) for child in children(term)))


def _serial(search: Saturator, variant: Term) -> list[tuple[Step, ...]]:
    """The steps that keep it on one thread, if it would otherwise fork as the source does."""
    if not keeps_parallel_loops(variant, search.facts.region):
        return []
    space = Space(_marks(search, variant))
    marked = (space.taking([*steps_of(variant), step]) for step in sorted(steps_in(space.root), key=str))
    return [steps_of(term) for term in marked if places_threads(term) and not has_fork(term)][:1]


def _tilings(search: Saturator, variant: Term) -> Iterator[Term]:
    """With each step that is offered, and for loops that wait for each other both ways, with one on each loop."""
    steps = steps_of(variant)
    leading = outlining(steps, search.rulebook)
    settled = list(takewhile(lambda step: search.among([step], ("joining", "storage")), leading))
    outline = Outline.of(search.facts.source, _applied(search, settled)[0]) if settled else search.untouched
    blocking = search.among(steps, ("vectors", "registers"))
    blocks = {x.loop: math.prod(n for n in x.arguments if isinstance(n, int)) for x in blocking}
    root = search.saturate(["sharing"], replace(search.suggestions, blocks=blocks), outline=outline)
    offered = sorted(steps_in(root) - {*settled}, key=str)
    by_rule = ({x.loop: x for x in group} for _, group in groupby(offered, lambda step: step.rule))
    for more in dict.fromkeys([*((step,) for step in offered), *(tuple(x.values()) for x in by_rule)]):
        # As early as the other steps allow, since that is as far out.
        for order in ([*steps[:at], *more, *steps[at:]] for at in dict.fromkeys((len(settled), len(leading)))):
            term = Space(search.saturate([], search.suggestions, order, outline)).taking(order)
            if {*steps_of(term)} == {*order}:
                yield term
                break

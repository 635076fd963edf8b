"""Outlines that gain nothing by themselves, and so are worked out first and judged once they are refined."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

from eqloop.cost.rough.context import Context
from eqloop.egraph.outline import Outline
from eqloop.egraph.terms import For, Packed, Step, Term, steps_of, walk
from eqloop.loops.model import Loop
from eqloop.loops.purity import ALLOCATIONS, underlying
from eqloop.search.clusters import find_clusters
from eqloop.search.products import find_products, isolating_cuts
from eqloop.search.saturator import Saturator
from eqloop.search.space import Space, steps_in
from eqloop.search.suggestions import Suggestions

_JOINING_PAYS_ABOVE = 0.04  # the share of the cost that it saves
_MOST_SKEWED = 3


def _furthest(search: Saturator, stage: str, suggestions: Suggestions, start: Outline) -> Outline:
    """With as many of the stage's steps as can be taken together."""
    if not search.has(stage):
        return start
    positions: dict[Step, int] = {}
    space = Space(search.saturate([stage], suggestions, outline=start))
    return Outline.of(start.source, space.following(lambda step: positions.setdefault(step, len(positions))))


def clustered(search: Saturator) -> Outline | None:
    """Every fusion that keeps a producer beside its consumer, where they share arrays of the function's own.

    Such code comes an op at a time from a tensor compiler. Its nests are too many for the model to try each subset.
    """
    analysis, outline = search.facts.analysis, search.untouched
    makers = (underlying(access.memref).definer for access in analysis.effects.all() if access.writes)
    is_lowered = len(analysis.region.nests) > 1 and any(op is not None and op.name in ALLOCATIONS for op in makers)
    if not is_lowered and not analysis.temporaries:
        return None
    for leaders in find_clusters(search.facts, search.suggestions.loops):
        outline = _furthest(search, "joining", replace(search.suggestions, leaders=leaders), outline)
    joinings = outline.steps
    # Innermost first, so that each temporary gets the smallest buffer.
    loops = [analysis.region.loops[x.var.loops[0]] for x in walk(outline.loops) if isinstance(x, For)]
    for depth in sorted({len(loop.path) for loop in loops}, reverse=True) if analysis.temporaries else ():
        level = [loop for loop in search.suggestions.loops if len(loop.path) == depth and loop in loops]
        outline = _furthest(search, "storage", replace(search.suggestions, loops=level), outline)
    return outline if outline.steps != joinings or (is_lowered and joinings) else None


def cheapest_joining(search: Saturator) -> Term:
    """The cheapest variant that only brings loops together."""
    region = search.facts.region
    bodies = [region.nests, *(loop.body for loop in region.loops.values())]
    if not search.has("joining") or all(sum(isinstance(x, Loop) for x in body) < 2 for body in bodies):
        return search.facts.source
    return search.limited(search.saturate(["joining"], search.suggestions)).best(1)[0]


def pays(search: Saturator, joined: Term) -> bool:
    """Whether it gains enough to be worth the larger searches that follow."""
    after, before = (math.fsum(search.model.bill(x, Context()).terms) for x in (joined, search.facts.source))
    return after <= (1 - _JOINING_PAYS_ABOVE) * before


def split(search: Saturator, start: Outline) -> Outline | None:
    outline = _furthest(search, "splitting", search.suggestions, start)
    return outline if outline.steps != start.steps else None


def freed(search: Saturator) -> Outline:
    """The source, with each step that may leave loops which threads can share."""
    return _furthest(search, "freeing", search.suggestions, search.untouched)


def skewed(search: Saturator, start: Outline) -> Iterator[Outline]:
    """One for each step."""
    if not search.has("skewing") or not _has_inner_loops(search):
        return
    space = Space(search.saturate(["skewing"], search.suggestions, outline=start))
    variants = (space.taking([step]) for step in sorted(steps_in(space.root), key=str))
    found = [variant for variant in variants if steps_of(variant) != start.steps]
    yield from (Outline.of(start.source, variant) for variant in found[:_MOST_SKEWED])


def packed(search: Saturator, start: Outline) -> tuple[Outline, Suggestions] | None:
    """With what is worth trying in it. Loops are cut only if it takes that."""
    facts, machine = search.facts, search.options.machine
    if not search.has("packing") or not any(len(loop.path) > 2 for loop in search.suggestions.loops):
        return None
    products = find_products(facts, start.loops, search.model, machine, search.threads)
    if not products and (cuts := isolating_cuts(facts)):
        start = _furthest(search, "packing", replace(search.suggestions, cuts=cuts), start)
        products = find_products(facts, start.loops, search.model, machine, search.threads)
    suggestions = replace(search.suggestions, products=products)
    outline = _furthest(search, "packing", suggestions, start) if products else start
    return (outline, suggestions) if any(isinstance(part, Packed) for part in walk(outline.loops)) else None


def _has_inner_loops(search: Saturator) -> bool:
    return any(loop.inner for loop in search.suggestions.loops)

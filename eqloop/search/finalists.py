"""Picks the few variants whose code is worth counting: the best by the rough estimate, and of different kinds."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

from eqloop.egraph.rulebook import Rulebook
from eqloop.egraph.terms import Step, Term, steps_of
from eqloop.search.limits import without_factors
from eqloop.search.pricing import Pricing

MOST_FINALISTS, FOR_AN_OUTLINE = 10, 4
_FEWEST, _MOST_OPS = 4, 2000  # emitting takes time in proportion to the ops, so large variants are fewer
_MOST_OF_A_KIND = 3  # that differ only in their factors
_MUCH_SMALLER = 0.8  # such a one is counted too, since the rough estimate is kindest to large blocks
_SLACK_OVER_BEST, _SLACK_OVER_ORIGINAL = 1.2, 1.1
_ALIKE = 0.002


class _Entry(NamedTuple):
    term: Term
    steps: frozenset[Step]
    kind: frozenset[Step]
    cycles: float
    size: int

    def is_like(self, other: _Entry) -> bool:
        """Whether the two differ only where little time is spent."""
        shares_steps = 2 * len(self.steps & other.steps) >= len(self.steps)
        return shares_steps and abs(self.cycles - other.cycles) <= _ALIKE * other.cycles


def finalists(
    terms: Iterable[Term], pricing: Pricing, rulebook: Rulebook, most: int, source: Term | None = None
) -> list[Term]:
    """Given the source, none that is clearly slower than that."""
    ranked = sorted({steps_of(term): term for term in terms if steps_of(term)}.values(), key=pricing.rough_score)
    limit = _SLACK_OVER_ORIGINAL * pricing.rough_score(source) if source else math.inf
    found: list[_Entry] = []
    for term in ranked:
        is_full = len(found) >= _FEWEST and sum(entry.size for entry in found) > _MOST_OPS
        if is_full or len(found) == most or pricing.rough_score(term) > limit:
            break
        limit, steps = min(limit, _SLACK_OVER_BEST * pricing.rough_score(term)), frozenset(steps_of(term))
        kind = frozenset(without_factors(step, rulebook) for step in steps)
        entry = _Entry(term, steps, kind, pricing.rough.cost(term).total, pricing.rough_size(term))
        sizes = [other.size for other in found if other.kind == kind]
        is_new = len(sizes) < _MOST_OF_A_KIND or entry.size < _MUCH_SMALLER * min(sizes)
        if is_new and not any(map(entry.is_like, found)):
            found.append(entry)
    return [entry.term for entry in found]

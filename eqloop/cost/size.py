"""A quick upper estimate of how many ops a variant expands to, ahead of expanding it."""

from __future__ import annotations

from eqloop.loops.model import Nest
from eqloop.search.terms import Jammed, Statements, Term, Unrolled, Vector, children

MAX_EXPANDED_OPS = 100_000


def expanded_ops(nest: Nest, term: Term) -> int:
    if isinstance(term, Statements):
        return 1 + sum(1 for statement in nest.run(term.run).operations for _ in statement.walk())
    size = sum(expanded_ops(nest, child) for child in children(term))
    if isinstance(term, Unrolled | Jammed | Vector):
        copies = term.range.trips if isinstance(term.range.trips, int) else getattr(term, "lanes", 1)
        return max(size, 1) * max(copies // (4 if isinstance(term, Vector) else 1), 1)
    return size

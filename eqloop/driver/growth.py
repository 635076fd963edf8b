"""Tells, ahead of expanding a variant, that it would be too large."""

from __future__ import annotations

from eqloop.cost.size import MAX_EXPANDED_OPS, expanded_ops
from eqloop.loops.model import Nest
from eqloop.mlir.reader import MAX_CHARACTERS
from eqloop.search.terms import Term, steps_of


def excess(nest: Nest, term: Term) -> str | None:
    """Which limit the variant would pass, if any."""
    if not steps_of(term):
        return None
    if (ops := expanded_ops(nest, term)) > MAX_EXPANDED_OPS:
        return f"the nest would grow to {ops} ops, past the limit of {MAX_EXPANDED_OPS}"
    # One op can be long, as a dense constant is.
    characters = (nest.op.end - nest.op.start) * ops // sum(1 for _ in nest.op.walk())
    if characters > MAX_CHARACTERS:
        return f"the nest would grow to about {characters >> 20} MiB, past the limit of {MAX_CHARACTERS >> 20} MiB"
    return None

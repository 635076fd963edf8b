"""Tells, ahead of expanding a variant, how large it would be, and whether that is too large."""

from eqloop.egraph.leaves import end_of, items_of
from eqloop.egraph.terms import Jammed, Statements, Term, Unrolled, Vector, children, steps_of
from eqloop.loops.model import Region
from eqloop.mlir.ir import Operation
from eqloop.mlir.reader import MAX_CHARACTERS

MAX_EXPANDED_OPS = 100_000


def expanded_ops(region: Region, term: Term) -> int:
    """A quick upper estimate."""
    if isinstance(term, Statements):
        return 1 + sum(1 for item in items_of(end_of(term, region)) if isinstance(item, Operation) for _ in item.walk())
    size = sum(expanded_ops(region, child) for child in children(term))
    if isinstance(term, Unrolled | Jammed | Vector):
        copies = term.range.trips if isinstance(term.range.trips, int) else getattr(term, "lanes", 1)
        return max(size, 1) * max(copies // (4 if isinstance(term, Vector) else 1), 1)
    return size


def excess(region: Region, term: Term) -> str | None:
    """Which limit the variant would pass, if any."""
    if not steps_of(term):
        return None
    if (ops := expanded_ops(region, term)) > MAX_EXPANDED_OPS:
        return f"the nest would grow to {ops} ops, past the limit of {MAX_EXPANDED_OPS}"
    # One op can be long, as a dense constant is.
    characters = sum(op.end - op.start for op in region.ops) * ops // sum(1 for _ in region.ops.walk())
    if characters > MAX_CHARACTERS:
        return f"the nest would grow to about {characters >> 20} MiB, past the limit of {MAX_CHARACTERS >> 20} MiB"
    return None

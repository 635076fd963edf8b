"""The leaves and the loops of a term, each with the binders above it."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple, TypeAlias

from eqloop.analysis.dependences import End
from eqloop.egraph.terms import Binder, Let, Statements, Term, children
from eqloop.loops.branches import with_arms
from eqloop.loops.model import Item, Region, used_values
from eqloop.mlir.ir import Operation

Path: TypeAlias = tuple[Binder | Let, ...]


class Leaf(NamedTuple):
    number: int  # in the term's order
    items: End
    path: Path

    def shared_path(self, other: Leaf) -> Path:
        pairs = zip(self.path, other.path, strict=False)
        return tuple(node for node, _ in takewhile(lambda pair: pair[0] is pair[1], pairs))


def with_paths(term: Term, path: Path = ()) -> Iterator[tuple[Term, Path]]:
    pending = [(term, path)]
    while pending:
        term, path = pending.pop()
        yield term, path
        inside = (*path, term) if isinstance(term, Binder | Let) else path
        pending += [(child, inside) for child in reversed(children(term))]


def leaves_of(term: Term, region: Region) -> list[Leaf]:
    found = [(leaf, path) for leaf, path in with_paths(term) if isinstance(leaf, Statements)]
    return [Leaf(number, end_of(leaf, region), path) for number, (leaf, path) in enumerate(found)]


def end_of(leaf: Statements, region: Region) -> End:
    """An empty run still has one position, so that its instances can be told apart."""
    run = region.run(leaf.run)
    return End(run, run.positions(leaf.first, leaf.last) or range(1))


def items_of(end: End) -> list[Item]:
    return end.run.items[end.positions.start : end.positions.stop]


def computed_by(end: End, region: Region) -> list[Operation]:
    """Its ops, those in their arms, and those from elsewhere that are computed again for it."""
    items = items_of(end)
    found = dict.fromkeys(op for item in items if isinstance(item, Operation) for op in with_arms(item))
    for item in items:
        for op in (value.definer for value in used_values(item)):
            if op in region.recomputable and op not in found:
                assert op is not None
                found[op] = None
                items.append(op)
    return sorted(found, key=lambda op: op.start)

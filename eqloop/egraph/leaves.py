"""The leaves and the loops of a term, each with the binders above it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple, TypeAlias

from eqloop.analysis.dependences import End
from eqloop.egraph.terms import Binder, Let, Statements, Term, children
from eqloop.loops.branches import with_arms
from eqloop.loops.model import Cell, Item, Region, used_values
from eqloop.mlir.ir import Operation, Value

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


def crossing_value(region: Region, ahead: Iterable[End], behind: Sequence[End]) -> Value | Cell | None:
    """One that is defined in the statements ahead, and that those behind or the loops around them need."""
    needed = [thing for end in behind for item in items_of(end) for thing in region.needs(item)]
    loops = dict.fromkeys(loop for end in behind for loop in end.run.loop.path)
    needed += [region.cell_of.get(value, value) for loop in loops for value in loop.header.operands]
    places = {(end.run, position) for end in ahead for position in end.positions}
    return next((thing for thing in needed if region.definitions.get(thing) in places), None)


def label_of_crossing(thing: Value | Cell) -> str:
    return f"{thing.name} is defined ahead of the cut and used after it"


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

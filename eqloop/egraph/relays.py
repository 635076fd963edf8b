"""The values that cross a cut in a loop's body, and whether a buffer can take them across."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

from eqloop.analysis.dependences import End
from eqloop.egraph.leaves import items_of, leaves_of
from eqloop.egraph.terms import Receiving
from eqloop.loops.model import Cell, Loop, Region
from eqloop.mlir.ir import Value
from eqloop.mlir.types import STORABLE

Crossing: TypeAlias = Value | Cell


def crossing(region: Region, ahead: Iterable[End], behind: Sequence[End]) -> list[Crossing]:
    """What the statements ahead define, and those behind or the loops around them need."""
    places = {(end.run, position) for end in ahead for position in end.positions}
    return [thing for thing in dict.fromkeys(_needed(region, behind)) if region.definitions.get(thing) in places]


def _needed(region: Region, ends: Sequence[End]) -> Iterator[Crossing]:
    yield from (thing for end in ends for item in items_of(end) for thing in region.needs(item))
    for loop in dict.fromkeys(loop for end in ends for loop in end.run.loop.path):
        yield from (region.cell_of.get(value, value) for value in loop.header.operands)


def crossing_obstacle(region: Region, things: Iterable[Crossing], relayed: Loop | None = None) -> str | None:
    """Why they cannot cross, even with a buffer for the iterations of that loop."""
    for thing in things:
        is_plain = thing.type in STORABLE and not (isinstance(thing, Cell) and thing.reducer is not None)
        if relayed is None or region.definitions[thing][0].loop is not relayed or not is_plain:
            return f"{thing.name} is defined ahead of the cut and used after it"
        if any(region.cell_of.get(x, x) is thing for loop in relayed.inner for x in loop.header.operands):
            return f"the range of a loop depends on {thing.name}, which is defined ahead of the cut"
    return None


def received(region: Region, term: Receiving) -> list[Crossing]:
    """What its statements need and lack of the things that are defined directly in the body of its loop."""
    own, loop = [leaf.items for leaf in leaves_of(term, region)], region.loops[term.var.loops[0]]
    inside = crossing(region, own, own)
    things = crossing(region, (End.whole(run) for run in loop.runs if run.loop is loop), own)
    return [thing for thing in things if thing not in inside]

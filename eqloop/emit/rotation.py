"""Hands an element that one iteration has in a register on to the next, which would load it again.

LLVM does this for scalars. It does not for the elements of gathered vectors, which are handed on as whole vectors here.
"""

from __future__ import annotations

from dataclasses import replace

from eqloop.analysis.linear import Linear, maximum
from eqloop.emit.address_table import AddressTable
from eqloop.emit.addresses import address_at
from eqloop.emit.builder import Builder
from eqloop.emit.code import Address, Block, Carried, Extract, Gather, Line, Load, Name, Node, Repeat, Store, blocks_of
from eqloop.emit.lanewise import width_of
from eqloop.emit.overlap import Overlap, identity
from eqloop.emit.whole_vectors import Elements


class Rotation:
    """Of one loop."""

    def __init__(self, loop: Repeat, overlap: Overlap) -> None:
        self._loop, self._overlap, self._index = loop, overlap, loop.dimensions[0].index

    def run(self, level: int) -> list[Node]:
        """Gives the code that has to go ahead of the loop."""
        loop, nodes = self._loop, self._loop.body.nodes
        gathers = [x for x in nodes if isinstance(x, Gather) and not x.results[0].replacement]
        is_plain = not any(blocks_of(x) or (isinstance(x, Line) and x.opaque) for x in nodes)
        if (
            not gathers
            or not is_plain
            or loop.parallel
            or not loop.dimensions[0].step.number
            or self._index.type != "index"
        ):
            return []
        elements, sources = Elements(nodes), self._sources({x.current for gather in gathers for x in gather.elements})
        taken: dict[Name, dict[int, Load]] = {}
        for load, value in sources.items():
            vector, position = elements.places.get(value, (value, 0))
            taken.setdefault(vector, {}).setdefault(position, load)
        ahead, instead = Builder.confined(Block(level)), dict[Node, list[Node]]()
        for vector, loads in taken.items():
            first = {position: self._first(load, ahead) for position, load in loads.items()}
            initial, argument = next(iter(first.values())), Name(hint=vector.hint, type=vector.type, level=level + 1)
            if width := width_of(vector):
                filled, initial = [first.get(at, initial) for at in range(width)], ahead.name(vector.hint, vector.type)
                ahead.add(Gather.of(initial, filled))
            loop.carried.append(Carried(initial, argument, vector, ahead.name(vector.hint, vector.type)))
            for position, load in loads.items():
                instead[load] = [Extract.of(load.value, argument, position)] if width else []
                load.value.replacement = None if width else argument
        loop.body.nodes = [new for node in nodes for new in instead.get(node, [node])]
        return ahead.main.nodes

    def _sources(self, gathered: set[Name]) -> dict[Load, Name]:
        """For each of those loads, the value that it will find in the next iteration."""
        known, stored, exposed = AddressTable[Name](self._overlap), AddressTable[None](self._overlap), list[Load]()
        for node in (node for node in self._loop.body.nodes if isinstance(node, Load | Store)):
            if isinstance(node, Store):
                for stale in list(known.overlapping(node.address)):
                    known.remove(stale)
                stored.put(node.address, None)
            elif node.value in gathered and self._is_steady(node.address) and not any(stored.overlapping(node.address)):
                exposed.append(node)
            if (isinstance(node, Load) or node.when is None) and self._is_steady(node.address):
                known.put(node.address, node.value)
        later = Linear(0, {self._index: 1}) + self._loop.dimensions[0].step
        found = {load: known.notes.get(identity(self._at(load.address, later))) for load in exposed}
        sources = {load: value.current for load, value in found.items() if value is not None}
        # Where no load waits for a store, loading neighbours together does as well.
        results = {node.value.current for node in self._loop.body.nodes if isinstance(node, Store)}
        return {} if results.isdisjoint(sources.values()) else sources

    def _is_steady(self, address: Address) -> bool:
        """Whether it is one element, which moves with the loop's index and with nothing else in the loop."""
        names = {address.memref, *(x for subscript in address.subscripts for x in subscript.variables())}
        inner = {name for name in names if isinstance(name, Name) and name.level >= self._index.level}
        return address.dialect != "vector" and inner == {self._index}

    def _at(self, address: Address, index: Linear) -> Address:
        return replace(address, subscripts=tuple(x.substitute({self._index: index}.get) for x in address.subscripts))  # type: ignore[arg-type]

    def _first(self, load: Load, ahead: Builder) -> Name:
        old = self._at(load.address, maximum(*self._loop.dimensions[0].lower))
        ahead.affine_accesses = old.dialect == "affine"
        value = ahead.name(load.value.hint, load.value.type)
        ahead.add(Load(address_at(ahead, old.source, old.memref, old.subscripts, None, buffer=old.buffer), value))
        return value

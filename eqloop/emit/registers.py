"""Keeps values in registers: shares loads, forwards stores, and carries invariant cells through loops."""

from __future__ import annotations

from collections.abc import Hashable

from eqloop.analysis.vectors import MOST_HELD_PLACES
from eqloop.emit.code import (
    Block,
    Branch,
    Carried,
    Line,
    Load,
    Name,
    Node,
    Place,
    Repeat,
    Store,
    blocks_of,
    names_in,
    walk_nodes,
)
from eqloop.emit.overlap import Overlap, identity


class Registers:
    def __init__(self, overlap: Overlap, has_guard: bool) -> None:
        self._overlap = overlap
        self._has_guard = has_guard
        self.needs_apart = False
        self.nonempty: list[Name] = []  # conditions left for the guard to check

    def optimize(self, block: Block) -> None:
        nodes: list[Node] = []
        for node in block.nodes:
            for inner in blocks_of(node):
                self.optimize(inner)
            nodes += self._hoist(node, block.level) if isinstance(node, Repeat) else [node]
        block.nodes = self._forward(nodes)

    def _forward(self, nodes: list[Node]) -> list[Node]:
        # Each entry notes whether it has lasted only because the run-time check rules an overlap out.
        known: dict[Hashable, tuple[Place, Name, bool]] = {}
        unread: dict[Hashable, tuple[Store, bool]] = {}
        dropped: set[Node] = set()
        for node in nodes:
            if isinstance(node, Load) and (entry := known.get(identity(node.place))):
                node.value.replacement = entry[1]
                self.needs_apart |= entry[2]
                dropped.add(node)
                continue
            if isinstance(node, Store) and (earlier := unread.get(identity(node.place))):
                self.needs_apart |= earlier[1]
                dropped.add(earlier[0])
            for inner in walk_nodes([node]):
                self._invalidate(inner, known, unread)
            if isinstance(node, Load | Store):
                known[identity(node.place)] = (node.place, node.value, False)
                if isinstance(node, Store):
                    unread[identity(node.place)] = (node, False)
                for table in (known, unread):
                    if len(table) > MOST_HELD_PLACES:
                        del table[next(iter(table))]
        return [node for node in nodes if node not in dropped]

    def _invalidate(
        self, node: Node, known: dict[Hashable, tuple[Place, Name, bool]], unread: dict[Hashable, tuple[Store, bool]]
    ) -> None:
        if isinstance(node, Line) and node.opaque:
            known.clear()
            unread.clear()
        elif isinstance(node, Store):
            for key, (place, value, relied) in list(known.items()):
                self._overlap.relied = relied
                if self._overlap.possible(place, node.place):
                    del known[key]
                else:
                    known[key] = (place, value, self._overlap.relied)
        elif isinstance(node, Load):
            for key, (store, relied) in list(unread.items()):
                self._overlap.relied = relied
                if self._overlap.possible(store.place, node.place):
                    del unread[key]
                else:
                    unread[key] = (store, self._overlap.relied)

    def _hoist(self, loop: Repeat, level: int) -> list[Node]:
        inside = list(walk_nodes(loop.body.nodes))
        if any(isinstance(node, Line) and node.opaque for node in inside):
            return [loop]
        accesses = [node for node in inside if isinstance(node, Load | Store)]
        groups: dict[Hashable, list[Load | Store]] = {}
        for node in loop.body.nodes:
            if isinstance(node, Load | Store) and all(name.level <= level for name in names_in(node.place.load)):
                groups.setdefault(identity(node.place), []).append(node)
        loads: list[Node] = []
        stores: list[Node] = []
        initial = [value.initial for value in loop.carried]
        for group in list(groups.values())[:MOST_HELD_PLACES]:
            if self._is_alone(group, accesses, loop):
                self._promote(group, loop, level, loads, stores)
        return self._if_entered(loop, level, [*loads, loop, *stores], initial) if loads else [loop]

    def _is_alone(self, group: list[Load | Store], accesses: list[Load | Store], loop: Repeat) -> bool:
        writes = any(isinstance(node, Store) for node in group)
        rivals = [node for node in accesses if node not in group and (writes or isinstance(node, Store))]
        self._overlap.relied = False
        if (writes and loop.parallel) or any(self._overlap.possible(group[0].place, x.place) for x in rivals):
            return False
        if loop.reduced and loop.runs is not None:
            return False
        self.needs_apart |= self._overlap.relied
        return True

    def _promote(
        self, group: list[Load | Store], loop: Repeat, level: int, loads: list[Node], stores: list[Node]
    ) -> None:
        place = group[0].place

        def fresh(at: int) -> Name:
            return Name(hint=group[0].value.hint, type=place.type, level=at)

        before = fresh(level)
        writes = any(isinstance(node, Store) for node in group)
        held = argument = fresh(level + 1) if writes else before
        for node in group:
            if isinstance(node, Load):
                node.value.replacement = held
            else:
                held = node.value
        loop.body.nodes = [node for node in loop.body.nodes if node not in group]
        loads.append(Load(place, before))
        if writes:
            loop.carried.append(Carried(before, argument, held, fresh(level)))
            stores.append(Store(place, loop.carried[-1].result))

    def _if_entered(self, loop: Repeat, level: int, nodes: list[Node], initial: list[Name]) -> list[Node]:
        """The loop's own accesses prove its places valid only if it has an iteration."""
        if loop.runs is None:
            return nodes
        if self._has_guard and loop.guardable and loop.runs.level == 0:
            self.nonempty.append(loop.runs)
            return nodes
        results = [value.result for value in loop.carried[: len(initial)]]
        for value in loop.carried[: len(initial)]:
            value.result = Name(hint=value.result.hint, type=value.result.type, level=level)
        arms = [(Block(level, nodes), loop.results[: len(initial)]), (Block(level), initial)]
        return [Branch(["scf.if ", loop.runs], "scf", arms, results)]

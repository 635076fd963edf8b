"""Keeps values in registers: shares loads, forwards stores, and carries invariant cells through loops."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import partial, reduce

from eqloop.analysis.lanes import MOST_HELD_ELEMENTS
from eqloop.emit.address_table import AddressTable
from eqloop.emit.builder import Builder
from eqloop.emit.code import (
    Block,
    Branch,
    Carried,
    Line,
    Load,
    Name,
    Node,
    Repeat,
    Store,
    blocks_of,
    names_in,
    walk_nodes,
)
from eqloop.emit.lanewise import either, select, splat
from eqloop.emit.overlap import Overlap, identity
from eqloop.emit.rotation import Rotation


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
        block.nodes = self._forward(nodes, block.level)

    def rotate(self, block: Block) -> None:
        nodes: list[Node] = []
        for node in block.nodes:
            for inner in blocks_of(node):
                self.rotate(inner)
            nodes += self._rotated(node, block.level) if isinstance(node, Repeat) else [node]
        block.nodes = nodes

    def _rotated(self, loop: Repeat, level: int) -> list[Node]:
        initial, self._overlap.relied = [value.initial for value in loop.carried], False
        if not (ahead := Rotation(loop, self._overlap).run(level)):
            return [loop]
        self.needs_apart |= self._overlap.relied
        return self._if_entered(loop, level, [*ahead, loop], initial)

    def _forward(self, nodes: list[Node], level: int) -> list[Node]:
        known, unread = AddressTable[Name](self._overlap), AddressTable[Store](self._overlap)
        dropped: set[Node] = set()
        builder = Builder.confined(Block(level))
        for node in nodes:
            key = identity(node.address) if isinstance(node, Load | Store) else None
            if isinstance(node, Load) and key in known.notes:
                node.value.replacement = known.notes[key]
                self.needs_apart |= known.has_relied(key)
                continue
            if isinstance(node, Store) and node.when is not None and not node.is_whole and key in known.notes:
                self.needs_apart |= known.has_relied(key)
                node.value, node.is_whole = select(builder, node.when, node.value, known.notes[key]), True
            is_whole = not isinstance(node, Store) or node.when is None or node.is_whole
            if isinstance(node, Store) and key in unread.notes and is_whole:
                self.needs_apart |= unread.has_relied(key)
                dropped.add(earlier := unread.notes[key])
                node.when = node.when and earlier.when and either(builder, earlier.when, node.when)
            builder.add(node)
            for inner in walk_nodes([node]):
                if isinstance(inner, Line) and inner.opaque:
                    known, unread = AddressTable(self._overlap), AddressTable(self._overlap)
                elif isinstance(inner, Load | Store) and (table := known if isinstance(inner, Store) else unread).notes:
                    for stale in list(table.overlapping(inner.address)):
                        table.remove(stale)
            if isinstance(node, Load | Store):
                if is_whole:
                    known.put(node.address, node.value)
                if isinstance(node, Store):
                    unread.put(node.address, node)
                for table in (known, unread):
                    if len(table.notes) > MOST_HELD_ELEMENTS:
                        table.remove(next(iter(table.notes)))
        return [node for node in builder.main.nodes if node not in dropped]

    def _hoist(self, loop: Repeat, level: int) -> list[Node]:
        inside = list(walk_nodes(loop.body.nodes))
        if any(isinstance(node, Line) and node.opaque for node in inside):
            return [loop]
        groups: dict[Hashable, list[Load | Store]] = {}
        for node in loop.body.nodes:
            if isinstance(node, Load | Store) and all(name.level <= level for name in names_in(node.address.load)):
                groups.setdefault(identity(node.address), []).append(node)
        if not groups:
            return [loop]
        ahead, stores = Builder.confined(Block(level)), list[Node]()
        promoted: dict[Node, list[Node]] = {}  # with what takes its place
        written_masks: dict[tuple[Name, ...], Name] = {}
        initial = [value.initial for value in loop.carried]
        accesses, written = self._counted(inside, (Load, Store)), self._counted(inside, (Store,))
        for group in list(groups.values())[:MOST_HELD_ELEMENTS]:
            # An element that is only stored to under a mask need not even exist.
            if not all(isinstance(x, Store) and x.when for x in group) and self._is_alone(
                group, accesses, written, loop
            ):
                value, conditions = self._promote(group, loop, ahead, promoted)
                if conditions and all(conditions):
                    key = tuple(dict.fromkeys(when.current for when in conditions if when))
                    written_masks[key] = written_masks.get(key) or _ever(key, loop, ahead)
                    stores.append(Store(group[0].address, value, written_masks[key], is_whole=True))
                elif conditions:
                    stores.append(Store(group[0].address, value))
        loop.body.nodes = [new for node in loop.body.nodes for new in promoted.get(node, [node])]
        return self._if_entered(loop, level, [*ahead.main.nodes, loop, *stores], initial) if promoted else [loop]

    def _counted(self, nodes: list[Node], kinds: tuple[type[Load | Store], ...]) -> AddressTable[int]:
        table = AddressTable[int](self._overlap)
        for node in nodes:
            if isinstance(node, kinds):
                table.put(node.address, table.notes.get(identity(node.address), 0) + 1)
        return table

    def _is_alone(
        self, group: list[Load | Store], accesses: AddressTable[int], written: AddressTable[int], loop: Repeat
    ) -> bool:
        writes = any(isinstance(node, Store) for node in group)
        rivals, own = (accesses, len(group)) if writes else (written, 0)
        self._overlap.relied = False
        if (writes and loop.parallel) or sum(rivals.notes[key] for key in rivals.overlapping(group[0].address)) > own:
            return False
        if loop.reduced and loop.runs is not None:
            return False
        self.needs_apart |= self._overlap.relied
        return True

    def _promote(
        self, group: list[Load | Store], loop: Repeat, ahead: Builder, promoted: dict[Node, list[Node]]
    ) -> tuple[Name, list[Name | None]]:
        """Gives the value after the loop, and the condition of each store."""
        address, level = group[0].address, ahead.level

        def fresh(at: int) -> Name:
            return Name(hint=group[0].value.hint, type=address.type, level=at)

        before = fresh(level)
        writes = any(isinstance(node, Store) for node in group)
        held = argument = fresh(level + 1) if writes else before
        for node in group:
            instead = Builder.confined(Block(loop.body.level))
            if isinstance(node, Load):
                node.value.replacement = held
            else:
                held = (
                    node.value if node.when is None or node.is_whole else select(instead, node.when, node.value, held)
                )
            promoted[node] = instead.main.nodes
        ahead.add(Load(address, before))
        if not writes:
            return before, []
        loop.carried.append(Carried(before, argument, held, fresh(level)))
        return loop.carried[-1].result, [node.when for node in group if isinstance(node, Store)]

    def _if_entered(self, loop: Repeat, level: int, nodes: list[Node], initial: list[Name]) -> list[Node]:
        """The loop's own accesses prove its addresses valid only if it has an iteration."""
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


def _ever(conditions: Sequence[Name], loop: Repeat, ahead: Builder) -> Name:
    """Where one of them has held in some iteration. An element that no iteration writes must stay unwritten."""
    inside = Builder.confined(loop.body)
    now = reduce(partial(either, inside), conditions)
    if all(when.level <= ahead.level for when in conditions):
        return reduce(partial(either, ahead), conditions)
    argument, result = inside.name("written", now.type), ahead.name("written", now.type)
    loop.carried.append(Carried(splat(ahead, False, now.type), argument, either(inside, argument, now), result))
    return result

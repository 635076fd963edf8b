"""Builds vectors of strided elements from whole-vector loads and shuffles, in place of one load for each element."""

from __future__ import annotations

from collections.abc import Hashable

from eqloop.analysis.lanes import LONGEST_SHUFFLED_STRIDE, column_blocks
from eqloop.emit.addresses import load_beside
from eqloop.emit.builder import Builder
from eqloop.emit.code import Address, Block, Gather, Line, Load, Name, Node, Store, blocks_of, walk_nodes
from eqloop.emit.lanewise import shuffle, width_of
from eqloop.emit.overlap import Overlap
from eqloop.mlir.types import STORABLE, shaped


def shuffle_gathers(block: Block, overlap: Overlap) -> None:
    for node in block.nodes:
        for inner in blocks_of(node):
            shuffle_gathers(inner, overlap)
    if any(isinstance(node, Gather) for node in block.nodes):
        _Shuffler(block, overlap).run()


class _Shuffler:
    def __init__(self, block: Block, overlap: Overlap) -> None:
        self._block, self._overlap = block, overlap
        self._positions = {node: position for position, node in enumerate(block.nodes)}
        self._loads = {node.value: node for node in block.nodes if isinstance(node, Load)}
        self._ahead: dict[Node, list[Node]] = {}  # new code, by the node that it goes ahead of
        self._builder = Builder.confined(Block(block.level))

    def run(self) -> None:
        # Gathers from the same rows, by the column that each takes.
        tables: dict[Hashable, dict[int, list[Gather]]] = {}
        for gather in self._block.nodes:
            if (
                isinstance(gather, Gather)
                and not gather.results[0].replacement
                and (addresses := self._addresses(gather))
            ):
                column = addresses[0].subscripts[-1].constant
                rows = tuple((x.memref, x.subscripts[:-1], x.subscripts[-1] - column) for x in addresses)
                same = tables.setdefault(rows, {}).setdefault(column, [])
                if not same or self._elements(same[0]) == self._elements(gather):
                    same.append(gather)
        for table in tables.values():
            width = len(next(iter(table.values()))[0].elements)
            for first, count in column_blocks(set(table), width):
                columns = [table[column] for column in range(first, first + count)]
                if count > 1 and not self._from_one_row(columns[0]):
                    self._transpose(columns)
                    continue
                for gathers in filter(self._from_one_row, columns):
                    self._pick(gathers)
        self._block.nodes = [new for node in self._block.nodes for new in (*self._ahead.get(node, ()), node)]

    def _elements(self, gather: Gather) -> list[Name]:
        return [element.current for element in gather.elements]

    def _addresses(self, gather: Gather) -> list[Address]:
        """Of its elements, if all are loaded here from one memref with dense rows."""
        loads = [self._loads.get(element) for element in self._elements(gather)]
        addresses = [load.address for load in loads if load is not None]
        type_ = shaped(addresses[0].memref.type) if addresses and addresses[0].type in STORABLE else None
        if type_ is None or type_.strides[-1:] != (1,) or len(addresses) < len(loads) or len(addresses) < 2:
            return []
        return addresses if all(address.memref is addresses[0].memref for address in addresses) else []

    def _offsets(self, gather: Gather) -> list[int]:
        """Of its elements from the first, if they lie close together in one row."""
        first, *_ = addresses = self._addresses(gather)
        if any(
            x.subscripts[:-1] != first.subscripts[:-1] or (x.subscripts[-1] - first.subscripts[-1]).terms
            for x in addresses
        ):
            return []
        return [(address.subscripts[-1] - first.subscripts[-1]).constant for address in addresses]

    def _from_one_row(self, gathers: list[Gather]) -> bool:
        offsets = self._offsets(gathers[0])
        reach = max(offsets) - min(offsets) + 1 if offsets else 0
        if not 0 < len(offsets) <= reach <= LONGEST_SHUFFLED_STRIDE * len(offsets):
            return False
        # The elements in between are read too, which could race with a store elsewhere in the nest.
        return reach == len(set(offsets)) or not self._overlap.may_be_written(self._addresses(gathers[0])[0])

    def _pick(self, gathers: list[Gather]) -> None:
        offsets, addresses = self._offsets(gathers[0]), self._addresses(gathers[0])
        width, least = len(offsets), min(offsets)
        offsets = [offset - least for offset in offsets]
        # The last load ends at the last element, so that none reaches past it.
        starts = [min(start, max(offsets) + 1 - width) for start in range(0, max(offsets) + 1, width)]
        result = None
        for start in starts:
            part = load_beside(self._builder, addresses[0], least + start, width)
            mask = [width + x - start if start <= x < start + width else at for at, x in enumerate(offsets)]
            result = self._shuffle(result or part, part, mask)
        self._commit([gathers], [result] if result else [])

    def _transpose(self, columns: list[list[Gather]]) -> None:
        """Vector m takes rows m, m + count, and so on. Swapping ever larger blocks then transposes each square."""
        count, addresses = len(columns), self._addresses(columns[0][0])
        rows, width = [load_beside(self._builder, address, 0, count) for address in addresses], len(addresses)
        vectors = [self._joined(rows[number::count]) for number in range(count)]
        for bit in (1 << shift for shift in range(count.bit_length() - 1)):
            low = [width + at - bit if at & bit else at for at in range(width)]
            high = [width + at if at & bit else at + bit for at in range(width)]
            vectors = [
                self._shuffle(vectors[number & ~bit], vectors[number | bit], high if number & bit else low)
                for number in range(count)
            ]
        self._commit(columns, vectors)

    def _joined(self, parts: list[Name]) -> Name:
        if len(parts) == 1:
            return parts[0]
        left, right = self._joined(parts[: len(parts) // 2]), self._joined(parts[len(parts) // 2 :])
        return self._shuffle(left, right, list(range(2 * (width_of(left) or 0))))

    def _shuffle(self, left: Name, right: Name, mask: list[int]) -> Name:
        return shuffle(self._builder, left, right, mask)

    def _commit(self, columns: list[list[Gather]], vectors: list[Name]) -> None:
        """The new code goes just ahead of the first gather, if every load may be done there."""
        code, self._builder = self._builder.main.nodes, Builder.confined(Block(self._block.level))
        gathers = [gather for column in columns for gather in column]
        first = min(gathers, key=self._positions.__getitem__)
        loads = [self._loads[element] for gather in gathers for element in self._elements(gather)]
        positions = [self._positions[first], *(self._positions[load] for load in loads)]
        wide = [node.address for node in code if isinstance(node, Load)]
        for node in walk_nodes(self._block.nodes[min(positions) : max(positions)]):
            if isinstance(node, Line) and node.opaque:
                return
            if isinstance(node, Store) and any(self._overlap.possible(address, node.address) for address in wide):
                return
        self._ahead.setdefault(first, []).extend(code)
        for column, vector in zip(columns, vectors, strict=True):
            for gather in column:
                gather.results[0].replacement = vector

"""Shares the pure ops that have become equal since their loads were shared."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Hashable

from eqloop.emit.code import Block, Line, Name, Node, blocks_of


def share_equal_ops(block: Block, outer: ChainMap[Hashable, Line] | None = None) -> None:
    seen = ChainMap[Hashable, Line]() if outer is None else outer.new_child()
    kept: list[Node] = []
    for node in block.nodes:
        for inner in blocks_of(node):
            share_equal_ops(inner, seen)
        if isinstance(node, Line) and node.removable and len(node.results) == 1 and not node.results[0].replacement:
            key = tuple(part.current if isinstance(part, Name) else part for part in node.text[1:])
            if (first := seen.get(key)) is not None:
                node.results[0].replacement = first.results[0]
                continue
            seen[key] = node
        kept.append(node)
    block.nodes = kept

"""Keeps LLVM from making a masked store of a choice between a vector and what is in memory already.

LLVM 22 does that for every processor with masks, and on Zen 3 and older such a store takes over ten cycles. It does not
if the old value comes in two halves, and it then joins their loads again.
"""

from __future__ import annotations

from eqloop.emit.addresses import load_beside
from eqloop.emit.builder import Builder
from eqloop.emit.code import Block, Line, Load, Name, Node, Store, blocks_of, names_in
from eqloop.emit.lanewise import shuffle
from eqloop.emit.overlap import identity

_CHOOSING = ("arith.select", "arith.maximumf", "arith.minimumf", "arith.maxnumf", "arith.minnumf")


def keep_blends(block: Block) -> None:
    for inner in (inner for node in block.nodes for inner in blocks_of(node)):
        keep_blends(inner)
    loads = {node.value: node for node in block.nodes if isinstance(node, Load)}
    lines = {node.results[0]: node for node in block.nodes if isinstance(node, Line) and node.results}
    halved: dict[Node, list[Node]] = {}
    for store in (x for x in block.nodes if isinstance(x, Store) and x.address.mask is None and x.when is None):
        width, line = store.address.width, lines.get(store.value.current)
        for load in (loads.get(name.current) for name in _choices(line)) if width > 2 and width % 2 == 0 else ():
            if load is not None and load not in halved and identity(load.address) == identity(store.address):
                builder = Builder.confined(Block(block.level))
                low, high = (load_beside(builder, load.address, at, width // 2) for at in (0, width // 2))
                load.value.replacement = shuffle(builder, low, high, list(range(width)))
                halved[load] = builder.main.nodes
    block.nodes = [new for node in block.nodes for new in halved.get(node, [node])]


def _choices(line: Line | None) -> list[Name]:
    is_choice = line is not None and any(isinstance(x, str) and x.startswith(_CHOOSING) for x in line.text)
    return names_in(line.text)[1:] if line is not None and is_choice else []

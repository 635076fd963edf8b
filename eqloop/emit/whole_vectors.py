"""Keeps a vector whole where it would be taken apart only to be put together again, as in a strided sum."""

from __future__ import annotations

from collections.abc import Iterable

from eqloop.emit.builder import Builder
from eqloop.emit.code import Block, Carried, Extract, Gather, Name, Node, Repeat, blocks_of
from eqloop.emit.lanewise import broadcast, shuffle, width_of


class Elements:
    """Where the scalars of a block are also elements of its vectors."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        self.places: dict[Name, tuple[Name, int]] = {}
        for node in nodes:
            self.note(node)

    def note(self, node: Node) -> None:
        if isinstance(node, Extract):
            self.places[node.results[0]] = node.vector.current, node.position
        elif isinstance(node, Gather):
            for position, element in enumerate(node.elements):
                self.places.setdefault(element.current, (node.results[0].current, position))


def shuffle_neighbours(block: Block) -> None:
    """Builds a vector from others that hold most of its elements already, as in a wavefront."""
    builder, elements = Builder.confined(Block(block.level)), Elements(())
    for node in block.nodes:
        for inner in blocks_of(node):
            shuffle_neighbours(inner)
        if isinstance(node, Gather) and not node.results[0].replacement:
            node.results[0].replacement = _shuffled(builder, node, elements)
        builder.add(node)
        elements.note(node)
    block.nodes = builder.main.nodes


def _shuffled(builder: Builder, gather: Gather, elements: Elements) -> Name | None:
    width, sources = len(gather.elements), dict[Name, dict[int, int]]()
    for at, element in enumerate(element.current for element in gather.elements):
        vector, position = elements.places.get(element, (element, 0))
        source, position = (vector, position) if vector.type == gather.results[0].type else (element, 0)
        sources.setdefault(source, {})[at] = position
    if len(sources) > 2 or not any(map(width_of, sources)):
        return None
    (left, taken), *others = sources.items()
    right, rest = others[0] if others else (left, {})
    positions = [taken[at] if at in taken else width + rest[at] for at in range(width)]
    if positions == list(range(width)):
        return left
    return shuffle(builder, broadcast(builder, left, width), broadcast(builder, right, width), positions)


def pack_vectors(block: Block) -> None:
    nodes: list[Node] = []
    for node in block.nodes:
        for inner in blocks_of(node):
            pack_vectors(inner)
        nodes += _carry_whole(node, block.level) if isinstance(node, Repeat) else [node]
    block.nodes = nodes
    extracts = _extracts(block)
    for gather in nodes:
        if isinstance(gather, Gather) and (whole := _whole(gather.elements, extracts, gather.results[0].type)):
            gather.results[0].replacement = whole


def _carry_whole(loop: Repeat, level: int) -> list[Node]:
    """The elements keep their names, so whatever else uses one still finds it."""
    before: list[Node] = []
    after: list[Node] = []
    extracts, by_argument = _extracts(loop.body), {value.argument: value for value in loop.carried}
    for gather in [node for node in loop.body.nodes if isinstance(node, Gather)]:
        names, vector = dict.fromkeys(element.current for element in gather.elements), gather.results[0]
        parts = [by_argument[name] for name in names if name in by_argument]
        yielded = _whole([part.yielded for part in parts], extracts, vector.type)
        if yielded is None or len(parts) < len(gather.elements):
            continue
        initial, argument, result = (Name(hint=vector.hint, type=vector.type, level=level + x) for x in (0, 1, 0))
        loop.carried = [*(x for x in loop.carried if x not in parts), Carried(initial, argument, yielded, result)]
        before.append(Gather.of(initial, [part.initial for part in parts]))
        loop.body.nodes[:0] = [Extract.of(part.argument, argument, at) for at, part in enumerate(parts)]
        after += [Extract.of(part.result, result, at) for at, part in enumerate(parts)]
        vector.replacement = argument
        for name in names:
            del by_argument[name]
    return [*before, loop, *after]


def _extracts(block: Block) -> dict[Name, Extract]:
    return {node.results[0]: node for node in block.nodes if isinstance(node, Extract)}


def _whole(elements: list[Name], extracts: dict[Name, Extract], type_: str) -> Name | None:
    """The vector of that type whose first elements these are, in order."""
    found = [extracts.get(element.current) for element in elements]
    if not found or found[0] is None or found[0].vector.type != type_:
        return None
    vector = found[0].vector.current
    return vector if all(x and x.vector.current is vector and x.position == at for at, x in enumerate(found)) else None

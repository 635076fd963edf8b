"""Keeps a vector whole where it would be taken apart only to be put together again, as in a strided sum."""

from __future__ import annotations

from eqloop.emit.code import Block, Carried, Extract, Gather, Name, Node, Repeat, blocks_of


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

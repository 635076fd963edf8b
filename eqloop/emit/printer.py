"""Prints emitted code, without the pure ops that nothing uses."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from eqloop.emit.code import Branch, Line, Load, Name, Node, Repeat, Store, Text, commas, names_in
from eqloop.mlir.ir import Module, Value
from eqloop.mlir.templates import closing


class Namer:
    """Gives each emitted value a name that the file does not have."""

    def __init__(self, module: Module) -> None:
        self._taken = module.names
        self._counts: Counter[str] = Counter()
        self.given: dict[Name, str] = {}
        self.renamed: dict[Value, Name] = {}  # results of rewritten loops that could not keep their names

    def __call__(self, name: Name) -> str:
        name = name.current
        if name.outside is not None:
            return self(self.renamed[name.outside]) if name.outside in self.renamed else name.outside.name
        if name.member is not None:
            return f"{self(name.member[0])}#{name.member[1]}"
        while name not in self.given:
            stem = re.sub(r"^(?=\d|$)", "v", re.sub(r"(?<=.)_\d+$", "", name.hint))
            self._counts[stem] += 1
            if (text := f"%{stem}_{self._counts[stem]}") not in self._taken:
                self.given[name] = text
        return self.given[name]


def prune(nodes: list[Node], live: set[Name]) -> list[Node]:
    kept = []
    for node in reversed(nodes):
        if isinstance(node, Line) and node.removable and live.isdisjoint(node.results):
            continue
        if isinstance(node, Load) and node.value not in live:
            continue
        live.update(name.current for name in _operands(node))
        if isinstance(node, Repeat):
            node.body.nodes = prune(node.body.nodes, live)
        elif isinstance(node, Branch):
            for block, _ in node.arms:
                block.nodes = prune(block.nodes, live)
        kept.append(node)
    return kept[::-1]


def _operands(node: Node) -> list[Name]:
    if isinstance(node, Repeat):
        return names_in(node.header) + [name for value in node.carried for name in (value.initial, value.yielded)]
    if isinstance(node, Branch):
        return names_in(node.header) + [name for _, yielded in node.arms for name in yielded]
    return names_in(_text(node))


def _text(node: Line | Load | Store) -> Text:
    if isinstance(node, Load):
        return [node.value, " = ", *node.address.load]
    return node.text


class Printer:
    def __init__(self, namer: Namer, unit: str, heads: dict[Node, str]) -> None:
        self._namer = namer
        self._unit = unit  # one step of indentation
        self._heads = heads  # `%r:2 = ` as the source has it, for the op that takes over those results

    def lines(self, nodes: list[Node]) -> Iterator[str]:
        for node in nodes:
            if isinstance(node, Repeat):
                yield from self._repeat(node)
            elif isinstance(node, Branch):
                yield from self._branch(node)
            else:
                yield from self._spell(_text(node)).split("\n")

    def _spell(self, text: Text) -> str:
        return "".join(part if isinstance(part, str) else self._namer(part) for part in text)

    def _opening(self, node: Repeat | Branch, header: Text, after: str = "") -> str:
        if not node.results:
            return f"{self._spell(header)}{after} {{"
        head = self._heads.get(node) or f"{self._spell(commas(node.results))} = "
        return f"{head}{self._spell(header)} -> ({', '.join(name.type for name in node.results)}){after} {{"

    def _body(self, nodes: list[Node], dialect: str, yielded: list[Name], results: list[Name]) -> Iterator[str]:
        yield from (self._unit + line if line else "" for line in self.lines(nodes))
        if yielded:
            yield f"{self._unit}{dialect}.yield {self._spell(commas(yielded))} : {', '.join(x.type for x in results)}"

    def _repeat(self, loop: Repeat) -> Iterator[str]:
        arguments = commas([value.argument, " = ", value.initial] for value in loop.carried)
        header = [*loop.header, " iter_args(", *arguments, ")"] if arguments else loop.header
        yield self._opening(loop, header, loop.after_results)
        yield from self._body(loop.body.nodes, loop.dialect, [value.yielded for value in loop.carried], loop.results)
        yield closing(loop.source)

    def _branch(self, branch: Branch) -> Iterator[str]:
        yield self._opening(branch, branch.header)
        for position, (block, yielded) in enumerate(branch.arms):
            if position and (block.nodes or yielded):
                yield "} else {"
            yield from self._body(block.nodes, branch.dialect, yielded, branch.results)
        yield "}"

"""What a file defines by name, and what in it can be run."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from eqloop.check.interpreter.layouts import with_layout
from eqloop.mlir.boundaries import is_region
from eqloop.mlir.data_layout import DataLayout
from eqloop.mlir.ir import Module, Operation, Value
from eqloop.mlir.tokens import Item, spelling
from eqloop.mlir.types import Shaped

TOP_LEVEL = "<top>"
_ALIAS = re.compile(r"[#!][\w$.\-]+(?<!-)")
_ALIAS_DEPTH = 3  # aliases of aliases can multiply at each level


@dataclass(frozen=True, eq=False)
class Function:
    """A func.func with a body, another dialect's function, or the loose ops of a module."""

    name: str
    operations: tuple[Operation, ...]

    @property
    def definition(self) -> Operation | None:
        first = self.operations[0]
        return first if first.known and first.name == "func.func" else None

    @property
    def parameters(self) -> list[Value]:
        return self.definition.body.arguments if self.definition else []

    @property
    def result_types(self) -> list[str]:
        return self.definition.properties["outputs"] if self.definition else []


class Symbols:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.functions: dict[str, Function] = {}
        self.defined: dict[tuple[Operation | None, str], Operation] = {}
        self._collect(module.operations)

    def _collect(self, operations: Iterable[Operation]) -> None:
        loose = []
        for op in operations:
            name = _symbol_name(op)
            if name is not None:
                self.defined[op.parent, name] = op
            is_function = op.known and op.name == "func.func"
            if not is_function and (op.name == "builtin.module" or any(_is_definition(x) for x in op.children())):
                self._collect(op.children())
            elif name is not None and op.regions and (is_function or (not op.operands and not op.results)):
                self._add(name, [op])
            elif not _is_definition(op):
                loose.append(op)
        if loose:
            self._add(TOP_LEVEL, loose)

    def _add(self, name: str, operations: list[Operation]) -> None:
        """Modules may each have a function of one name."""
        unique, number = name, 1
        while unique in self.functions:
            number += 1
            unique = f"{name}#{number}"
        self.functions[unique] = Function(unique, tuple(operations))

    def find(self, name: str, user: Operation) -> Operation | None:
        scopes = (*user.ancestors(), None)
        return next((self.defined[scope, name] for scope in scopes if (scope, name) in self.defined), None)

    def reached(self, function: Function) -> list[Operation]:
        """The function's ops, then whatever they name, directly or not."""
        found = dict.fromkeys(function.operations)
        pending = list(found)
        for outer in pending:
            for op in outer.walk():
                refers = "callee" in op.properties or ("name" in op.properties and not _is_definition(op))
                for item in _own_tokens(op.items) if refers else ():
                    target = self.find(item.text[1:].strip('"'), op) if item.kind == "SYMBOL" else None
                    if target is not None and target not in found:
                        found[target] = None
                        pending.append(target)
        return pending

    def spelling(self, op: Operation) -> str:
        """The op's own text, without spaces, locations and the names of values, and with aliases spelled out."""
        return self._expanded(_words(op.items), _ALIAS_DEPTH).replace(" ", "")

    def shaped(self, type_: str | None) -> Shaped | None:
        """The type with its layout decoded, which takes the file's aliases."""
        return with_layout(self.without_aliases(type_ or ""))

    def without_aliases(self, text: str) -> str:
        for _ in range(_ALIAS_DEPTH if "#" in text else 0):
            text = _ALIAS.sub(lambda name: spelling(self.module.aliases.get(name[0], [])) or name[0], text)
        return text

    def data_layout(self, op: Operation) -> DataLayout:
        return DataLayout.around(op, self.module)

    def _expanded(self, text: str, depth: int) -> str:
        def replacement(name: re.Match[str]) -> str:
            items = self.module.aliases.get(name[0])
            return self._expanded(_words(items), depth - 1) if items else name[0]

        return _ALIAS.sub(replacement, text) if depth else text

    def inlined(self, literal: str) -> str:
        """`dense_resource<name>` as `dense<...>`, if the file has the data. That starts with 4 bytes of alignment."""
        name = re.fullmatch(r'dense_resource ?< ?"?(.*?)"? ?>', literal)
        resources = self.module.source.text.partition("{-#")[2] if name else ""
        blob = name and re.search(rf'[\s{{,]"?{re.escape(name[1])}"?\s*:\s*"0x\w{{8}}(\w*)"', resources)
        return f'dense<"0x{blob[1]}">' if blob else literal

    def fingerprint(self, function: Function) -> list[str]:
        """All the text on which the function's meaning depends."""
        source = self.module.source.text
        texts, seen = [source[op.start : op.end] for op in self.reached(function)], set()
        for text in texts:
            for name in _ALIAS.findall(text):
                if name in self.module.aliases and name not in seen:
                    seen.add(name)
                    texts.append(spelling(self.module.aliases[name]))
        if any("dense_resource" in text for text in texts):
            texts.append(source.partition("{-#")[2])
        return [*texts, repr(self.data_layout(function.operations[0]))]


def _words(items: Sequence[Item]) -> str:
    words = []
    for at, item in enumerate(items):
        if item.text == "loc" or (item.kind == "(" and at and items[at - 1].text == "loc") or is_region(item):
            continue
        if item.children is not None:
            words += [item.text, _words(item.children), ")]}"["([{".index(item.text)]]
        else:
            words.append("%" if item.kind == "VALUE" else item.text.replace(" ", "\\20" * (item.kind == "STRING")))
    return " ".join(words)


def _is_definition(op: Operation) -> bool:
    return op.known and op.name in ("func.func", "memref.global")


def _symbol_name(op: Operation) -> str | None:
    if op.known:
        return op.properties["name"] if _is_definition(op) else None
    return next((item.text[1:].strip('"') for item in op.items if item.kind == "SYMBOL"), None)


def _own_tokens(items: Iterable[Item]) -> Iterator[Item]:
    for item in items:
        if item.children is None:
            yield item
        elif not is_region(item):
            yield from _own_tokens(item.children)

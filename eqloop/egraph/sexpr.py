"""Reads egglog text as nested lists that remember their places and comments."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache

import lark

from eqloop.mlir.source import EqloopError, Source

_DEEPEST = 100
_GRAMMAR = r"""
start: _item*
_item: ATOM | form
form: OPEN _item* CLOSE
OPEN: "("
CLOSE: ")"
ATOM: /"(?:[^"\\]|\\.)*"|[^\s();"\ufeff]+/
%ignore /(?:[\s\ufeff]|;[^\r\n]*)+/
"""


@dataclass(frozen=True)
class Form:
    """An atom, or a list."""

    atom: str | None
    items: tuple[Form, ...] = ()
    start: int = 0
    end: int = 0

    @property
    def head(self) -> str | None:
        return self.items[0].atom if self.items else None

    def atoms(self) -> Iterator[str]:
        """Those in operand position."""
        if self.atom is not None:
            yield self.atom
        for item in self.items[1:]:
            yield from item.atoms()

    def variables(self) -> set[str]:
        return {atom for atom in self.atoms() if re.fullmatch(r"[^\W\d][\w-]*", atom)}

    def renamed(self, names: Mapping[str, str]) -> Form:
        atom = self.atom and names.get(self.atom, self.atom)
        return Form(atom, tuple(item.renamed(names) for item in self.items), self.start, self.end)

    def walk(self) -> Iterator[Form]:
        yield self
        for item in self.items:
            yield from item.walk()

    def __str__(self) -> str:
        return self.atom if self.atom is not None else f"({' '.join(map(str, self.items))})"


def listed(*items: Form | str) -> Form:
    return Form(None, tuple(Form(item) if isinstance(item, str) else item for item in items))


@cache
def _parser() -> lark.Lark:
    return lark.Lark(_GRAMMAR, parser="lalr", lexer="basic")


def read_forms(source: Source) -> list[Form]:
    def build(node: lark.Tree[lark.Token] | lark.Token, depth: int) -> Form:
        if isinstance(node, lark.Token):
            return Form(str(node), (), node.start_pos or 0, node.end_pos or 0)
        if depth > _DEEPEST:
            raise EqloopError(
                f"nested deeper than the limit of {_DEEPEST}", source.place(build(node.children[0], 0).start)
            )
        opener, *items, closer = (build(child, depth + 1) for child in node.children)
        return Form(None, tuple(items), opener.start, closer.end)

    try:
        return [build(child, 0) for child in _parser().parse(source.text).children]
    except lark.UnexpectedCharacters as error:
        raise EqloopError("this string is never closed", source.place(error.pos_in_stream or 0)) from None
    except lark.UnexpectedToken as error:
        message = "the file ends before a '(' is closed" if error.token.type == "$END" else "')' closes nothing"
        raise EqloopError(message, source.place(error.token.start_pos or 0)) from None


def quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'

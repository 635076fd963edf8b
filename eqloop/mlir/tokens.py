"""Text to a tree of balanced tokens."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

import lark

from eqloop.mlir.source import EqloopError, Source

MAX_BRACKET_DEPTH = 128
_CLOSER = {"LPAR": ")", "LSQB": "]", "LBRACE": "}"}


@dataclass(eq=False, slots=True)
class Item:
    """A token, or a bracketed group, whose kind and text are its opening bracket."""

    kind: str
    text: str
    start: int
    end: int
    opens_line: bool
    children: list[Item] | None = None

    @property
    def inner(self) -> list[Item]:
        return self.children or []


def leaves(items: Iterable[Item]) -> Iterator[Item]:
    for item in items:
        if item.children is None:
            yield item
        else:
            yield from leaves(item.children)


def outside_angles(items: Iterable[Item]) -> Iterator[Item]:
    """Types and attributes have colons and braces of their own."""
    depth = 0
    for item in items:
        depth += (item.text == "<") - (item.text == ">")
        if not depth:
            yield item


def spelling(items: Iterable[Item]) -> str:
    """The items on one line, without comments, and with one space wherever the source has a gap."""
    parts, end = [], None
    for item in items:
        if end is not None and item.start > end:
            parts.append(" ")
        parts.append(item.text)
        if item.children is not None:
            parts += [spelling(item.children), ")]}"["([{".index(item.text)]]
        end = item.end
    return "".join(parts)


@lark.v_args(inline=True)
class _Groups(lark.Transformer[lark.Token, list[Item]]):
    def start(self, *children: lark.Token | Item) -> list[Item]:
        return [child if isinstance(child, Item) else child.value for child in children]

    def group(self, opener: lark.Token, *rest: lark.Token | Item) -> Item:
        group: Item = opener.value
        *group.children, closer = self.start(*rest)
        group.kind, group.end = group.text, closer.end
        return group


@cache
def _parser() -> lark.Lark:
    return lark.Lark.open("tokens.lark", rel_to=__file__, parser="lalr", lexer="basic", transformer=_Groups())


def _with_line_feeds(text: str) -> str:
    """A carriage return by itself ends a line, as it ends a comment in MLIR. Offsets stay as they are."""
    return re.sub(r"\r(?!\n)", "\n", text)


def tokenize(source: Source) -> list[Item]:
    parser = _parser().parse_interactive(_with_line_feeds(source.text))
    openers: list[lark.Token] = []
    last_line: int | None = 0
    try:
        # Tokens are fed one at a time, so that runaway nesting stops at once and errors name the opener.
        for token in parser.lexer_thread.lex(parser.parser_state):  # type: ignore[no-untyped-call]
            start = token.start_pos or 0
            token.value = Item(token.type, token.value, start, token.end_pos or 0, token.line != last_line)
            last_line = token.end_line
            if token.type in _CLOSER:
                openers.append(token)
                if len(openers) > MAX_BRACKET_DEPTH:
                    raise EqloopError(f"nested deeper than the limit of {MAX_BRACKET_DEPTH}", source.place(start))
            elif token.type in ("RPAR", "RSQB", "RBRACE"):
                _check_closes(openers, token, source)
            parser.feed_token(token)
    except lark.UnexpectedCharacters as error:
        raise EqloopError("this string is never closed", source.place(error.pos_in_stream or 0)) from None
    if openers:
        raise EqloopError(
            f"the input ends before this '{openers[-1]}' is closed", source.place(openers[-1].value.start)
        )
    items: list[Item] = parser.feed_token(lark.Token("$END", ""))
    return items


def _check_closes(openers: list[lark.Token], closer: lark.Token, source: Source) -> None:
    if not openers:
        raise EqloopError(f"'{closer}' closes nothing", source.place(closer.value.start))
    opener = openers.pop()
    if _CLOSER[opener.type] != closer:
        expected = (
            f"expected '{_CLOSER[opener.type]}' to close the '{opener}' of line {source.line(opener.value.start)}"
        )
        raise EqloopError(expected, source.place(closer.value.start))

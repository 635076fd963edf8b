"""The syntax of affine expressions, maps and sets."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

from eqloop.mlir.affine import AffineExpr, AffineMap, AffineSet, Binary, Input
from eqloop.mlir.forms.cursor import Cursor, Unsupported
from eqloop.mlir.tokens import Item, leaves

_MOST_TOKENS = 400  # keeps expression trees shallow enough to walk recursively
ReadInput: TypeAlias = Callable[[Cursor], AffineExpr]


def expression(cursor: Cursor, read_input: ReadInput) -> AffineExpr:
    if _tokens(cursor.items) > _MOST_TOKENS:
        cursor.fail(f"an affine expression of at most {_MOST_TOKENS} tokens", Unsupported)
    result = _product(cursor, read_input)
    while cursor.text in ("+", "-"):
        result = Binary(cursor.take("MARK").text, result, _product(cursor, read_input))
    return result


def _tokens(items: list[Item]) -> int:
    return len(items) + sum(_tokens(item.children) for item in items if item.children)


def _product(cursor: Cursor, read_input: ReadInput) -> AffineExpr:
    result = _factor(cursor, read_input)
    while cursor.text in ("*", "floordiv", "ceildiv", "mod"):
        result = Binary(cursor.take(cursor.kind).text, result, _factor(cursor, read_input))
    return result


def _factor(cursor: Cursor, read_input: ReadInput) -> AffineExpr:
    if cursor.accept("-"):
        negated = _factor(cursor, read_input)
        return -negated if isinstance(negated, int) else Binary("-", 0, negated)
    if cursor.kind == "NUMBER":
        return cursor.integer()
    if cursor.kind != "(":
        return read_input(cursor)
    inner = cursor.inside("(")
    result = expression(inner, read_input)
    inner.expect_end()
    return result


def _open(cursor: Cursor, keyword: str) -> tuple[Cursor, int, int, ReadInput]:
    """Reads up to the end of `keyword<(d0)[s0]`, written in place or behind an alias."""
    if cursor.text in cursor.aliases:
        cursor = cursor.over(cursor.aliases[cursor.take("ALIAS").text])
    if cursor.kind == "ALIAS":
        cursor.fail(f"an {keyword}, but {cursor.text} is not defined as one")
    if not cursor.accept(keyword):
        cursor.fail(f"an {keyword}")
    cursor.expect("<")
    dimensions = cursor.each("(", lambda inner: inner.take("WORD").text)
    symbols = cursor.each("[", lambda inner: inner.take("WORD").text) if cursor.kind == "[" else []
    names = dimensions + symbols

    def read_input(inner: Cursor) -> AffineExpr:
        if inner.text not in names:
            inner.fail("a dimension or a symbol")
        return Input(names.index(inner.take("WORD").text))

    return cursor, len(dimensions), len(symbols), read_input


def affine_map(cursor: Cursor) -> AffineMap:
    cursor, dimensions, symbols, read_input = _open(cursor, "affine_map")
    cursor.expect("->")
    results = cursor.each("(", lambda inner: expression(inner, read_input))
    cursor.expect(">")
    return AffineMap(dimensions, symbols, tuple(results))


def affine_set(cursor: Cursor) -> AffineSet:
    cursor, dimensions, symbols, read_input = _open(cursor, "affine_set")

    def constraint(inner: Cursor) -> tuple[AffineExpr, bool]:
        left, relation = expression(inner, read_input), inner.text
        if not (inner.accept(">") or inner.accept("<") or inner.accept("=")):
            inner.fail("'>=', '<=' or '=='")
        inner.expect("=")
        right = expression(inner, read_input)
        return Binary("-", right, left) if relation == "<" else Binary("-", left, right), relation == "="

    cursor.expect(":")
    constraints = cursor.each("(", constraint)
    cursor.expect(">")
    sides = AffineMap(dimensions, symbols, tuple(side for side, _ in constraints))
    return AffineSet(sides, tuple(equality for _, equality in constraints))


def map_operands(cursor: Cursor, map_: AffineMap) -> None:
    """`(%d0)[%s0]`"""
    dimensions = cursor.each("(", Cursor.operand)
    symbols = cursor.each("[", Cursor.operand) if cursor.kind == "[" else []
    if (len(dimensions), len(symbols)) != (map_.dimensions, map_.symbols):
        cursor.fail(f"{map_.dimensions} dimension and {map_.symbols} symbol operands")


class InlineMap:
    """Expressions written over values, as in `[%i + 1, symbol(%n)]`. Each mention is an operand."""

    def __init__(self, cursor: Cursor) -> None:
        group: list[Item] = [] if cursor.done else [cursor.items[cursor.position]]
        tokens = list(leaves(group))
        mentions = [
            (token, tokens[at - 1].text == "symbol") for at, token in enumerate(tokens) if token.kind == "VALUE"
        ]
        self._dimensions = [token for token, is_symbol in mentions if not is_symbol]
        self._operands = self._dimensions + [token for token, is_symbol in mentions if is_symbol]
        cursor.form.operands += self._operands

    def expression(self, cursor: Cursor) -> AffineExpr:
        return expression(cursor, self._input)

    def _input(self, cursor: Cursor) -> AffineExpr:
        return Input(self._operands.index((cursor.inside("(") if cursor.accept("symbol") else cursor).value()))

    def of(self, results: list[AffineExpr]) -> AffineMap:
        return AffineMap(len(self._dimensions), len(self._operands) - len(self._dimensions), tuple(results))

"""Where blocks, operations and regions begin and end, without knowing their dialects."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from eqloop.mlir.tokens import Item

_UNPREFIXED_OPS = {"return", "call", "call_indirect", "constant", "module", "yield", "unrealized_conversion_cast"}
_CORE_OP = re.compile(r"(affine|arith|cf|func|index|math|memref|scf|tensor|vector)\.[a-z_.0-9]+|return")
_AWAITS_MORE = {"=", ",", ":", "->"}


@dataclass(slots=True)
class OpText:
    head: list[Item]  # the result names, up to and with `=`
    items: list[Item]  # from the op's name on


@dataclass(slots=True)
class BlockText:
    label: Item | None = None
    arguments: Item | None = None
    operations: list[OpText] = field(default_factory=list)


def split_blocks(items: list[Item]) -> list[BlockText]:
    """Alias definitions and resource blocks come out as ops whose first item is not a name."""
    blocks = [BlockText()]
    current: OpText | None = None
    position = angles = 0
    while position < len(items):
        item = items[position]
        fresh = current is None or (angles == 0 and current.items[-1].text not in _AWAITS_MORE)
        if item.kind == "LABEL" and (length := _label_length(items, position, current)):
            if blocks[-1].label is None and not blocks[-1].operations:
                blocks.pop()
            blocks.append(BlockText(item, items[position + 1] if length == 3 else None))
            current, position = None, position + length
            continue
        head = _head_length(items, position, current) if item.kind == "VALUE" and (fresh or angles) else 0
        if head or current is None or (fresh and _starts_op(items, position, current)):
            current = OpText(items[position : position + head], [items[position + head]])
            blocks[-1].operations.append(current)
            position, angles = position + head + 1, 0
            continue
        if item.text == "<" and items[position - 1].end == item.start:
            angles += 1
        elif item.text == ">" and angles:
            angles -= 1
        current.items.append(item)
        position += 1
    return blocks


def _text(items: list[Item], position: int) -> str:
    return items[position].text if position < len(items) else ""


def _label_length(items: list[Item], position: int, current: OpText | None) -> int:
    if current is not None:
        after_op = items[position].opens_line or items[position - 1].kind != "WORD" or current.items[0].text == "return"
        if not after_op or current.items[-1].text in _AWAITS_MORE:
            return 0
    length = 3 if _text(items, position + 1) == "(" else 2
    return length if _text(items, position + length - 1) == ":" else 0


def _head_length(items: list[Item], position: int, current: OpText | None) -> int:
    """The number of items in `%a, %b:2 =`, if the name of an op follows them."""
    at = position
    while at < len(items) and items[at].kind == "VALUE":
        at += 3 if _text(items, at + 1) == ":" and _text(items, at + 2).isdigit() else 1
        if _text(items, at) != ",":
            break
        at += 1
    if _text(items, at) != "=" or at + 1 >= len(items):
        return 0
    name = items[at + 1]
    if _is_op_name(items, at + 1):
        return at + 1 - position
    # `%i = max` in a loop's header looks the same as an op of a default dialect.
    alone = current is None or (items[position].opens_line and len(current.items) > 1)
    return at + 1 - position if alone and name.kind == "WORD" else 0


def _is_op_name(items: list[Item], position: int) -> bool:
    item = items[position]
    if item.kind == "STRING":
        return _text(items, position + 1) == "("
    return item.kind == "WORD" and ("." in item.text.partition("<")[0] or item.text in _UNPREFIXED_OPS)


def _starts_op(items: list[Item], position: int, current: OpText) -> bool:
    item = items[position]
    if item.kind == "RESOURCES":
        return True
    if item.kind == "ALIAS":
        return _text(items, position + 1) == "=" and (item.opens_line or current.items[0].kind == "ALIAS")
    if not _is_op_name(items, position):
        return False
    if item.opens_line or items[position - 1].kind == "{" or current.items[0].kind in ("STRING", "ALIAS"):
        return True
    if _CORE_OP.fullmatch(current.items[0].text):
        return item.kind == "STRING" or "." in item.text or item.text in ("return", "call", "call_indirect")
    return _CORE_OP.fullmatch(item.text) is not None


def is_region(group: Item) -> bool:
    """Tells a region from a dictionary, or from values inside a type."""
    if group.kind != "{" or not group.children:
        return False
    first, second = group.children[0], _text(group.children, 1)
    if first.kind == "VALUE":
        return _head_length(group.children, 0, None) > 0
    if first.kind == "WORD":
        return second not in ("=", ",", ":") if second else first.text.endswith(("yield", "return", "terminator"))
    return first.kind == "LABEL" or (first.kind == "STRING" and second == "(")


def names_and_regions(items: list[Item]) -> Iterator[Item]:
    """An op's own `%names` and its regions, in order."""
    for item in items:
        if item.kind == "VALUE" or is_region(item):
            yield item
        elif item.children:
            yield from names_and_regions(item.children)

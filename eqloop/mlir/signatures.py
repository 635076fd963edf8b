"""The types that an op of a user's dialect spells after its last colon."""

from __future__ import annotations

from eqloop.mlir.forms.cursor import Cursor, Form, Mismatch
from eqloop.mlir.ir import Operation
from eqloop.mlir.tokens import Item, outside_angles


def type_items(op: Operation) -> list[Item]:
    """Without the colon and the location. Empty if it has no colon."""
    items = op.items[: -2 if len(op.items) > 2 and op.items[-2].text == "loc" else None]
    colons = [item for item in outside_angles(items) if item.text == ":"]
    return [item for item in items if item.start > colons[-1].start] if colons else []


def result_types(op: Operation, aliases: dict[str, list[Item]], is_elementwise: bool) -> list[str]:
    """Those after `->` or `to`. An elementwise op with just one type gives that. Empty if there is no telling."""
    items = type_items(op)
    arrows = [item for item in outside_angles(items) if item.text in ("->", "to")]
    if not arrows and not is_elementwise:
        return []
    after = [item for item in items if item.start > arrows[-1].start] if arrows else items
    cursor = Cursor(after, op.end, Form(op.name), aliases)
    try:
        types = cursor.result_types()
    except Mismatch:
        return []
    return types if cursor.done and len(types) == len(op.results) else []

"""Where in an op's text an attribute can be written."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

from eqloop.loops.purity import AFFINE_ARITHMETIC
from eqloop.mlir.ir import Operation
from eqloop.mlir.tokens import Item, outside_angles

# Most custom forms have their dictionary just ahead of the types. These do not.
_AFTER_THE_NAME = ("arith.constant", "index.constant", "index.bool.constant", "memref.dim", "tensor.dim", "ub.poison")
_AT_THE_END = (
    *AFFINE_ARITHMETIC,
    "memref.extract_aligned_pointer_as_index",
    "memref.extract_strided_metadata",
    "memref.get_global",
    "vector.print",
)


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def set_attribute(op: Operation, key: str, value: str) -> Edit | None:
    """None for an unknown op in custom form, whose syntax may have no place for one."""
    items = op.items[: -2 if len(op.items) > 2 and op.items[-2].text == "loc" else None]
    is_generic, entry = items[0].kind == "STRING", f"{key} = {value}"
    if not is_generic and (not op.known or op.name in ("func.func", "builtin.module")):
        return None
    outermost, regions = list(outside_angles(items)), [region.group for region in op.regions]
    for item in outermost:
        if item.kind == "{" and not any(item is region for region in regions):
            return _within(item, key, entry)
    colons = [before for before, item in pairwise(items) if item.text == ":" and any(item is x for x in outermost)]
    if is_generic:
        before = colons[0]
    elif op.name in _AFTER_THE_NAME:
        before = items[0]
    elif op.name == "scf.index_switch":
        before = items[1]
    elif op.name in _AT_THE_END or not colons or (regions and op.name != "tensor.generate"):
        before = items[-1]
    else:
        before = colons[-1]
    keyword = " attributes" * (op.name == "scf.while" and not is_generic)
    return Edit(before.end, before.end, f"{keyword} {{{entry}}}")


def _within(dictionary: Item, key: str, entry: str) -> Edit:
    """A key may appear only once, so an earlier value gives way."""
    parts = list(outside_angles(dictionary.inner))
    for at, item in enumerate(parts):
        if item.text == key and (at == 0 or parts[at - 1].text == ","):
            ends = [before.end for before, after in pairwise(parts[at:]) if after.text == ","]
            return Edit(item.start, ends[0] if ends else parts[-1].end, entry)
    return Edit(dictionary.start + 1, dictionary.start + 1, entry + ", " * bool(parts))

"""An op's source text, cut at its `%names`, so that it can be written again with others."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from eqloop.loops.purity import AFFINE_ARITHMETIC
from eqloop.mlir.boundaries import is_region
from eqloop.mlir.ir import Mention, Operation
from eqloop.mlir.source import Source


def template(source: Source, op: Operation, start: int, end: int) -> Iterator[str | Mention]:
    """Continuation lines lose the indentation of the op's first line."""
    margin = re.compile(r"\r?\n(?:" + re.escape(source.indentation(op.start)) + ")?")
    mentions = [mention for inner in op.walk() for mention in inner.mentions if start <= mention.start < end]
    for mention in sorted(mentions, key=lambda mention: mention.start):
        yield margin.sub("\n", source.text[start : mention.start])
        yield mention
        start = mention.end
    yield margin.sub("\n", source.text[start:end])


def attribute_place(op: Operation) -> tuple[int, str] | None:
    """Where one more attribute can be written, and a format for it. A custom form that is unknown has none."""
    items = op.items[: -2 if len(op.items) > 2 and op.items[-2].text == "loc" else None]
    if not op.known and items[0].kind != "STRING":
        return None
    regions = [region.group for region in op.regions]
    for before, item in pairwise(items):
        if item.kind == "{" and before.text != "<" and item not in regions and not is_region(item):
            return item.start + 1, "{}, " if item.children else "{}"
    colons = [at for at, item in enumerate(items) if item.text == ":"]
    if items[0].kind == "STRING":
        return items[colons[0] - 1].end, " {{{}}}"
    if op.name.endswith((".constant", ".dim")):
        return items[0].end, " {{{}}}"
    if regions or not colons or op.name in AFFINE_ARITHMETIC:
        return items[-1].end, " {{{}}}"
    return items[colons[-1] - 1].end, " {{{}}}"

"""An op's source text, cut at its `%names`, so that it can be written again with others."""

from __future__ import annotations

import re
from collections.abc import Iterator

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


def indent_step(source: Source, loop: Operation) -> str:
    """One step of the file's own indentation."""
    outer = source.indentation(loop.start)
    inner = source.indentation(loop.body.operations[0].start) if loop.regions and loop.body.operations else ""
    return inner[len(outer) :] if inner.startswith(outer) and inner != outer else "  "


def closing(op: Operation) -> str:
    """The brace that ends a loop in custom form, with the op's attributes and location."""
    entries = ", ".join(f"{key} = {value}" if value else key for key, value in op.attributes.items())
    return " ".join(filter(None, ["}", f"{{{entries}}}" if entries else "", op.location]))

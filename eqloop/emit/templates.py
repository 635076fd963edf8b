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

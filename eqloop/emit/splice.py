"""Puts replacements into the text of a module. Everything else comes back byte for byte."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import pairwise

from eqloop.emit.code import Branch, Node, Repeat
from eqloop.emit.printer import Namer, Printer
from eqloop.emit.replacement import Replacement
from eqloop.loops.model import LoopOps
from eqloop.loops.regions import between, is_sunk
from eqloop.mlir.derived import Derived
from eqloop.mlir.ir import Module, Operation
from eqloop.mlir.source import Source
from eqloop.mlir.templates import indent_step

_Edit = tuple[int, int, str]
_TO_NEXT_LINE = re.compile(r"[ \t]*(?:\r\n?|\n)[ \t]*")


def splice(module: Module, replacements: Iterable[Replacement], within: LoopOps | None = None) -> str:
    """The whole text, or only that from the first op of `within` to its last."""
    source, namer = module.source, Namer(module)
    ordered = sorted(replacements, key=lambda one: one.ops[0].start)
    heads: dict[Node, str] = {}
    for one in ordered:
        _hand_over_results(one, source, namer, heads)
    edits: list[_Edit] = []
    for one in ordered:
        *earlier, op = one.ops
        sunk = [x for pair in pairwise(one.ops) for x in between(*pair) if is_sunk(x) and x not in one.freed]
        edits += [(*_whole_lines(source, gone), "") for gone in (*earlier, *sunk, *one.freed)]
        margin, printer = source.indentation(op.start), Printer(namer, indent_step(source, op), heads)
        first, *rest = [*printer.lines(one.nodes), *(source.text[x.start : x.end] for x in sunk)] or [""]
        lines = [first, *(margin + line if line else "" for line in rest)]
        # Whatever follows the op on its line must not end up inside a comment.
        lines += [margin] * lines[-1].lstrip().startswith("//")
        edits.append((op.start, op.end, source.newline.join(lines)))
    edits += [(use.start, use.end, namer(name)) for value, name in namer.renamed.items() for use in value.uses]
    position, end = (within[0].start, within[-1].end) if within else (0, len(source.text))
    if isinstance(source, Derived):
        edits = _with_originals(source, edits, [op.start for one in ordered for op in one.ops], namer)
        spans = [x for x in source.rewrites if x.start < end and position < x.end]
        position, end = min([position, *(x.start for x in spans)]), max([end, *(x.end for x in spans)])
    parts = []
    for start, stop, text in sorted(edits):
        if position <= start < end:
            parts += [source.text[position:start], text]
            position = stop
    return "".join([*parts, source.text[position:end]])


def _with_originals(source: Derived, edits: list[_Edit], replaced: list[int], namer: Namer) -> list[_Edit]:
    """A nest keeps its normal form only if some of it is replaced. `replaced` has those ops' offsets, in order."""
    kept = [x for x in source.rewrites if bisect_left(replaced, x.start) == bisect_left(replaced, x.end)]
    starts = [rewrite.start for rewrite in kept]
    edits = [x for x in edits if not (at := bisect_right(starts, x[0])) or x[0] >= kept[at - 1].end]
    original = source.original
    renamed = {(source.place(x.owner.items[0].start), x.name): new for x, new in namer.renamed.items() if x.owner}
    for start, end, op in kept:
        parts, position = [], op.start
        for use in sorted((x for inner in op.walk() for x in inner.mentions) if renamed else (), key=lambda x: x.start):
            owner = use.value.owner
            if owner and (new := renamed.get((original.place(owner.items[0].start), use.value.name))):
                parts += [original.text[position : use.start], namer(new)]
                position = use.end
        edits.append((start, end, "".join([*parts, original.text[position : op.end]])))
    return edits


def _whole_lines(source: Source, op: Operation) -> tuple[int, int]:
    """The op's span, with the line break and the indentation after it if nothing else follows on its line."""
    gap = _TO_NEXT_LINE.match(source.text, op.end)
    return op.start, gap.end() if gap else op.end


def _hand_over_results(one: Replacement, source: Source, namer: Namer, heads: dict[Node, str]) -> None:
    if not one.results:
        return
    last = one.nodes[-1] if one.nodes else None
    if isinstance(last, Repeat | Branch) and last.results == [name.current for name in one.results]:
        heads[last] = source.text[one.ops[-1].start : one.ops[-1].items[0].start].replace("\r\n", "\n")
    else:
        namer.renamed |= zip(one.ops[-1].results, one.results, strict=True)

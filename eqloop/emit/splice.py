"""Puts replacements into the text of a module. Everything else comes back byte for byte."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import pairwise

from eqloop.emit.code import Branch, Node, Repeat
from eqloop.emit.printer import Namer, Printer
from eqloop.emit.replacement import Replacement
from eqloop.loops.model import LoopOps
from eqloop.loops.regions import between, is_sunk
from eqloop.mlir.ir import Module, Operation
from eqloop.mlir.source import Source

_TO_NEXT_LINE = re.compile(r"[ \t]*(?:\r\n?|\n)[ \t]*")


def splice(module: Module, replacements: Iterable[Replacement], within: LoopOps | None = None) -> str:
    """The whole text, or only that from the first op of `within` to its last."""
    source, namer = module.source, Namer(module)
    ordered = sorted(replacements, key=lambda one: one.ops[0].start)
    heads: dict[Node, str] = {}
    for one in ordered:
        _hand_over_results(one, source, namer, heads)
    edits = []
    for one in ordered:
        *earlier, op = one.ops
        sunk = [x for pair in pairwise(one.ops) for x in between(*pair) if is_sunk(x)]
        edits += [(*_whole_lines(source, gone), "") for gone in (*earlier, *sunk)]
        margin, printer = source.indentation(op.start), Printer(namer, _unit(source, op), heads)
        first, *rest = [*printer.lines(one.nodes), *(source.text[x.start : x.end] for x in sunk)] or [""]
        lines = [first, *(margin + line if line else "" for line in rest)]
        # Whatever follows the op on its line must not end up inside a comment.
        lines += [margin] * lines[-1].lstrip().startswith("//")
        edits.append((op.start, op.end, source.newline.join(lines)))
    edits += [(use.start, use.end, namer(name)) for value, name in namer.renamed.items() for use in value.uses]
    position, end = (within[0].start, within[-1].end) if within else (0, len(source.text))
    parts = []
    for start, stop, text in sorted(edits):
        if position <= start < end:
            parts += [source.text[position:start], text]
            position = stop
    return "".join([*parts, source.text[position:end]])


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


def _unit(source: Source, loop: Operation) -> str:
    """One step of the file's own indentation."""
    outer = source.indentation(loop.start)
    inner = source.indentation(loop.body.operations[0].start) if loop.body.operations else ""
    return inner[len(outer) :] if inner.startswith(outer) and inner != outer else "  "

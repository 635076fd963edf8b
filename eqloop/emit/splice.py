"""Puts replacements into the text of a module. Everything else comes back byte for byte."""

from __future__ import annotations

from collections.abc import Iterable

from eqloop.emit.code import Branch, Node, Repeat
from eqloop.emit.printer import Namer, Printer
from eqloop.emit.replacement import Replacement
from eqloop.mlir.ir import Module, Operation
from eqloop.mlir.source import Source


def splice(module: Module, replacements: Iterable[Replacement], within: Operation | None = None) -> str:
    """The whole text, or only that of the op `within`."""
    source, namer = module.source, Namer(module)
    ordered = sorted(replacements, key=lambda one: one.op.start)
    heads: dict[Node, str] = {}
    for one in ordered:
        _hand_over_results(one, source, namer, heads)
    edits = []
    for one in ordered:
        margin = source.indentation(one.op.start)
        first, *rest = list(Printer(namer, _unit(source, one.op), heads).lines(one.nodes)) or [""]
        lines = [first, *(margin + line if line else "" for line in rest)]
        # Whatever follows the op on its line must not end up inside a comment.
        lines += [margin] * lines[-1].lstrip().startswith("//")
        edits.append((one.op.start, one.op.end, source.newline.join(lines)))
    edits += [(use.start, use.end, namer(name)) for value, name in namer.renamed.items() for use in value.uses]
    position, end = (within.start, within.end) if within else (0, len(source.text))
    parts = []
    for start, stop, text in sorted(edits):
        if position <= start < end:
            parts += [source.text[position:start], text]
            position = stop
    return "".join([*parts, source.text[position:end]])


def _hand_over_results(one: Replacement, source: Source, namer: Namer, heads: dict[Node, str]) -> None:
    if not one.results:
        return
    last = one.nodes[-1] if one.nodes else None
    if isinstance(last, Repeat | Branch) and last.results == [name.current for name in one.results]:
        heads[last] = source.text[one.op.start : one.op.items[0].start].replace("\r\n", "\n")
    else:
        namer.renamed |= zip(one.op.results, one.results, strict=True)


def _unit(source: Source, loop: Operation) -> str:
    """One step of the file's own indentation."""
    outer = source.indentation(loop.start)
    inner = source.indentation(loop.body.operations[0].start) if loop.body.operations else ""
    return inner[len(outer) :] if inner.startswith(outer) and inner != outer else "  "

"""Runs the passes over a module. Each nest's new text can stand in for its old one, whatever becomes of the others."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace

from eqloop.loops.headers import is_loop
from eqloop.mlir.derived import Derived, Piece, Rewrite
from eqloop.mlir.ir import Module, Operation
from eqloop.mlir.reader import read
from eqloop.mlir.templates import indent_step
from eqloop.normal.calls import Inlining
from eqloop.normal.complex_parts import ComplexParts
from eqloop.normal.copies import Copies
from eqloop.normal.handed_on import HandedOn
from eqloop.normal.privatization import Privatization
from eqloop.normal.promotion import Promotion
from eqloop.normal.rewriter import Line, Round
from eqloop.normal.sinking import Sinking
from eqloop.normal.unrolling import Unrolling

_PASSES = (Copies, Inlining, HandedOn, Unrolling, Promotion, Privatization, ComplexParts, Sinking)


@dataclass(frozen=True)
class Nest:
    op: Operation
    span: Rewrite  # with what the passes have put ahead of the op and after it
    is_rewritten: bool = False


def normal_form(module: Module, loops: Sequence[Operation], kept: Set[Operation]) -> tuple[Module, list[Nest]]:
    """Of these loop ops and copies, but for those `kept`. They are in source order, and none lies inside another."""
    nests = [Nest(op, Rewrite(op.start, op.end, op)) for op in loops]
    for kind in _PASSES:
        round_ = Round(module)
        rewriters = (kind(round_, nest.op) for nest in nests if nest.span.original not in kept)
        if written := {one.nest: one.rewrite() for one in rewriters if one.applies}:
            module, nests = _read_again(module, nests, written)
    return module, nests


def _read_again(
    module: Module, nests: Sequence[Nest], written: Mapping[Operation, list[Line]]
) -> tuple[Module, list[Nest]]:
    source, parts, pieces, moved = module.source, list[str](), list[Piece](), list[Nest]()
    copied = length = 0

    def add(text: str, origin: int, is_copied: bool) -> None:
        nonlocal length
        parts.append(text)
        pieces.append(Piece(length, origin, is_copied))
        length += len(text)

    for nest in nests:
        op, start = nest.op, nest.span.start + length - copied
        if op in written:
            add(source.text[copied : op.start], copied, True)
            margin, step, copied = source.newline + source.indentation(op.start), indent_step(source, op), op.end
            for number, line in enumerate(written[op]):
                add(f"{margin if number else ''}{step * line.depth}{line.text}", line.origin, False)
        span = nest.span._replace(start=start, end=nest.span.end + length - copied)
        moved.append(Nest(op, span, nest.is_rewritten or op in written))
    add(source.text[copied:], copied, True)
    rewrites = tuple(nest.span for nest in moved if nest.is_rewritten)
    new = read(
        Derived("".join(parts), source.name, base=source, pieces=tuple(pieces), rewrites=rewrites), module.declarations
    )
    new.names |= module.names
    loops = filter(is_loop, new.walk())
    return new, [replace(nest, op=next(op for op in loops if op.start >= nest.span.start)) for nest in moved]

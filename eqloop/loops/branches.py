"""The branches that eqloop sees into."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from eqloop.mlir.ir import Operation, Value

_YIELDS = ("scf.yield", "affine.yield")


def is_branch(op: Operation) -> bool:
    """A well-formed scf.if or affine.if, with no attribute that a rewrite could make false."""
    if not op.known or op.name not in ("scf.if", "affine.if") or op.attributes or not 0 < len(op.regions) <= 2:
        return False
    if any(len(region.blocks) != 1 or region.blocks[0].arguments for region in op.regions):
        return False
    has_test = op.name == "affine.if" or len(op.operands) == 1
    return has_test and all(len(arm_of(op, number)[1]) == len(op.results) for number in (0, 1))


def arm_of(branch: Operation, number: int) -> tuple[list[Operation], list[Value]]:
    """Its ops, and what it yields."""
    operations = branch.regions[number].blocks[0].operations if number < len(branch.regions) else []
    if operations and operations[-1].known and operations[-1].name in _YIELDS:
        return operations[:-1], operations[-1].operands
    return operations, []


def is_transparent(op: Operation) -> bool:
    """Whether the emitter writes it anew, op by op. The normal form leaves no affine.if."""
    return op.name == "scf.if" and is_branch(op)


def with_arms(op: Operation) -> Iterator[Operation]:
    """It, and the ops in its arms at any depth, in source order."""
    yield op
    for number in (0, 1) if op.regions and is_transparent(op) else ():
        for inner in arm_of(op, number)[0]:
            yield from with_arms(inner)


def branches_around(op: Operation) -> Iterator[Operation]:
    """Those that it lies directly in, innermost first."""
    while op.parent is not None and is_transparent(op.parent):
        op = op.parent
        yield op


class Choice(NamedTuple):
    test: Value
    then: Value
    otherwise: Value


def choice_of(value: Value) -> Choice | None:
    """If a select or a branch gives it."""
    op = value.definer
    if op is not None and is_transparent(op):
        position = op.results.index(value)
        return Choice(op.operands[0], arm_of(op, 0)[1][position], arm_of(op, 1)[1][position])
    return Choice(*op.operands) if op is not None and op.name == "arith.select" else None

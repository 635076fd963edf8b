"""What an op does whose effects its user has declared: all that it gives and writes follows from all that it reads."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from eqloop.check.interpreter import events
from eqloop.check.interpreter.fills import filled
from eqloop.check.interpreter.machine import Machine
from eqloop.check.interpreter.memory import MemRef
from eqloop.check.interpreter.values import Poison, defined, width
from eqloop.mlir.declarations import Declared
from eqloop.mlir.types import scalar_bits, shaped

_NUMBERS = 251
_STEPS = 10  # it takes as long as that many plain ops


def results_of(
    machine: Machine, declared: Declared, spelling: str, operands: Sequence[Any], types: Sequence[str | None]
) -> list[Any]:
    if declared.elementwise and operands and all(isinstance(operand, tuple) for operand in operands):
        elements = [vector.element if (vector := shaped(type_)) else None for type_ in types]
        lanes = [results_of(machine, declared, spelling, lane, elements) for lane in zip(*operands, strict=True)]
        return list(zip(*lanes, strict=True))
    if declared.elementwise and (poison := next((x for x in operands if type(x) is Poison), None)) is not None:
        return [poison] * len(types)
    defined(*operands)
    shown = [events.shown(machine, operand, at in (declared.reads or ())) for at, operand in enumerate(operands)]
    digest = events.digest_of(spelling, shown)
    for position, writes in declared.touches:
        if isinstance(memref := operands[position], MemRef):
            for at in memref.positions():
                (machine.races.write if writes else machine.races.read)(memref, at)
            if writes:
                events.overwrite(memref, digest + position)
    machine.charge(_STEPS)
    return [
        _numbers(type_)[(digest + at) % _NUMBERS] if scalar_bits(type_) else events.invent(machine, type_, digest + at)
        for at, type_ in enumerate(types)
    ]


@cache
def _numbers(type_: str) -> list[Any]:
    """Integers are small, so that they can be subscripts."""
    return filled(type_, _NUMBERS, "small" if width(type_) else "random", 0)

"""The mix of instructions in one iteration of a loop."""

from __future__ import annotations

import math
from collections.abc import Sequence

from eqloop.cost.core import ADDRESS_REGISTERS, Mix
from eqloop.cost.counted.program import Instruction, Loop, Stream
from eqloop.cost.counted.spills import spills
from eqloop.cost.operations import Unit, has_masked_access
from eqloop.cost.target import Target

_LOOP_INSTRUCTIONS = 1  # a compare and its branch fuse, and LLVM unrolls a short body
_ROW_BYTES = 256  # offsets further apart than this are taken to lie in different rows
_FEWEST_GATHERED_ROWS = 4
_ON_INTEGERS = (Unit.INTEGER, Unit.LOAD, Unit.STORE, Unit.FREE)


def iteration_mix(loop: Loop, body: Sequence[Instruction], target: Target, step: int = 1) -> Mix:
    """The body does `step` of the loop's iterations."""
    mix, stored = Mix(issued=_LOOP_INSTRUCTIONS if loop.parent else 0), dict[Stream, list[Instruction]]()
    for one in body:
        if one.masked and not has_masked_access(one.element_bytes, target):
            mix.count(one.unit, 3 * one.lanes * one.repeats, one.element_bytes, target)
            continue
        mix.count(one.unit, one.repeats, one.width, target)
        if one.stream is None:
            continue
        crossing = one.repeats * _crossing_share(one, one.stream, loop, step, target.line_bytes) if one.lanes > 1 else 0
        if one.unit is Unit.LOAD:
            mix.crossing_loads += crossing
        else:
            mix.crossing_stores += crossing
            mix.masked_stores += one.repeats if one.masked else 0
            stored.setdefault(one.stream, []).append(one)
    for stores in stored.values():
        if _rows([x.offset for x in stores]) > 1:
            mix.scattered_lines += math.fsum(x.repeats * x.width for x in stores) / target.line_bytes
    return mix


def spill_mix(loop: Loop, body: Sequence[Instruction], target: Target) -> Mix:
    """What a lack of registers adds to an innermost loop."""
    mix, width = Mix(), max((one.width for one in body), default=8)
    if loop.inner:
        return mix
    # Rows of unknown length each need a pointer of their own.
    pointers = {(x.stream, x.offset // _ROW_BYTES if x.stream.has_dynamic_rows else 0) for x in body if x.stream}
    registers = target.registers
    if all(one.unit in _ON_INTEGERS and one.lanes == 1 for one in body):
        registers = ADDRESS_REGISTERS + 2 - len({stream for stream, _ in pointers})
    carried = loop.carried if body is loop.instructions else []
    kept = dict.fromkeys(x.yielded for x in carried if x.yielded)
    loads, stores = spills(body, dict.fromkeys(x.argument for x in carried), kept, max(registers, 2))
    mix.count(Unit.LOAD, loads + max(0, len(pointers) - ADDRESS_REGISTERS), width, target)
    mix.count(Unit.STORE, stores, width, target)
    return mix


def gathered_loads(loop: Loop) -> float:
    """LLVM may pack scalar sums into a vector and gather their terms, but seldom if each row gives several."""
    if len(loop.carried) < _FEWEST_GATHERED_ROWS or any(x.argument.lanes > 1 for x in loop.carried):
        return 0
    loads: dict[Stream, list[int]] = {}
    for one, stream in loop.accesses():
        if one.unit is Unit.LOAD:
            loads.setdefault(stream, []).append(one.offset)
    counts = ((_rows(offsets), len(offsets)) for offsets in loads.values())
    return math.fsum(rows * rows / count for rows, count in counts if rows >= _FEWEST_GATHERED_ROWS)


def _rows(offsets: list[int]) -> int:
    return len({(offset - offsets[0] + _ROW_BYTES // 2) // _ROW_BYTES for offset in offsets})


def _crossing_share(access: Instruction, stream: Stream, loop: Loop, step: int, line: int) -> float:
    """Of its executions, if the array starts on a line."""
    grain, offset = stream.grain, access.offset
    if step > 1:
        stride = stream.strides[loop]
        grain = math.gcd(line, stride * step, *(x for other, x in stream.strides.items() if other is not loop))
        offset -= stride * loop.position
    # It starts at one of `line / grain` places in a line, of which the last few are too near the end.
    too_late = (offset % grain + min(access.width, line) - 1) // grain
    return min(1.0, too_late * grain / line)

"""What LLVM does to a loop next. Unlike the emitter, it has no check ahead of the nest that tells memrefs apart."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

from eqloop.cost.counted.program import Array, Instruction, Loop, Stream
from eqloop.cost.llvm import LONGEST_INTERLEAVE
from eqloop.cost.operations import Unit, unit_of

MayAlias: TypeAlias = Callable[[Array, Array], bool]


def clean_up(loop: Loop, may_alias: MayAlias) -> None:
    """Drops the instructions whose values are at hand, and takes what never changes out of an innermost loop."""
    written = {stream.array for one, stream in loop.accesses() if one.unit is Unit.STORE}
    outer = None if loop.inner or any(one.unit is Unit.OPAQUE for one in loop.instructions) else loop.parent
    changing = {carried.argument for carried in loop.carried}
    known: dict[Stream, dict[tuple[int, int], Instruction]] = {}
    same: dict[Instruction, Instruction] = {}
    computed: dict[tuple[object, ...], Instruction] = {}
    kept: list[Instruction] = []
    for one in loop.instructions:
        one.inputs = [same.get(x, x) for x in one.inputs]
        stream, place = one.stream, (one.offset, one.width)
        if stream is not None and one.unit is Unit.STORE:
            known = {x: values for x, values in known.items() if x is stream or not may_alias(x.array, stream.array)}
            known.setdefault(stream, {})[place] = one.inputs[0]
        elif stream is not None and not one.masked:
            if (value := known.setdefault(stream, {}).setdefault(place, one)) is not one:
                same[one] = value
                continue
        elif one.name and (value := computed.setdefault((one.name, *one.inputs), one)) is not one:
            same[one] = value
            continue
        if stream is None:
            stands_still = changing.isdisjoint(one.inputs) and one.unit is not Unit.CALL
        else:
            stands_still = loop not in stream.strides and not any(may_alias(stream.array, x) for x in written)
        (outer.instructions if outer and stands_still else kept).append(one)
        changing.update(() if stands_still else (one,))
    loop.instructions = kept
    for carried in loop.carried:
        carried.yielded = same.get(carried.yielded, carried.yielded) if carried.yielded else None


def contract(loop: Loop) -> None:
    """Fuses each product into the sum that takes it, where the flags of both allow that."""
    uses = Counter(x for one in loop.instructions for x in one.inputs)
    local, fused = set(loop.instructions), set[Instruction]()
    for one in (one for one in loop.instructions if one.contracts and one.unit is Unit.ADD):
        products = (x for x in one.inputs if x in local and x.contracts and x.name == "arith.mulf" and uses[x] == 1)
        if (product := next(products, None)) is not None:
            one.unit, one.inputs = Unit.MULTIPLY, [*product.inputs, *(x for x in one.inputs if x is not product)]
            one.name = "math.fma"
            fused.add(product)
    loop.instructions = [one for one in loop.instructions if one not in fused]


def is_vectorizable(loop: Loop, has_recurrence: bool) -> bool:
    """`has_recurrence` counts those that may not be regrouped."""
    if loop.inner or loop.has_branches or has_recurrence or loop.parent is None or not loop.trip_samples:
        return False
    if any(one.lanes > 1 or one.unit in (Unit.CALL, Unit.OPAQUE) for one in loop.instructions):
        return False
    if loop.has_copies and any(abs(x.strides.get(loop, 0)) > one.width for one, x in loop.accesses()):
        return False  # what it makes of interleaved copies is seldom faster than scalars
    far = [x for one, x in loop.accesses() if abs(x.strides.get(loop, 0)) > LONGEST_INTERLEAVE * one.width]
    work = math.fsum(one.repeats for one in loop.instructions if one.stream is None)
    # It bets that a stride of unknown size is 1, and takes elements one by one only for enough work on them.
    if any(stream.has_dynamic_rows for stream in far) or work < 2 * len(far):
        return False
    stored = {stream for one, stream in loop.accesses() if one.unit is Unit.STORE}
    # It has no range for an address from memory, and so cannot check that no store reaches it.
    if stored and any(stream.is_computed for stream in far):
        return False
    # Its range checks cover the outer loop too, and so fail where a stored array is also read by other subscripts.
    return not any(
        other is not stream and other.array is stream.array and loop not in other.strides
        for stream in stored
        for _, other in loop.accesses()
    )


def widened(loop: Loop, lanes: int) -> list[Instruction]:
    """Its instructions for that many iterations at a time."""
    new: dict[Instruction, Instruction] = {}
    made: list[Instruction] = []
    arguments = {carried.argument for carried in loop.carried}
    groups: dict[tuple[Stream, Unit, int], list[Instruction]] = {}
    for one, stream in loop.accesses():
        if stride := abs(stream.strides.get(loop, 0)):
            first = min(x.offset for x, other in loop.accesses() if other is stream) if stride > one.width else 0
            groups.setdefault((stream, one.unit, (one.offset - first) // stride), []).append(one)
    members = {one: group for group in groups.values() for one in group}
    for one in loop.instructions:
        wide = replace(one, inputs=[new.get(x, x) for x in one.inputs], lanes=lanes)
        if one.stream is None and not any(x in new or x in arguments for x in one.inputs):
            continue
        if one.stream is None:
            if one.name:
                wide.unit, wide.repeats = unit_of(one.name, one.element, True)
            elif one.unit is Unit.INTEGER:
                wide.unit = Unit.SIMPLE
            made.append(wide)
        elif one in members:
            made += _wide_access(wide, one.stream.strides[loop] // one.width, len(members[one]))
        else:
            continue  # behind its checks, LLVM moves it out of the loop
        new[one] = made[-1]
    return made


def _wide_access(wide: Instruction, stride: int, members: int) -> list[Instruction]:
    """`members` accesses lie within one stride of each other, and share their vectors if LLVM interleaves them."""
    lanes, is_load = wide.lanes, wide.unit is Unit.LOAD
    if stride == 1:
        return [wide]
    if abs(stride) <= LONGEST_INTERLEAVE and (is_load or members >= abs(stride)):
        wide.repeats, shuffles = abs(stride) / members, min(abs(stride), lanes - 1)
    else:
        wide.repeats, wide.lanes, shuffles = lanes, 1, lanes - 1
    shuffle = Instruction(Unit.SHUFFLE, [wide] if is_load else wide.inputs, lanes, wide.element_bytes, shuffles)
    return [wide, shuffle] if is_load else [shuffle, wide]

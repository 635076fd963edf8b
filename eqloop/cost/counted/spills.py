"""The loads and stores of the values that find no register."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Sequence

from eqloop.cost.counted.program import Instruction
from eqloop.cost.operations import Unit


def spills(
    body: Sequence[Instruction], carried: Collection[Instruction], kept: Collection[Instruction], registers: int
) -> tuple[int, int]:
    """Loads and stores in one iteration, if the value that is needed latest always gives up its register.

    `carried` come from the iteration before, and `kept` go on to the next.
    """
    uses: dict[Instruction, deque[int]] = {}
    for position, one in enumerate(body):
        for value in dict.fromkeys(one.inputs):
            uses.setdefault(value, deque()).append(position)
    # A load with one use goes straight into that instruction.
    for one in body:
        if one.unit is Unit.LOAD and len(uses.get(one, ())) == 1 and one not in kept:
            del uses[one]
    made = set(body)
    invariants = [value for value in uses if value not in made and value not in carried]
    for value in invariants:
        uses[value].append(len(body) + uses[value][0])
    for value in kept:
        uses.setdefault(value, deque()).append(len(body))
    at_start = [value for value in (*carried, *invariants) if value in uses][: registers - 1]
    held, saved = dict.fromkeys(at_start), set(invariants)
    loads = stores = 0
    for one in body:
        for value in dict.fromkeys(one.inputs):
            if value in uses:
                loads += value not in held
                held[value] = None
                uses[value].popleft()
                if not uses[value]:
                    del held[value]
        if one in uses:
            held[one] = None
        while len(held) > registers:
            evicted = max(held, key=lambda value: uses[value][0])
            del held[evicted]
            stores += evicted not in saved
            saved.add(evicted)
    return loads + sum(value not in held for value in (*kept, *at_start) if value not in carried), stores

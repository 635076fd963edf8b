"""The cycles that a core needs for a mix of instructions, with its data in the first cache."""

from __future__ import annotations

from dataclasses import dataclass, fields

from eqloop.cost.cycles import bound
from eqloop.cost.operations import Unit
from eqloop.cost.target import Target

ADDRESS_REGISTERS = 11  # left for pointers, beside counters and bounds
# Nothing tells how a branch goes. One that follows random data loses over twice as much, and a steady one nothing.
_SERIAL_CYCLES = {Unit.CALL: 16, Unit.OPAQUE: 2, Unit.BRANCH: 3}
_CHAIN_DELAY = 0.2
_DECODED_INSTRUCTIONS = 4096  # that a core keeps ready; it decodes a longer loop again in each iteration
_DECODE_CYCLES = 0.25


@dataclass(slots=True)
class Mix:
    """Ports are counted in turns: a full vector takes one."""

    issued: float = 0
    loads: float = 0
    stores: float = 0
    arithmetic: float = 0  # the adds, multiplies and shuffles too
    adds: float = 0
    multiplies: float = 0
    shuffles: float = 0
    divides: float = 0
    crossing_loads: float = 0  # of two cache lines
    crossing_stores: float = 0
    scattered_lines: float = 0  # that stores fill while they take turns between rows
    masked_stores: float = 0
    gathered: float = 0  # scalar loads that LLVM may turn into gathers
    unforwarded: float = 0  # loads that wait until an overlapping store has reached the cache
    serial: float = 0  # cycles that overlap with nothing

    def count(self, unit: Unit, instructions: float, width: int, target: Target) -> None:
        """`width` is the bytes that each works on."""
        if unit is Unit.FREE:
            return
        register = max(target.vector_bits // 8, 16)
        pieces = -(-width // register)
        turns = instructions * (pieces if 2 * width > register else 1 / target.narrow_gain)
        self.issued += 0 if unit is Unit.LOAD else instructions * pieces  # most loads fuse with their user
        if unit is Unit.LOAD:
            self.loads += turns
        elif unit is Unit.STORE:
            self.stores += turns
        elif unit in _SERIAL_CYCLES:
            self.serial += instructions * _SERIAL_CYCLES[unit]
        elif unit is not Unit.INTEGER:
            self.arithmetic += turns
            self.adds += turns if unit is Unit.ADD else 0
            self.multiplies += turns if unit is Unit.MULTIPLY else 0
            self.shuffles += turns if unit is Unit.SHUFFLE else 0
            self.divides += turns if unit is Unit.DIVIDE else 0

    def plus(self, other: Mix, times: float = 1) -> Mix:
        return Mix(*(getattr(self, name) + times * getattr(other, name) for name in _COUNTS))

    def cycles(self, target: Target) -> float:
        arithmetic = max(
            self.arithmetic / target.arithmetic_ports,
            max(self.adds, self.multiplies) / target.multiply_ports,
            self.shuffles / target.shuffle_ports,
            self.divides * target.divide_cycles,
        )
        loads = (self.loads + self.crossing_loads * target.line_crossing_turns) / target.load_ports
        extra = self.crossing_stores * target.line_crossing_turns + self.scattered_lines * target.scattered_update_turns
        stores = (self.stores + extra) / target.store_ports
        stalls = self.masked_stores * target.masked_store_cycles + self.gathered * target.gather_cycles
        stalls += self.unforwarded * target.masked_store_stall + self.serial
        return bound((self.issued / target.issue_width, arithmetic, loads, stores), target.port_contention) + stalls


_COUNTS = [field.name for field in fields(Mix)]


def exposed_latency(latency: float, instructions: float, target: Target) -> float:
    """Of a chain that runs beside that many instructions. The core starts on the next chain once it is in sight."""
    return latency * instructions / (instructions + target.window)


def with_chains(busy: float, waiting: float) -> float:
    """Instructions that wait for each other also hold places in the window, and so slow a loop that is busy."""
    return max(busy, waiting) + _CHAIN_DELAY * min(busy, waiting)


def decode_cycles(instructions: float) -> float:
    """What one iteration of a loop that long waits for its code."""
    return max(0.0, instructions - _DECODED_INSTRUCTIONS) * _DECODE_CYCLES

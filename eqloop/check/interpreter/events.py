"""What an unknown op does: it is recorded, and gives results that depend only on what has been recorded.

In sequence, it also reads and overwrites the memrefs that it is given. In a parallel loop it does not, and its results
do not depend on the loop's other events, so that the order of the iterations changes nothing. A run that is to be
compared with another takes from that one which of its events count as parallel.
"""

import hashlib
import marshal
import math
from collections.abc import Sequence
from typing import Any

from eqloop.check.interpreter.fills import filled
from eqloop.check.interpreter.machine import Event, Machine
from eqloop.check.interpreter.memory import MemRef, spelled
from eqloop.check.interpreter.values import Opaque, Tensor, defined, width
from eqloop.mlir.ir import Operation, Value
from eqloop.mlir.types import complex_part, shaped

_DYNAMIC_SIZE = 10  # above every integer that an event gives, so that those can be subscripts
_PERIOD = 61


def happen(machine: Machine, op: Operation, name: str, spelling: str, operands: Sequence[Any]) -> int:
    """Records the event, and returns the digest from which its results follow."""
    defined(*operands)
    position, strand = len(machine.events), machine.races.strand
    in_order = not (machine.guide[position].strand if position < len(machine.guide) else strand)
    inputs = ", ".join(shown(machine, operand, in_order) for operand in operands)
    machine.events.append(Event(op, name, inputs, spelling, strand))
    if not in_order:
        digest = digest_of(machine.history, name, inputs)
        machine.unordered_history += digest
        return digest
    digest = machine.history = digest_of(machine.history, machine.unordered_history, name, inputs)
    machine.unordered_history = 0
    for number, operand in enumerate(operands):
        if isinstance(operand, MemRef):
            overwrite(operand, digest + number)
    return digest


def overwrite(memref: MemRef, digest: int) -> None:
    if type(memref.buffer.cells) is list:
        positions = memref.positions()
        for at, value in zip(positions, _cells(memref.buffer.element, len(positions), digest), strict=True):
            memref.cells[at] = value


def say(machine: Machine, op: Operation, text: str) -> None:
    machine.printed.append(text)
    machine.events.append(Event(op, "print", repr(text), "", machine.races.strand))


def digest_of(*parts: object) -> int:
    return _digest(repr(parts).encode("utf-8", "backslashreplace"))


def _digest(data: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), "little")


def shown(machine: Machine, value: Any, with_memory: bool) -> str:
    if isinstance(value, Tensor):
        return f"tensor<{spelled(value.shape)}>#{_summary(machine, value.cells)}"
    if not isinstance(value, MemRef):
        return repr(value)
    text = f"memref<{spelled(value.shape)}> at {value.buffer.label or 'local'}+{value.first}"
    if not with_memory:
        return text
    machine.charge(4 * math.prod(value.shape))
    return f"{text} #{_summary(machine, [value.cells[at] for at in value.positions()])}"


def _summary(machine: Machine, cells: list[Any]) -> str:
    machine.charge(len(cells))
    try:
        data = marshal.dumps(cells, 2)  # later versions also record which objects are shared
    except ValueError:
        # A `Loose` float must give the digest of the plain one.
        plain = [float(cell) if isinstance(cell, float) else cell for cell in cells]
        data = marshal.dumps(plain, 2) if all(type(cell) is float for cell in plain) else repr(cells).encode()
    return f"{_digest(data):x}"


def _cells(element: str, count: int, digest: int) -> list[Any]:
    pattern = filled(element, min(count, _PERIOD), "small" if width(element) else "random", digest)
    return (pattern * (count // _PERIOD + 1))[:count]


def invent(machine: Machine, type_: str | None, digest: int) -> Any:
    container = shaped(type_)
    if container is None:
        is_number = type_ and "<" not in (complex_part(type_) or type_)
        return _cells(type_ or "", 1, digest)[0] if is_number else Opaque(digest)
    shape = tuple(_DYNAMIC_SIZE if size is None else size for size in container.shape)
    if container.kind == "memref":
        memref = machine.allocate(container, shape, "foreign", lambda count: _cells(container.element, count, digest))
        memref.buffer.label = f"{digest:x}"
        machine.foreign.append(memref)
        return memref
    machine.charge(math.prod(shape))
    cells = _cells(container.element, math.prod(shape), digest)
    return tuple(cells) if container.kind == "vector" else Tensor(shape, cells)


def given_values(op: Operation) -> list[Value]:
    """Everything that an unknown op defines: its results, then the arguments of its regions."""
    named = [mention.value for mention in op.mentions if mention.defines and mention.value.block is not None]
    inner = {block for region in op.regions for block in region.blocks[1:]}
    return op.results + [value for value in named if value.block not in inner]


def type_of(value: Value) -> str | None:
    """Where no op spells a value's type, the way in which a known op uses it tells."""
    for use in value.uses if value.type is None else ():
        user = use.op
        if user.known and user.name in ("scf.if", "arith.select"):
            return "i1"
        if user.known and user.name == "scf.parallel":
            return user.results[user.operands.index(value) - len(user.operands)].type
        if user.known:
            return "index"
    return value.type


def types_given(machine: Machine, own: list[str | None]) -> list[str | None]:
    """The types of what the latest event defines.

    A transformation can remove the only use that spells a type. The matching event of the guide still has it.
    """
    position, event = len(machine.events) - 1, machine.events[-1]
    if None not in own or position >= len(machine.guide):
        return own
    match = machine.guide[position]
    if match.strand:
        machine.guide_index = machine.guide_index or {(e.spelling, e.operands): e for e in machine.guide if e.strand}
        match = machine.guide_index.get((event.spelling, event.operands), event)
    guided = [type_of(value) for value in given_values(match.op)]
    if match.spelling != event.spelling or len(guided) != len(own):
        return own
    return [mine or theirs for mine, theirs in zip(own, guided, strict=True)]

"""Allocating, loading and storing."""

import math
import zlib
from collections.abc import Callable
from itertools import combinations
from typing import Any

from eqloop.check.interpreter import literals
from eqloop.check.interpreter.compiler.affine_ops import evaluate
from eqloop.check.interpreter.compiler.code import (
    Code,
    Emitter,
    calling,
    calling_with_code,
    merged,
    operand_type,
    shaped_type,
)
from eqloop.check.interpreter.fills import filled
from eqloop.check.interpreter.layouts import Mapped
from eqloop.check.interpreter.machine import Machine
from eqloop.check.interpreter.memory import MemRef, ReadOnly, check_shape, spelled
from eqloop.check.interpreter.symbols import Symbols
from eqloop.check.interpreter.values import Poison, Undefined, Unsupported, defined, static_shape
from eqloop.mlir.ir import Operation
from eqloop.mlir.types import shaped


def subscripts(code: Code, op: Operation, position: int) -> list[str]:
    """Those of the memref or tensor that is the operand at this position."""
    rank = len(shaped_type(operand_type(op, position)).shape)
    if op.name.startswith("affine."):
        indices = evaluate(code, op.properties["map"], op.operands[position + 1 :])
    else:
        others = 2 if "masked" in op.name else 0
        indices = code.names(op.operands[position + 1 : len(op.operands) - others])
    if len(indices) != rank:
        raise Unsupported(f"expected {rank} subscripts, not {len(indices)}")
    return indices


def locating(memref: str, indices: list[str]) -> tuple[str, str]:
    """Python for whether the subscripts are inside the memref, and for their cell."""
    inside = " and ".join(f"0 <= {index} < {memref}n{axis}" for axis, index in enumerate(indices))
    position = " + ".join([f"{memref}f", *(f"{index} * {memref}s{axis}" for axis, index in enumerate(indices))])
    return inside, position


def _access(code: Code, op: Operation) -> None:
    stores = op.name.endswith("store")
    memref, indices = code.name(op.operands[stores]), subscripts(code, op, stores)
    inside, position = locating(memref, indices)
    code.line(f"if not ({inside}): outside({memref}, {', '.join(indices)})" if indices else f"defined({memref})")
    if code.may_race:
        code.line(f"m.races.{'write' if stores else 'read'}({memref}, at := {position})")
        position = "at"
    cell = f"{memref}c[{position}]"
    code.line(f"{cell} = {code.name(op.operands[0])}" if stores else f"{code.name(op.results[0])} = {cell}")


def uninitialized(element: str, op: Operation) -> Any:
    poison = Poison("the memory made here was never written", op)
    return (poison,) * math.prod(static_shape(element)) if element.startswith("vector") and shaped(element) else poison


def _allocate(code: Code, op: Operation) -> Callable[..., MemRef]:
    type_ = code.symbols.shaped(op.results[0].type) or shaped_type(op.results[0].type)
    kind, dynamic = "heap" if op.name == "memref.alloc" else "stack", type_.shape.count(None)
    if len(op.operands) > dynamic and not isinstance(type_, Mapped):
        raise Unsupported("an allocation whose strides or offset are operands is not interpreted")
    blank = uninitialized(type_.element, op)

    def allocate(machine: Machine, *sizes: Any) -> MemRef:
        defined(*sizes)
        shape = merged(type_.shape, iter(sizes))
        check_shape(shape, type_)
        memref = machine.allocate(type_, shape, kind, lambda count: [blank] * count, sizes[dynamic:])
        if kind == "stack":
            machine.stack.append(memref.buffer)
        return memref

    return allocate


def _deallocate(machine: Machine, memref: MemRef) -> None:
    defined(memref)
    buffer = memref.buffer
    if buffer.freed or buffer.kind in ("stack", "global", "borrowed"):
        raise Undefined("this memory was freed before" if buffer.freed else f"freeing {buffer.kind} memory")
    whole = MemRef(buffer, 0, 0, (), ())
    for position in range(len(buffer.cells) if machine.races.strand else 0):
        machine.races.write(whole, position)
    buffer.free()


def _copy(machine: Machine, source: MemRef, target: MemRef) -> None:
    defined(source, target)
    if source.shape != target.shape:
        raise Undefined(f"the shapes {spelled(source.shape)} and {spelled(target.shape)} differ")
    machine.charge(8 * math.prod(source.shape))
    pairs = list(zip(source.positions(), target.positions(), strict=True))
    if source.overlaps(target) and any(source.address(a) != target.address(b) for a, b in pairs):
        raise Undefined("the source and the target overlap")
    for read, written in pairs:
        machine.races.read(source, read)
        machine.races.write(target, written)
        target.cells[written] = source.cells[read]


def _distinct(_: Machine, *memrefs: MemRef) -> Any:
    defined(*memrefs)
    if any(first.overlaps(second) for first, second in combinations(memrefs, 2)):
        raise Undefined("memrefs that are promised to be distinct overlap")
    return memrefs if len(memrefs) > 1 else memrefs[0]


def global_memref(machine: Machine, symbols: Symbols, op: Operation) -> MemRef:
    if op not in machine.globals:
        name, value, type_ = op.properties["name"], op.properties["value"], shaped_type(op.properties["type"])
        shape = static_shape(op.properties["type"])

        def contents(count: int) -> list[Any]:
            if value == "uninitialized":
                cells = [uninitialized(type_.element, op)] * count
            elif value:
                cells = literals.elements(symbols.inlined(value), type_.element, shape)
            else:  # it is defined elsewhere
                cells = filled(type_.element, count, "small", zlib.crc32(ascii(name).encode()))
            return ReadOnly(cells) if op.properties["constant"] else cells

        machine.globals[op] = machine.allocate(type_, shape, "global", contents)
        machine.globals[op].buffer.label = f"@{name}"
    return machine.globals[op]


def _get_global(code: Code, op: Operation) -> None:
    definition = code.symbols.find(op.properties["name"], op)
    if definition is None or not definition.known or definition.name != "memref.global":
        raise Unsupported(f"there is no memref.global @{op.properties['name']}")
    calling(lambda _: lambda machine: global_memref(machine, code.symbols, definition))(code, op)


EMITTERS: dict[str, Emitter] = {
    **dict.fromkeys(("memref.load", "memref.store", "affine.load", "affine.store"), _access),
    **dict.fromkeys(("memref.alloc", "memref.alloca"), calling_with_code(_allocate)),
    "memref.dealloc": calling(lambda _: _deallocate),
    "memref.copy": calling(lambda _: _copy),
    "memref.distinct_objects": calling(lambda _: _distinct),
    "memref.get_global": _get_global,
}

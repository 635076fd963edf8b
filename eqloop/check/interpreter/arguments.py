"""Describing a function's arguments, in Python and on the command line, and making them.

A scalar is a number. A memref, tensor or vector is an `Array`, written as `[[1, 2], [3, 4]]` or as
`shape=2x2:fill=random:seed=7:buffer=0:start=1`.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, TypeAlias

from eqloop.check.interpreter import literals
from eqloop.check.interpreter.fills import FILLS, filled
from eqloop.check.interpreter.layouts import Mapped
from eqloop.check.interpreter.machine import Machine
from eqloop.check.interpreter.memory import (
    Buffer,
    MappedMemRef,
    MemRef,
    Reinterpreted,
    check_shape,
    conforming,
    spelled,
    strides_for,
)
from eqloop.check.interpreter.sizes import byte_size, check_bytes
from eqloop.check.interpreter.symbols import Function, Symbols
from eqloop.check.interpreter.values import FLOATS, Tensor, Undefined, Unsupported, width
from eqloop.mlir.data_layout import DataLayout
from eqloop.mlir.source import EqloopError
from eqloop.mlir.types import Shaped


@dataclass(frozen=True)
class Array:
    shape: tuple[int, ...] | None = None  # may be left out where the type has it
    fill: str = "ramp"  # one of FILLS
    seed: int = 0
    buffer: int | None = None  # memrefs with the same number share memory, which the first of them fills
    start: int = 0  # its own elements between the start of that memory and this memref's pointer
    strides: tuple[int, ...] | None = None  # for a type that leaves them open
    offset: int | None = None
    values: tuple[int | float | str, ...] | None = None  # row-major, in place of the fill

    def __str__(self) -> str:
        changed = [(f.name, getattr(self, f.name)) for f in fields(self) if getattr(self, f.name) != f.default]
        words = [f"{name}={_option_text(name, value)}" for name, value in changed]
        return ":".join(words) or "fill=ramp"


Argument: TypeAlias = int | float | str | Array  # a string is a scalar as MLIR spells it


def _option_text(name: str, value: Any) -> str:
    return ("," if name == "values" else "x").join(map(str, value)) if isinstance(value, tuple) else str(value)


def parse_argument(text: str) -> Argument:
    if text.lstrip().startswith("["):
        return _parse_list(text)
    if "=" not in text:
        return text
    options: dict[str, Any] = {}
    for name, _, value in (word.partition("=") for word in text.split(":")):
        if name in ("shape", "strides") and re.fullmatch(r"(-?\d{1,18}(x-?\d{1,18})*)?", value):
            options[name] = tuple(int(number) for number in value.split("x") if number)
        elif name in ("seed", "buffer", "start", "offset") and re.fullmatch(r"\d{1,18}", value):
            options[name] = int(value)
        elif name == "values" or (name == "fill" and value in FILLS):
            options[name] = value if name == "fill" else tuple(filter(None, value.split(",")))
        else:
            known = f"shape=2x3, fill={'|'.join(FILLS)}, seed=N, buffer=N, start=N, strides=3x1, offset=N, values=1,2"
            raise EqloopError(f"cannot read '{name}={value}' in an argument; the options are {known}")
    return Array(**options)


def _parse_list(text: str) -> Array:
    counts: list[int] = []
    sizes: dict[int, int] = {}
    values, depths = [], set()
    for word in re.findall(r"[\[\]]|[^\[\],\s]+", text):
        if word == "]":
            if not counts or sizes.setdefault(len(counts) - 1, counts[-1]) != counts.pop():
                raise EqloopError(f"the argument {text} is not a rectangular list")
            continue
        if counts:
            counts[-1] += 1
        if word == "[":
            counts.append(0)
        else:
            values.append(word)
            depths.add(len(counts))
    if counts or depths - {len(sizes)}:
        raise EqloopError(f"the argument {text} is not a rectangular list")
    return Array(tuple(sizes[axis] for axis in range(len(sizes))), values=tuple(values))


def make_arguments(machine: Machine, symbols: Symbols, function: Function, given: Sequence[Argument]) -> list[Any]:
    made: list[Any] = []
    groups: dict[object, list[int]] = {}
    for position, (parameter, argument) in enumerate(zip(function.parameters, given, strict=True)):
        try:
            made.append(_make(machine, parameter.type or "", symbols.shaped(parameter.type), argument))
        except (Undefined, Unsupported) as error:
            raise EqloopError(f"cannot pass {argument} as {parameter.name}: {parameter.type}: {error}") from None
        if isinstance(argument, Array) and isinstance(made[-1], MemRef):
            groups.setdefault(parameter if argument.buffer is None else argument.buffer, []).append(position)
    for members in groups.values():
        elements = {made[position].buffer.element for position in members}
        if len(elements) == 1:
            _place(machine, members, given, made)
        elif reason := why_not_mixed(elements, symbols.data_layout(function.operations[0])):
            raise EqloopError(f"arguments of {' and '.join(sorted(elements))} cannot share a buffer: {reason}")
        else:
            _place_in_bytes(machine, members, given, made)
        for position in members:
            _write_values(made[position], given[position])
    return made


def why_not_mixed(elements: Iterable[str], layout: DataLayout) -> str:
    """Why the interpreter cannot see the bytes of these types as each other, or "" if it can."""
    for element in sorted(elements):
        if element not in FLOATS and width(element) != 8 * byte_size(element):
            return f"the interpreter does not know every bit of {element} in memory"
        try:
            check_bytes(element, layout)
        except Unsupported as error:
            return str(error)
    return ""


def _make(machine: Machine, type_: str, container: Shaped | None, argument: Argument) -> Any:
    """A memref is only laid out, and gets its memory later."""
    if isinstance(argument, Array) != (container is not None):
        raise Unsupported("expected a number" if container is None else "expected a list or options such as shape=2x3")
    if container is None or not isinstance(argument, Array):
        return _scalar(argument, type_)
    shape = _shape(container, argument)
    machine.charge(math.prod(shape))
    values = None if argument.values is None else [_scalar(value, container.element) for value in argument.values]
    if values is not None and len(values) != math.prod(shape):
        raise Unsupported(f"expected {math.prod(shape)} values")
    if container.kind != "memref":
        cells = values or filled(container.element, math.prod(shape), argument.fill, argument.seed)
        return tuple(cells) if container.kind == "vector" else Tensor(shape, cells)
    draft = Buffer([], container.element, 0, "argument")
    if isinstance(container, Mapped):
        return MappedMemRef(draft, argument.start, shape, container.cells(shape))
    strides = argument.strides or strides_for(container, shape)
    if len(strides) != len(shape):
        raise Unsupported(f"expected {len(shape)} strides")
    offset = container.offset or 0 if argument.offset is None else argument.offset
    return conforming(MemRef(draft, argument.start, offset, shape, strides), container)


def _shape(container: Shaped, argument: Array) -> tuple[int, ...]:
    if argument.shape is None and None in container.shape:
        raise Unsupported(f"expected a shape for {spelled(container.shape)}, as in shape=2x3")
    shape = tuple(size or 0 for size in container.shape) if argument.shape is None else argument.shape
    shape = () if shape == (1,) and not container.shape else shape
    check_shape(shape, container)
    return shape


def _scalar(value: Argument, type_: str) -> Any:
    if not width(type_) and type_ not in FLOATS and re.fullmatch(r"-?\d{1,18}", str(value)):
        return filled(type_, 1, "ramp", int(str(value)) - 1)[0]
    return literals.scalar(str(int(value) if isinstance(value, bool) else value), type_)


def _place(machine: Machine, members: list[int], given: Sequence[Any], made: list[Any]) -> None:
    reaches = [made[position].reach() for position in members]
    shift = max(0, *(-low for low, _ in reaches))
    count = shift + max(0, *(high for _, high in reaches)) + 1
    machine.charge(count)
    first, element = given[members[0]], made[members[0]].buffer.element
    buffer = machine.buffer(filled(element, count, first.fill, first.seed), element, "argument", f"arg{members[0]}")
    for position in members:
        made[position] = made[position].moved(buffer, made[position].base + shift)


def _place_in_bytes(machine: Machine, members: list[int], given: Sequence[Any], made: list[Any]) -> None:
    """For memrefs of several element types, each of which views the same bytes."""
    drafts = [made[position] for position in members]
    unit = math.lcm(*(draft.size for draft in drafts))
    shift = unit * max(0, *(-(draft.reach()[0] * draft.size // unit) for draft in drafts))
    count = shift + unit * max(1, *((draft.reach()[1] * draft.size) // unit + 1 for draft in drafts))
    machine.charge(64 * count)
    memory = machine.buffer([0] * count, "i8", "argument", f"arg{members[0]}")
    # A float's bits are some integer, but a small negative integer's bits are a NaN.
    element, first = max(drafts, key=lambda draft: draft.buffer.element in FLOATS).buffer.element, given[members[0]]
    cells = Reinterpreted(memory.cells, 0, element)
    for at, value in enumerate(filled(element, len(cells), first.fill, first.seed)):
        cells[at] = value
    for position, draft in zip(members, drafts, strict=True):
        machine.views.append(Reinterpreted(memory.cells, 0, draft.buffer.element))
        buffer = replace(memory, cells=machine.views[-1], element=draft.buffer.element)
        made[position] = draft.moved(buffer, draft.base + shift // draft.size)


def _write_values(memref: MemRef, array: Any) -> None:
    for at, value in zip(memref.positions(), array.values, strict=True) if array.values else ():
        memref.cells[at] = _scalar(value, memref.buffer.element)

"""Describing a function's arguments, in Python and on the command line, and making them.

A scalar is a number. A memref, tensor or vector is an `Array`, written as `[[1, 2], [3, 4]]` or as
`shape=2x2:fill=random:seed=7:buffer=0:start=1`.
"""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, TypeAlias

from eqloop.check.interpreter import literals
from eqloop.check.interpreter.fills import FILLS, filled
from eqloop.check.interpreter.machine import Machine
from eqloop.check.interpreter.memory import Buffer, MemRef, check_shape, conforming, spelled, strides_for
from eqloop.check.interpreter.values import FLOATS, Opaque, Tensor, Undefined, Unsupported, width
from eqloop.mlir.ir import Value
from eqloop.mlir.source import EqloopError
from eqloop.mlir.types import Shaped, shaped


@dataclass(frozen=True)
class Array:
    shape: tuple[int, ...] | None = None  # may be left out where the type has it
    fill: str = "ramp"  # one of FILLS
    seed: int = 0
    buffer: int | None = None  # memrefs with the same number share memory, which the first of them fills
    start: int = 0  # the cells between the start of that memory and this memref's pointer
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


def make_arguments(machine: Machine, parameters: Sequence[Value], given: Sequence[Argument]) -> list[Any]:
    made: list[Any] = []
    groups: dict[object, list[int]] = {}
    for position, (parameter, argument) in enumerate(zip(parameters, given, strict=True)):
        try:
            made.append(_make(machine, parameter.type or "", argument))
        except (Undefined, Unsupported) as error:
            raise EqloopError(f"cannot pass {argument} as {parameter.name}: {parameter.type}: {error}") from None
        if isinstance(argument, Array) and isinstance(made[-1], MemRef):
            groups.setdefault(parameter if argument.buffer is None else argument.buffer, []).append(position)
    for members in groups.values():
        if len({made[position].buffer.element for position in members}) > 1:
            raise EqloopError("arguments that share a buffer must have the same element type")
        _place(machine, members, given, made)
    return made


def _make(machine: Machine, type_: str, argument: Argument) -> Any:
    """A memref is only laid out, and gets its memory later."""
    container = shaped(type_)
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
    strides = argument.strides or strides_for(container, shape)
    if len(strides) != len(shape):
        raise Unsupported(f"expected {len(shape)} strides")
    offset = container.offset or 0 if argument.offset is None else argument.offset
    draft = Buffer(values, container.element, 0, "argument")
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
        return Opaque(int(str(value)))
    return literals.scalar(str(int(value) if isinstance(value, bool) else value), type_)


def _place(machine: Machine, members: list[int], given: Sequence[Any], made: list[Any]) -> None:
    reaches = [made[position].reach() for position in members]
    shift = max(0, *(-low for low, _ in reaches))
    count = shift + max(0, *(high for _, high in reaches)) + 1
    machine.charge(count)
    first, element = given[members[0]], made[members[0]].buffer.element
    buffer = machine.buffer(filled(element, count, first.fill, first.seed), element, "argument", f"arg{members[0]}")
    for position in members:
        draft = made[position]
        made[position] = MemRef(buffer, draft.base + shift, draft.offset, draft.shape, draft.strides)
        if draft.buffer.cells is not None:
            for at, value in zip(made[position].positions(), draft.buffer.cells, strict=True):
                buffer.cells[at] = value

"""The loads and stores of generated programs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from eqloop.check.rules.generation.writer import Buffer, Index, Scope, Writer, applied, inlined


@dataclass(frozen=True)
class _Subscript:
    terms: tuple[tuple[Index, int], ...]
    offset: int
    modulus: int | None = None  # where nothing else keeps it inside the array

    @property
    def operands(self) -> list[Index]:
        return [index for index, _ in self.terms]

    @property
    def is_affine(self) -> bool:
        return all(index.role != "plain" for index in self.operands)

    def __str__(self) -> str:
        parts = [f"{index.name} " + f"* {k}" * (k != 1) for index, k in self.terms]
        total = " + ".join(parts + [str(self.offset)] * (bool(self.offset) or not parts))
        return f"({total}) mod {self.modulus}" if self.modulus else total


@dataclass(frozen=True)
class Element:
    dialect: str
    text: str  # the memref, its subscripts and its type


def _fitted(terms: tuple[tuple[Index, int], ...], shift: int, size: int) -> _Subscript:
    low = sum(k * (index.low if k > 0 else index.high) for index, k in terms)
    high = sum(k * (index.high if k > 0 else index.low) for index, k in terms)
    offset = max(0, -low) + shift
    return _Subscript(terms, offset) if high + offset < size else _Subscript(terms, shift, size)


def _subscript(writer: Writer, scope: Scope, buffer: Buffer, axis: int) -> _Subscript:
    random, profile = writer.random, writer.profile
    if scope.owned and buffer is scope.buffers[0] and axis in scope.owned:
        return _fitted(((scope.owned[axis], 1),), 0, buffer.size)
    position = axis + profile.depth - buffer.rank
    aligned = scope.loops[position : position + 1] if position >= 0 else []
    if profile.dense:
        return _Subscript(tuple((index, 1) for index in aligned), 0)
    known = scope.loops + scope.indices
    if known and writer.chance(profile.scrambled):
        chosen = random.sample(known, min(len(known), random.randint(1, 2)))
        chosen += [writer.size("%lo")] * writer.chance(0.2)
        return _fitted(tuple((x, random.choice((1, 1, 2, -1))) for x in chosen), random.randint(0, 2), buffer.size)
    if scope.loops and writer.chance(0.05 if buffer is scope.buffers[0] else 0.3):
        aligned = [random.choice(scope.loops)]
    return _fitted(
        tuple((index, 1) for index in aligned), random.randint(0, 2) * writer.chance(profile.stencil), buffer.size
    )


def _computed(writer: Writer, subscript: _Subscript) -> str:
    if subscript.is_affine and writer.chance(0.3 * writer.profile.affine) and not writer.profile.dense:
        return writer.value(f"affine.apply {applied([str(subscript)], subscript.operands)}", "at")
    parts = [x.name if k == 1 else writer.binary("muli", x.name, writer.constant(k)) for x, k in subscript.terms]
    total, *rest = parts + ([writer.constant(subscript.offset)] if subscript.offset or not parts else [])
    for part in rest:
        total = writer.binary("addi", total, part)
    return writer.binary("remui", total, writer.constant(subscript.modulus)) if subscript.modulus else total


def draw_element(writer: Writer, scope: Scope, buffer: Buffer) -> Element:
    return _element(writer, buffer, [_subscript(writer, scope, buffer, axis) for axis in range(buffer.rank)])


def element_at(writer: Writer, buffer: Buffer, places: Sequence[tuple[Index | None, int]]) -> Element:
    """On each axis an index, if any, and an offset."""
    return _element(writer, buffer, [_Subscript(((index, 1),) if index else (), offset) for index, offset in places])


def neighbouring_elements(writer: Writer, scope: Scope) -> list[Element]:
    """A few columns of one row, or the fields of one record. Often they end where the row does."""
    random = writer.random
    buffer = scope.buffers[0] if writer.chance(writer.profile.in_place / 2) else random.choice(scope.buffers[1:])
    if not buffer.rank or (scope.owned is not None and buffer is scope.buffers[0]):
        return []
    rows = [_fitted(((random.choice(scope.loops), 1),), 0, buffer.size) for _ in range(buffer.rank - 1)]
    count = min(random.choice((1, 1, 2, 2, 3, 4, 5, 8)), buffer.size)
    stride = ((random.choice(scope.loops), random.choice((1, 2, 2, 3, 4, 5, -1, -2))),)
    last = _fitted(() if rows and writer.chance(0.4) else stride, 0, buffer.size - count + 1)
    if last.modulus:
        last = _Subscript((), 0)
    highest = last.offset + sum(k * (index.high if k > 0 else index.low) for index, k in last.terms)
    first = last.offset + (buffer.size - count - highest) * writer.chance(0.6)
    columns = random.sample(range(first, first + count), count)
    return [_element(writer, buffer, [*rows, replace(last, offset=column)]) for column in columns]


def _element(writer: Writer, buffer: Buffer, subscripts: list[_Subscript]) -> Element:
    if buffer.pitch is not None:
        dialect, texts = "memref", [_flat(writer, buffer.pitch, [_computed(writer, x) for x in subscripts])]
    elif all(subscript.is_affine for subscript in subscripts) and writer.chance(0.9 * writer.profile.affine):
        dialect, texts = "affine", [inlined(str(subscript), subscript.operands) for subscript in subscripts]
    else:
        dialect, texts = "memref", [_computed(writer, subscript) for subscript in subscripts]
    return Element(dialect, f"{buffer.name}[{', '.join(texts)}] : {buffer.type}")


def _flat(writer: Writer, pitch: str, subscripts: list[str]) -> str:
    """Row-major, in the type of the pitch."""
    type_ = "i32" if "i32" in pitch else "index"
    if type_ != "index":
        subscripts = [writer.value(f"arith.index_cast {x} : index to {type_}") for x in subscripts]
    flags, (total, *others) = "overflow<nsw>" if writer.chance(0.4) else "", subscripts
    for subscript in others:
        left, right = writer.random.sample([total, pitch], 2)
        row = writer.binary("muli", left, right, type_, flags)
        total = writer.binary("addi", row, subscript, type_, flags)
    return total if type_ == "index" else writer.value(f"arith.index_cast {total} : {type_} to index")


def load(writer: Writer, scope: Scope, element: Element | None = None) -> None:
    if element is None:
        written = writer.chance(writer.profile.in_place)
        element = draw_element(writer, scope, scope.buffers[0] if written else writer.random.choice(scope.buffers[1:]))
    scope.values.append(writer.value(f"{element.dialect}.load {element.text}", "x"))


def mix(writer: Writer, scope: Scope, total: str, term: str) -> str:
    """Adds the term in a way that remembers the order."""
    times, plus, factor = ("mulf", "addf", 0.75) if writer.is_float else ("muli", "addi", 3)
    scaled = writer.binary(times, total, writer.constant(factor, writer.element), writer.element)
    scope.values.append(writer.binary(plus, scaled, term, writer.element))
    return scope.values[-1]


def store_element(writer: Writer, scope: Scope) -> Element | None:
    if not scope.writable:
        return None
    elsewhere = scope.owned is None and writer.chance(0.2)
    return draw_element(writer, scope, writer.random.choice(scope.buffers) if elsewhere else scope.buffers[0])


def store(writer: Writer, scope: Scope) -> None:
    if (element := store_element(writer, scope)) is None:
        return
    value = scope.values[-1]
    if writer.chance(0.6):
        load(writer, scope, element)
        value = mix(writer, scope, scope.values[-1], value)
    writer.line(f"{element.dialect}.store {value}, {element.text}")

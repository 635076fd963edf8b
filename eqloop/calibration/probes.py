"""Small kernels, each of whose time depends mostly on one weight of the target."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from eqloop.cost.target import Target

_ITERATIONS = 400_000  # of a probe of the core, so that it takes about a millisecond
_ROWS = 32  # of a table that the first cache holds
_LEAST_BYTES_READ, _LARGEST_TABLE = 2**25, 2**28
_ODD_ROW = 37  # lines, so that a column meets every set of a cache


class Probe(NamedTuple):
    weight: str
    text: str
    schedule: str = "original"


def _function(loops: Sequence[tuple[str, int]], body: str, arrays: dict[str, str], around: str = "{}") -> str:
    for index, count in reversed(loops):
        body = f"affine.for %{index} = 0 to {count} {{\n{body}\n}}"
    arguments = ", ".join(f"%{name}: memref<{type_}>" for name, type_ in arrays.items())
    return f"func.func @probe({arguments}, %f32: f32, %i32: i32) {{\n{around.replace('{}', body)}\nreturn\n}}\n"


SCALARS = {"%f32": 1.0, "%i32": 1}  # which keep every value normal, and which LLVM cannot know


def _update(ops: Sequence[str], element: str, count: int, operand: str = "") -> str:
    """Applies the ops in turn to `%S[%j]`, each with that operand or else with the scalar argument."""
    lines = [f"%0 = affine.load %S[%j] : memref<{count}x{element}>"]
    lines += [f"%{at + 1} = arith.{op} %{at}, {operand or '%' + element} : {element}" for at, op in enumerate(ops)]
    return "\n".join([*lines, f"affine.store %{len(ops)}, %S[%j] : memref<{count}x{element}>"])


def _chains(weight: str, ops: Sequence[str], element: str, lanes: int = 1, vectors: int = 1) -> Probe:
    """Independent chains in registers."""
    count = lanes * vectors
    text = _function([("j", count), ("t", _ITERATIONS // 4)], _update(ops, element, count), {"S": f"{count}x{element}"})
    return Probe(weight, text, _side_by_side(lanes, vectors) if count > 1 else "original")


def _side_by_side(lanes: int, vectors: int) -> str:
    return f"vectorize(j, {lanes}, {vectors})" if lanes > 1 else f"unroll-and-jam(j, {vectors})"


def _sums(weight: str, rows: int, columns: int, lanes: int, vectors: int, shift: int = 0) -> Probe:
    """Adds up a table of blocks of vectors, down one column of blocks after another, many times over."""
    count = lanes * vectors
    table = f"{rows}x{columns * count}xi32"
    body = f"%a = affine.load %A[%i, %c * {count} + %j + {shift}] : memref<{table}>\n"
    passes = max(2, min(_LEAST_BYTES_READ // (4 * rows * columns * count), _ITERATIONS // rows))
    loops = [("t", passes), ("c", columns - bool(shift)), ("j", count), ("i", rows)]
    text = _function(loops, body + _update(["addi"], "i32", count, "%a"), {"S": f"{count}xi32", "A": table})
    return Probe(weight, text, _side_by_side(lanes, vectors))


def _product(lanes: int) -> Probe:
    """A block of a matrix product, whose adds and multiplies compete for ports."""
    a, b, c = f"4x{_ROWS}xf32", f"{_ROWS}x{2 * lanes}xf32", f"4x{2 * lanes}xf32"
    body = f"""%a = affine.load %A[%i, %k] : memref<{a}>
        %b = affine.load %B[%k, %j] : memref<{b}>
        %c = affine.load %C[%i, %j] : memref<{c}>
        %p = arith.mulf %a, %b : f32
        %s = arith.addf %c, %p : f32
        affine.store %s, %C[%i, %j] : memref<{c}>"""
    loops = [("t", _ITERATIONS // _ROWS), ("i", 4), ("j", 2 * lanes), ("k", _ROWS)]
    schedule = f"unroll-and-jam(i, 4); {_side_by_side(lanes, 2)}"
    return Probe("arithmetic_ports", _function(loops, body, {"A": a, "B": b, "C": c}), schedule)


def _fill(weight: str, lanes: int, columns: int, pitch: int) -> Probe:
    table = f"{_ROWS}x{pitch}xf32"
    body = f"affine.store %f32, %A[%i, %j] : memref<{table}>"
    text = _function([("t", _ITERATIONS // _ROWS // 8), ("i", _ROWS), ("j", columns)], body, {"A": table})
    return Probe(weight, text, _side_by_side(lanes, -(-columns // lanes)))


def _new_buffer() -> Probe:
    count = 2**24  # larger than any block that malloc keeps for reuse
    type_ = f"memref<{count}xi32>"
    around = f"%T = memref.alloc() : {type_}\n{{}}\n%k = arith.index_cast %i32 : i32 to index\n"
    around += f"%v = memref.load %T[%k] : {type_}\nmemref.store %v, %S[%k] : memref<2xi32>\nmemref.dealloc %T : {type_}"
    return Probe(
        "page_cycles", _function([("j", count)], f"affine.store %i32, %T[%j] : {type_}", {"S": "2xi32"}, around)
    )


CLOCK = _chains("", ["xori", "addi"] * 4, "i32")  # each of these ops takes one cycle on any core
CLOCK_CYCLES = 8 * (_ITERATIONS // 4)


def probes(target: Target) -> Iterator[Probe]:
    """Each depends only on its own weight and on those of the ones before it."""
    lanes, line = max(target.vector_bits // 32, 1), target.line_bytes // 4
    held = min(max(target.registers - 3, 2), 24)
    yield _chains("add_latency", ["addf"] * 8, "f32")
    yield _chains("multiply_latency", ["mulf"] * 8, "f32")
    yield _chains("divide_latency", ["divf"] * 2, "f32")
    yield _chains("divide_cycles", ["divf"], "f32", lanes, 8)
    if lanes > 1:
        yield _chains("multiply_ports", ["mulf"] * 2, "f32", lanes, held)
        yield _product(lanes)
        yield _sums("load_ports", _ROWS, 1, lanes, 8)
        yield _sums("line_crossing_turns", _ROWS, 2, lanes, 8, shift=1)
        yield _fill("store_ports", lanes, 8 * lanes, 9 * line)
    if lanes > 1 and target.has_masks:
        yield _fill("masked_store_cycles", lanes, lanes - 1, line)
    in_a_line = max(line // lanes, 1)
    for level, cache in enumerate(target.caches):
        following = target.caches[level + 1].bytes // 3 if level + 1 < len(target.caches) else 4 * cache.bytes
        lines = min(max(following, 2 * cache.bytes), 8 * cache.bytes, _LARGEST_TABLE) // (4 * lanes * in_a_line)
        yield _sums(f"caches.{level}.line_cycles", lines // 2 + 1, 1, lanes, 2 * in_a_line)
        yield _sums(f"caches.{level}.restart_cycles", lines // _ODD_ROW + 1, _ODD_ROW, lanes, in_a_line)
    yield _new_buffer()

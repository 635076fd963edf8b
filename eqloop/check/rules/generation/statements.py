"""The statements between and inside generated loops."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from eqloop.check.rules.generation.accesses import draw_element, load, mix, neighbouring_elements, store, store_element
from eqloop.check.rules.generation.branches import write_either_store, write_if, write_protected
from eqloop.check.rules.generation.lanewise import write_call, write_complex, write_indirection, write_math
from eqloop.check.rules.generation.sums import combined
from eqloop.check.rules.generation.variables import (
    declare_variable,
    pass_through_variable,
    read_variable,
    set_variable,
    sweep_variable,
)
from eqloop.check.rules.generation.writer import Buffer, Index, Scope, Writer, applied

_DEEPEST_BRANCH = 6


def write_run(writer: Writer, scope: Scope, stores: bool = True) -> None:
    """Loads, arithmetic on them, and a store of the result."""
    load(writer, scope)
    if writer.chance(writer.profile.interleaved) and not writer.profile.dense:
        _interleaved(writer, scope)
    profile = writer.profile
    special = (
        (profile.opaque, _OPAQUE),
        (profile.variables, _VARIABLES),
        (profile.lanewise, _LANEWISE),
        (profile.branches, _BRANCHES),
    )
    for _ in range(writer.random.randint(0, 3)):
        latest = scope.values[-1]
        kinds = next((kinds for likelihood, kinds in special if writer.chance(likelihood)), _ELEMENTWISE)
        writer.random.choice(kinds)(writer, scope)
        if scope.values[-1] != latest:
            op = writer.random.choice(("addf", "subf", "mulf") if writer.is_float else ("addi", "subi", "xori"))
            scope.values.append(writer.binary(op, latest, scope.values[-1], writer.element))
    if stores:
        endings = (
            (profile.sums / 2, _sum_in_memory),
            (profile.variables / 2, set_variable),
            (profile.branches / 3, _store_if),
        )
        next((kind for likelihood, kind in endings if writer.chance(likelihood)), store)(writer, scope)


def _store_if(writer: Writer, scope: Scope) -> None:
    """Often to an element that the innermost loop comes back to."""
    loops = scope.loops[: -1 if scope.owned is None and writer.chance(0.5) else None]
    write_if(writer, scope, lambda inner: store(writer, replace(inner, loops=loops)))


def _interleaved(writer: Writer, scope: Scope) -> None:
    """The loads that vectorizing turns into shuffles, at times with a store among them."""
    for element in neighbouring_elements(writer, scope):
        total = scope.values[-1]
        load(writer, scope, element)
        mix(writer, scope, total, scope.values[-1])
        if writer.chance(0.1):
            store(writer, scope)


def _index_as_data(writer: Writer, scope: Scope) -> None:
    if (known := scope.loops + scope.indices) and not writer.profile.dense:
        scope.values.append(writer.from_index(writer.random.choice(known).name))


def _arithmetic(writer: Writer, scope: Scope) -> None:
    random, type_ = writer.random, writer.element
    left, right = writer.recent(scope.values), random.choice(scope.values)
    if writer.chance(0.3):
        compare = "cmpf olt" if writer.is_float else f"cmpi {random.choice(('slt', 'uge'))}"
        test = writer.value(f"arith.{compare}, {left}, {right} : {type_}", "test")
        scope.values.append(writer.value(f"arith.select {test}, {right}, {writer.constant(2, type_)} : {type_}"))
    elif writer.is_float and writer.chance(0.3):
        scope.values.append(writer.value(f"math.{random.choice(('absf', 'floor', 'sin'))} {left} : {type_}"))
    else:
        ops = ("mulf", "divf", "maximumf") if writer.is_float else ("muli", "andi", "maxsi", "minui")
        scope.values.append(writer.binary(random.choice(ops), left, right, type_))


def _division(writer: Writer, scope: Scope) -> None:
    """By a divisor that is zero on some inputs, or just past the end of a loop."""
    if writer.profile.dense or not scope.loops:
        return
    divisor = writer.parameter("%s")
    if writer.chance(0.5):
        divisor = writer.binary("subi", writer.size("%n").name, scope.loops[-1].name)
    quotient = writer.binary(writer.random.choice(("divsi", "remui")), writer.constant(100), divisor)
    scope.values.append(writer.from_index(quotient))


def write_dimension(writer: Writer, scope: Scope) -> None:
    """A value that MLIR takes as a dimension, although it is no loop's index and may not even change."""
    if not (loops := [index for index in scope.loops if index.role == "dimension" and index.is_small]):
        return
    index, size = writer.random.choice(loops), writer.size("%n")
    if writer.chance(0.5):
        folded = applied([f"({index.name} + 8) floordiv 64 + {size.name} "], [index, size])
        scope.indices.append(Index(writer.value(f"affine.apply {folded}", "same"), size.low, size.high, "dimension"))
        return
    natural, parts = writer.value(f"affine.apply {applied([f'{index.name} + 4'], [index])}"), writer.fresh("parts")
    writer.line(f"{parts}:2 = affine.delinearize_index {natural} into (8, 3) : index, index")
    for number, highest in enumerate((7, 2)):
        part = writer.value(f"affine.apply affine_map<(d0) -> (d0)>({parts}#{number})", "part")
        scope.indices.append(Index(part, 0, highest, "dimension"))


def _unknown(writer: Writer, scope: Scope) -> None:
    type_, operand = writer.element, writer.recent(scope.values)
    if scope.owned is None and writer.chance(0.3):
        buffer = min(scope.buffers, key=lambda buffer: buffer.rank)
        if buffer.size**buffer.rank < 200 and not buffer.pitch:
            writer.line(f'"test.touch"({buffer.name}) : ({buffer.type}) -> ()')
    elif writer.chance(0.3):
        pair = writer.fresh("pair")
        writer.line(f'{pair}:2 = "test.pair"({operand}) {{tag = 1}} : ({type_}) -> ({type_}, {type_})')
        scope.values.append(f"{pair}#1")
    else:
        scope.values.append(writer.value(f'"test.op"({operand}) : ({type_}) -> {type_}'))


def _branch(writer: Writer, scope: Scope) -> None:
    if writer.depth < _DEEPEST_BRANCH:
        write_if(writer, scope, lambda inner: write_run(writer, inner, stores=writer.chance(0.6)))


def _sum_in_memory(writer: Writer, scope: Scope) -> None:
    """Into an element that the innermost loops do not move."""
    outer = replace(scope, loops=scope.loops[: writer.random.choice((-1, -1, -2))], indices=[])
    if scope.owned is None and (element := store_element(writer, outer)):
        total = combined(writer, scope, writer.value(f"{element.dialect}.load {element.text}", "sum"))
        writer.line(f"{element.dialect}.store {total}, {element.text}")


def _scratch(writer: Writer, scope: Scope) -> None:
    type_, kind = f"memref<{writer.element}>", writer.random.choice(("alloca", "alloc"))
    cell = writer.value(f"memref.{kind}() : {type_}", "cell")
    writer.line(f"memref.store {writer.recent(scope.values)}, {cell}[] : {type_}")
    mix(writer, scope, writer.value(f"memref.load {cell}[] : {type_}"), scope.values[-1])
    if kind == "alloc":
        writer.line(f"memref.dealloc {cell} : {type_}")
    elif scope.owned is None:
        scope.buffers = [*scope.buffers, Buffer(cell, type_, 0, 1)]


def _view(writer: Writer, scope: Scope) -> None:
    """A window that moves with a loop."""
    buffer = writer.random.choice(scope.buffers)
    if writer.profile.dense or scope.owned is not None or buffer.size < 8 or buffer.pitch or not scope.loops:
        return
    shift = writer.binary("remui", scope.loops[-1].name, writer.constant(2))
    scope.buffers = [*scope.buffers, subview(writer, buffer, shift)]
    element = draw_element(writer, scope, scope.buffers[-1])
    writer.line(f"{element.dialect}.store {scope.values[-1]}, {element.text}")


def strided(element: str, sizes: list[str]) -> str:
    return f"memref<{'x'.join([*sizes, element])}, strided<[{', '.join('?' * len(sizes))}], offset: ?>>"


def subview(writer: Writer, buffer: Buffer, offset: str, early: bool = False) -> Buffer:
    """One element shorter on each axis."""
    size, rank = buffer.size - 1, buffer.rank
    general, type_ = strided(writer.element, ["?"] * rank), strided(writer.element, [str(size)] * rank)
    source = writer.value(f"memref.cast {buffer.name} : {buffer.type} to {general}", "any", early)
    lists = " ".join(f"[{', '.join([str(part)] * rank)}]" for part in (offset, size, 1))
    return Buffer(
        writer.value(f"memref.subview {source}{lists} : {general} to {type_}", "view", early), type_, rank, size
    )


def _switch(writer: Writer, scope: Scope) -> None:
    if not scope.loops or writer.profile.dense:
        return
    result, type_ = writer.fresh("v"), writer.element
    writer.line(f"{result} = scf.index_switch {scope.loops[-1].name} -> {type_}")
    for label in ("case 1", "default"):
        with writer.region(f"{label} {{"):
            writer.line(f"scf.yield {writer.recent(scope.values)} : {type_}")
    scope.values.append(result)


def _print(writer: Writer, scope: Scope) -> None:
    writer.line(f"vector.print {writer.recent(scope.values)} : {writer.element}  // a comment with %names and {{")


_Kind = Callable[[Writer, Scope], None]
_ELEMENTWISE: tuple[_Kind, ...] = (
    load,
    load,
    load,
    _index_as_data,
    _index_as_data,
    _arithmetic,
    _arithmetic,
    _division,
)
_OPAQUE: tuple[_Kind, ...] = (_unknown, _unknown, _branch, _scratch, _view, write_indirection, _switch, _print, store)
_VARIABLES: tuple[_Kind, ...] = (
    declare_variable,
    read_variable,
    set_variable,
    sweep_variable,
    *[pass_through_variable] * 3,
)
_LANEWISE: tuple[_Kind, ...] = (write_math, write_complex, write_indirection, write_call, write_call)
_BRANCHES: tuple[_Kind, ...] = (_branch, _branch, write_either_store, write_protected)

"""Statements with no plain vector form: library functions, calls, complex numbers and subscripts from memory."""

from __future__ import annotations

from eqloop.check.rules.generation.accesses import load
from eqloop.check.rules.generation.writer import Buffer, Index, Scope, Writer


def write_math(writer: Writer, scope: Scope) -> None:
    value, type_ = scope.values[-1], writer.element
    if not writer.is_float:
        power = f"ipowi {value}, {writer.constant(2, type_)}"
        text = writer.random.choice((power, f"ctpop {value}", f"absi {value}"))
    elif writer.chance(0.3):
        text, type_ = f"fpowi {value}, {writer.constant(writer.random.choice((-1, 2, 3)), 'i32')}", f"{type_}, i32"
    else:
        text = f"{writer.random.choice(('tanh', 'erf', 'exp', 'rsqrt', 'roundeven'))} {value}"
    scope.values.append(writer.value(f"math.{text} : {type_}"))


def write_complex(writer: Writer, scope: Scope) -> None:
    if not writer.is_float:
        return
    random, type_ = writer.random, f"complex<{writer.element}>"
    left, right = (
        writer.value(f"complex.create {writer.recent(scope.values)}, {random.choice(scope.values)} : {type_}", "z")
        for _ in range(2)
    )
    if writer.chance(0.3):
        right = writer.value(f"complex.constant [0.5 : {writer.element}, -2.0 : {writer.element}] : {type_}", "z")
    for _ in range(random.randint(1, 2)):
        choice = f"arith.select {data_test(writer, scope)}," if writer.chance(0.2) else None
        op = choice or f"complex.{random.choice(('add', 'sub', 'mul', 'mul', 'div', 'conj', 'neg'))}"
        operands = left if op.endswith(("conj", "neg")) else f"{left}, {right}"
        left = writer.value(f"{op} {operands} : {type_}", "z")
    scope.values.append(writer.value(f"complex.{random.choice(('re', 'im', 'abs'))} {left} : {type_}"))


def data_test(writer: Writer, scope: Scope) -> str:
    """True for about half of the elements."""
    if scope.loops and scope.loops[-1].is_small and writer.chance(0.15):
        flags, at = writer.parameter("%flags", "memref<24xi1> {llvm.noalias}"), scope.loops[-1].name
        return writer.value(
            f"memref.load {flags}[{writer.binary('addi', at, writer.constant(4))}] : memref<24xi1>", "test"
        )
    compare = f"cmpf {writer.random.choice(('olt', 'uge'))}" if writer.is_float else "cmpi sgt"
    zero = writer.constant(0, writer.element)
    return writer.value(f"arith.{compare}, {writer.recent(scope.values)}, {zero} : {writer.element}", "test")


def write_indirection(writer: Writer, scope: Scope) -> None:
    """An index that depends on memory, for later subscripts and bounds."""
    value, type_ = scope.values[-1], writer.element
    if writer.is_float:
        choices = ", ".join(writer.constant(x, "i32") for x in (3, 6))
        value, type_ = writer.value(f"arith.select {data_test(writer, scope)}, {choices} : i32"), "i32"
    wide = writer.value(f"arith.index_cast {value} : {type_} to index")
    scope.indices.append(Index(writer.binary("andi", wide, writer.constant(7)), 0, 7))
    if not writer.profile.dense:
        load(writer, scope)


def write_call(writer: Writer, scope: Scope) -> None:
    """Of a new function, which may keep a variable, run a loop, or use a memref."""
    random, type_, name = writer.random, writer.element, writer.fresh("helper").replace("%", "@")
    rows: list[Buffer] = [x for x in scope.buffers if x.rank == 1 and x.pitch is None]
    row = random.choice(rows) if rows and writer.chance(0.5) else None
    add = "arith.addf" if writer.is_float else "arith.addi"
    body = [f"%s = {add} %a, %b : {type_}"]
    if row is not None:
        body += [f"%x = affine.load %m[{random.randint(0, 2)}] : {row.type}", f"%r = {add} %s, %x : {type_}"]
        body += [f"affine.store %r, %m[1] : {row.type}"] if scope.owned is None and writer.chance(0.3) else []
    elif writer.chance(0.5):
        cell = f"%v[] : memref<{type_}>"
        body += [f"%v = memref.alloca() : memref<{type_}>", f"affine.store %s, {cell}", "affine.for %k = 0 to 3 {"]
        body += [f"  %o = affine.load {cell}", f"  %t = {add} %o, %a : {type_}", f"  affine.store %t, {cell}", "}"]
        body += [f"%r = affine.load {cell}"]
    else:
        body += [f"%r = {add} %s, %a : {type_}"]
    given = {"%a": (scope.values[-1], type_), "%b": (random.choice(scope.values), type_)}
    given |= {"%m": (row.name, row.type)} if row else {}
    signature = f"({', '.join(f'{x}: {kind}' for x, (_, kind) in given.items())}) -> {type_}"
    attributes = " attributes {no_inline}" if writer.chance(0.4) else ""
    lines = [f"  {line}" for line in (*body, f"return %r : {type_}")]
    writer.functions += [f"func.func private {name}{signature}{attributes} {{", *lines, "}"]
    operands, types = (", ".join(parts) for parts in zip(*given.values(), strict=True))
    scope.values.append(writer.value(f"func.call {name}({operands}) : ({types}) -> {type_}"))

"""Branches on indices and on data, and the loads and divisions that only a branch keeps defined."""

from __future__ import annotations

from collections.abc import Callable

from eqloop.check.rules.generation.accesses import load, store_element
from eqloop.check.rules.generation.lanewise import data_test
from eqloop.check.rules.generation.writer import Index, Scope, Writer, applied


def condition(writer: Writer, scope: Scope) -> tuple[str, str]:
    """The dialect and the opening of an if."""
    random = writer.random
    index = random.choice(scope.loops or [writer.size("%n")])
    if writer.chance(0.4):
        return "scf", f"scf.if {data_test(writer, scope)}"
    if index.role != "plain" and writer.chance(0.5):
        constraints = (f"{index.name} - 2 >= 0", f"{index.name} mod 2 == 0", f"5 - {index.name} >= 0")
        chosen = random.sample(constraints, random.randint(1, 2))
        return "affine", f"affine.if {applied(chosen, [index], 'affine_set<{} : ({})>')}"
    test = _comparison(writer, scope, index)
    if writer.chance(0.3):
        other = _comparison(writer, scope, random.choice([*scope.loops, writer.size("%n")]))
        test = writer.binary(random.choice(("andi", "ori", "xori")), test, other, "i1")
    return "scf", f"scf.if {test}"


def _comparison(writer: Writer, scope: Scope, index: Index) -> str:
    other = writer.random.choice([writer.size("%m"), writer.number(writer.random.randint(0, 4)), *scope.loops])
    predicate = writer.random.choice(("slt", "sge", "sgt", "ne", "eq", "ule"))
    return writer.value(f"arith.cmpi {predicate}, {index.name}, {other.name} : index", "test")


def write_if(writer: Writer, scope: Scope, write_arm: Callable[[Scope], object]) -> None:
    dialect, opening = condition(writer, scope)
    result = writer.fresh("v") if writer.chance(0.5) else None
    arms = [True, writer.chance(0.4)]
    for number, is_filled in enumerate(arms if result or arms[1] else arms[:1]):
        head = "} else {" if number else f"{result} = {opening} -> ({writer.element}) {{" if result else f"{opening} {{"
        inner = scope.inner()
        with writer.region(head, None):
            if is_filled:
                write_arm(inner)
            if result:
                writer.line(f"{dialect}.yield {writer.recent(inner.values)} : {writer.element}")
    writer.line("}")
    scope.values += [result] if result else []


def write_either_store(writer: Writer, scope: Scope) -> None:
    """Both arms store to one element."""
    if (element := store_element(writer, scope)) is None:
        return
    for opening, closing in ((f"{condition(writer, scope)[1]} {{", None), ("} else {", "}")):
        with writer.region(opening, closing):
            load(writer, inner := scope.inner())
            writer.line(f"{element.dialect}.store {inner.values[-1]}, {element.text}")


def write_protected(writer: Writer, scope: Scope) -> None:
    """A load that would leave its array, or a division by zero, but for the branch."""
    buffers = [x for x in scope.buffers[1:] if x.rank and x.pitch is None]
    if not scope.loops or not buffers:
        return
    random, type_, buffer = writer.random, writer.element, writer.random.choice(buffers)
    shift = random.choice((-2, -1, buffer.size - 3))
    at = writer.binary("addi", random.choice(scope.loops + scope.indices).name, writer.constant(shift))
    divides = writer.chance(0.3)
    compare = f"ne, {at}, {writer.constant(0)}" if divides else f"ult, {at}, {writer.constant(buffer.size)}"
    test, result = writer.value(f"arith.cmpi {compare} : index", "test"), writer.fresh("v")
    test = writer.binary("andi", test, data_test(writer, scope), "i1") if writer.chance(0.3) else test
    with writer.region(f"{result} = scf.if {test} -> ({type_}) {{", None):
        subscripts = [writer.constant(1)] * (buffer.rank - 1)
        subscripts.insert(random.choice((0, buffer.rank - 1)), at)
        if divides:
            value = writer.from_index(writer.binary(random.choice(("divsi", "remui")), writer.constant(100), at))
        else:
            value = writer.value(f"memref.load {buffer.name}[{', '.join(subscripts)}] : {buffer.type}")
        writer.line(f"scf.yield {value} : {type_}")
    with writer.region("} else {"):
        writer.line(f"scf.yield {writer.recent(scope.values)} : {type_}")
    scope.values.append(result)

"""Sums, minima and maxima that may be regrouped, and some that only look as if they may."""

from __future__ import annotations

from eqloop.check.rules.generation.lanewise import data_test
from eqloop.check.rules.generation.writer import Scope, Writer


def combined(writer: Writer, scope: Scope, total: str, is_whole: bool = False) -> str:
    """Whole numbers add up to the same bits in any order, so a float sum is made only if the total `is_whole`."""
    random, type_, term = writer.random, writer.element, writer.recent(scope.values)
    if writer.is_float and is_whole and type_ != "f16":
        term = writer.value(
            f"arith.select {data_test(writer, scope)}, {whole(writer, scope)}, {writer.constant(1, type_)} : {type_}"
        )
        op, flags = random.choice(("addf", "subf")), "fastmath<reassoc>"
    elif writer.is_float:
        op, flags = random.choice(("maximumf", "minimumf", "addf")), ""
    else:
        op = random.choice(("addi", "addi", "subi", "muli", "xori", "andi", "ori", "maxsi", "minui"))
        flags = "overflow<nsw>" if op in ("addi", "subi") and writer.chance(0.3) else ""
    new = writer.binary(op, *((term, total) if writer.chance(0.2) else (total, term)), type_, flags)
    return _chosen(writer, data_test(writer, scope), [new], [total], [type_])[0] if writer.chance(0.3) else new


def whole(writer: Writer, scope: Scope) -> str:
    return writer.from_index(writer.binary("andi", scope.loops[-1].name, writer.constant(7)))


def record(writer: Writer, scope: Scope, held: list[str], types: list[str]) -> list[str]:
    """The first is the best term so far, and the others are noted when it changes."""
    random, type_, term = writer.random, writer.element, writer.recent(scope.values)
    if writer.chance(0.6):  # few different terms, so that there are ties
        few = (writer.constant(0, type_), writer.constant(-0.0 if writer.is_float else 1, type_))
        term = writer.value(f"arith.select {data_test(writer, scope)}, {', '.join(few)} : {type_}")
    predicate = random.choice("oou" if writer.is_float else "ssu") + random.choice(("lt", "le", "gt", "ge"))
    sides = ", ".join(random.sample([term, held[0]], 2))
    test = writer.value(f"arith.cmp{type_[0]} {predicate}, {sides} : {type_}", "better")
    new = [term, *(scope.loops[-1].name if kind == "index" else writer.recent(scope.values) for kind in types[1:])]
    return _chosen(writer, test, *((new, held) if writer.chance(0.7) else (held, new)), types)


def _chosen(writer: Writer, test: str, then: list[str], otherwise: list[str], types: list[str]) -> list[str]:
    if writer.chance(0.5):
        return [
            writer.value(f"arith.select {test}, {x}, {y} : {z}") for x, y, z in zip(then, otherwise, types, strict=True)
        ]
    results, listed = [writer.fresh("v") for _ in types], ", ".join(types)
    with writer.region(f"{', '.join(results)} = scf.if {test} -> ({listed}) {{", None):
        writer.line(f"scf.yield {', '.join(then)} : {listed}")
    with writer.region("} else {"):
        writer.line(f"scf.yield {', '.join(otherwise)} : {listed}")
    return results

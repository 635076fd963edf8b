"""The ops that are events: unknown ones, calls of functions without a body, and prints."""

from collections.abc import Callable
from typing import Any

from eqloop.check.interpreter import events, printing
from eqloop.check.interpreter.compiler.code import Code, Emitter, calling, listed, operand_type
from eqloop.check.interpreter.declared import results_of
from eqloop.check.interpreter.machine import Machine
from eqloop.check.interpreter.values import Unsupported, defined
from eqloop.mlir.ir import Operation


def event(code: Code, op: Operation, name: str = "") -> None:
    """Each of the op's regions runs once, so that the loops inside are checked too."""
    name, given = name or op.name, events.given_values(op)
    spelling, spelled_types = code.symbols.spelling(op), [events.type_of(value) for value in given]
    if any(item.kind == "LABEL" for outer in op.items for item in (outer, *outer.inner * (outer.kind == "["))):
        raise Unsupported("it branches, and the interpreter does not know where to")

    # An elementwise op is the same op on scalars and on vectors.
    untyped = spelling.rpartition(":")[0] or spelling

    def happen(machine: Machine, *operands: Any) -> list[Any]:
        if op.declared is not None:
            return results_of(machine, op.declared, untyped, operands, spelled_types)
        digest = events.happen(machine, op, name, spelling, operands)
        types = events.types_given(machine, spelled_types)
        return [events.invent(machine, type_, digest + number) for number, type_ in enumerate(types)]

    code.line(f"{listed(code.names(given))} = {code.constant(happen)}(m, {', '.join(code.names(op.operands))})")
    code.define(given[len(op.results) :])
    for region in op.regions:
        code.region(region, None)


def external_call(code: Code, op: Operation) -> None:
    callee = op.properties["callee"]
    if callee not in printing.LIBRARY or op.results:
        event(code, op, f"@{callee}")
        return

    def call(machine: Machine, *operands: Any) -> None:
        defined(*operands)
        events.say(machine, op, printing.LIBRARY[callee](*operands))

    calling(lambda _: call)(code, op)


def _print(op: Operation) -> Callable[..., None]:
    if "text" in op.properties:
        return lambda machine: events.say(machine, op, printing.unescaped(op.properties["text"]))
    ending = printing.PUNCTUATION[op.properties.get("punctuation", "newline")]
    if not op.operands:
        return lambda machine: events.say(machine, op, ending)
    type_ = operand_type(op, 0) or ""

    def show(machine: Machine, value: Any) -> None:
        defined(*value if isinstance(value, tuple) else [value])
        events.say(machine, op, printing.text(value, type_) + ending)

    return show


EMITTERS: dict[str, Emitter] = {"vector.print": calling(_print)}

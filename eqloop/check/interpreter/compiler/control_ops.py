"""Functions, calls and branches."""

from collections.abc import Callable, Sequence
from typing import Any

from eqloop.check.interpreter.compiler import unknown_ops
from eqloop.check.interpreter.compiler.affine_ops import evaluate
from eqloop.check.interpreter.compiler.code import Code, Emitter, calling, listed
from eqloop.check.interpreter.compiler.loop_ops import PARALLEL_LOOPS
from eqloop.check.interpreter.machine import Machine
from eqloop.check.interpreter.memory import MemRef
from eqloop.check.interpreter.symbols import Function
from eqloop.check.interpreter.values import Undefined, Unsupported
from eqloop.mlir.ir import Operation
from eqloop.mlir.source import EqloopError


def function(code: Code, function: Function) -> None:
    names, results = code.names(function.parameters), [code.temporary() for _ in function.result_types]
    definition, module = function.definition, code.symbols.module
    calls = (op for op in module.walk() if op.name == "func.call")
    code.may_race = any(outer.name in PARALLEL_LOOPS for call in calls for outer in call.ancestors())
    with code.inside(f"def run(m, {', '.join(names)}):"):
        code.line("entered, depth = m.entered, len(m.stack)")
        promised = [at for at, value in enumerate(function.parameters) if "llvm.noalias" in value.attributes]
        if promised:
            code.line(f"{code.constant(_check_noalias)}({promised}, {listed(names)})")
        if definition is None:
            for op in function.operations:
                code.operation(op)
        else:
            try:
                code.region(definition.regions[0], results)
            except Unsupported as error:
                raise EqloopError(f"cannot run this function: {error}", module.place(definition)) from None
        code.line("m.release(depth)")
        code.line(f"return {listed(results)}")


def _check_noalias(promised: Sequence[int], arguments: Sequence[Any]) -> None:
    memrefs = {position: value for position, value in enumerate(arguments) if isinstance(value, MemRef)}
    for position in promised:
        for other, memref in memrefs.items():
            if other != position and position in memrefs and memref.overlaps(memrefs[position]):
                raise Undefined(f"argument {position} is llvm.noalias, but overlaps argument {other}")


def _call(code: Code, op: Operation) -> None:
    callee = code.symbols.find(op.properties["callee"], op)
    if callee is None or not callee.known or not callee.regions:
        unknown_ops.external_call(code, op)
        return
    if (len(op.operands), len(op.results)) != (len(callee.body.arguments), len(callee.properties["outputs"])):
        raise Unsupported("the function has another type")
    operands = ", ".join(code.names(op.operands))
    code.line(f"{listed(code.names(op.results))} = m.function({code.constant(callee)})(m, {operands})")


def _branches(code: Code, op: Operation, condition: str) -> None:
    for header, region in zip((f"if {condition}:", "else:"), op.regions, strict=False):
        with code.inside(header):
            code.region(region, code.names(op.results))


def _scf_if(code: Code, op: Operation) -> None:
    _branches(code, op, code.name(op.operands[0]))


def _affine_if(code: Code, op: Operation) -> None:
    condition = op.properties["condition"]
    sides = evaluate(code, condition.map, op.operands)
    code.line(f"defined({', '.join(sides)})")
    tests = [f"{side} {'==' if equal else '>='} 0" for side, equal in zip(sides, condition.equalities, strict=True)]
    _branches(code, op, " and ".join(tests) or "True")


def _index_switch(code: Code, op: Operation) -> None:
    index, cases = code.name(op.operands[0]), op.properties["cases"]
    code.line(f"defined({index})")
    tests = [f"{index} not in {cases}", *(f"{index} == {case}" for case in cases)]
    for test, region in zip(tests, op.regions, strict=True):
        with code.inside(f"if {test}:"):
            code.region(region, code.names(op.results))


def _execute_region(code: Code, op: Operation) -> None:
    code.region(op.regions[0], code.names(op.results))


def _alloca_scope(code: Code, op: Operation) -> None:
    depth = code.temporary()
    code.line(f"{depth} = len(m.stack)")
    _execute_region(code, op)
    code.line(f"m.release({depth})")


def _assert(_: Operation) -> Callable[[Machine, Any], None]:
    def check(_: Machine, holds: Any) -> None:
        if not holds:
            raise Undefined("the assertion fails")

    return check


def _definition(code: Code, op: Operation) -> None:
    """Defining a symbol does nothing at run time."""


EMITTERS: dict[str, Emitter] = {
    **dict.fromkeys(("func.func", "memref.global", "builtin.module"), _definition),
    "func.call": _call,
    "scf.if": _scf_if,
    "affine.if": _affine_if,
    "scf.index_switch": _index_switch,
    "scf.execute_region": _execute_region,
    "memref.alloca_scope": _alloca_scope,
    "cf.assert": calling(_assert),
}

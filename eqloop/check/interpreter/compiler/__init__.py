"""Turns a function into Python source, with a local variable for each SSA value.

No text of the user's goes into that source: names are numbered, and constants are passed as objects or integers.
"""

import traceback
from collections.abc import Callable
from typing import Any

from eqloop.check.interpreter.compiler import (
    affine_ops,
    complex_ops,
    control_ops,
    loop_ops,
    memory_ops,
    scalar_ops,
    tensor_ops,
    unknown_ops,
    vector_ops,
    view_ops,
)
from eqloop.check.interpreter.compiler.code import Code, Emitter
from eqloop.check.interpreter.leeway import Leeway
from eqloop.check.interpreter.symbols import Function, Symbols
from eqloop.mlir.ir import Operation
from eqloop.mlir.source import EqloopError

_FAMILIES = (
    *(scalar_ops, complex_ops, affine_ops, loop_ops, control_ops),
    *(memory_ops, view_ops, tensor_ops, vector_ops, unknown_ops),
)
_EMITTERS: dict[str, Emitter] = {name: emit for family in _FAMILIES for name, emit in family.EMITTERS.items()}


def compile_function(symbols: Symbols, function: Function, observed: bool, leeway: Leeway | None) -> Callable[..., Any]:
    """A Python function of the machine and the arguments, which returns a tuple of the results."""
    code = Code(symbols, _EMITTERS, unknown_ops.event, observed, leeway, function.operations[0])
    try:
        control_ops.function(code, function)
        exec(compile("\n".join(code.lines), "<eqloop>", "exec"), code.namespace)
    except (IndentationError, RecursionError, MemoryError):
        raise EqloopError("this is nested too deeply to run", symbols.module.place(function.operations[0])) from None
    compiled: Callable[..., Any] = code.namespace["run"]
    return compiled


def origin(error: BaseException) -> Operation | None:
    """The op that was running when the error was raised."""
    op = None
    for frame, line in traceback.walk_tb(error.__traceback__):
        if frame.f_code.co_filename == "<eqloop>":
            op = frame.f_globals["origins"][line - 1]
    return op

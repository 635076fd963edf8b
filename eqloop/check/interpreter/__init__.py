"""An interpreter for MLIR that detects undefined behaviour. It shares no logic with the transformations."""

from eqloop.check.interpreter.arguments import Argument, Array, parse_argument
from eqloop.check.interpreter.machine import Event, LoopRun
from eqloop.check.interpreter.memory import MemRef
from eqloop.check.interpreter.program import Outcome, Program
from eqloop.check.interpreter.symbols import Function
from eqloop.check.interpreter.values import Opaque, Poison, Tensor

__all__ = [
    "Argument",
    "Array",
    "Event",
    "Function",
    "LoopRun",
    "MemRef",
    "Opaque",
    "Outcome",
    "Poison",
    "Program",
    "Tensor",
    "parse_argument",
]

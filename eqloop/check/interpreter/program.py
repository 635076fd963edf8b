"""Runs the functions of a file."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from eqloop.check.interpreter.arguments import Argument, make_arguments
from eqloop.check.interpreter.compiler import compile_function, origin
from eqloop.check.interpreter.compiler.memory_ops import global_memref
from eqloop.check.interpreter.leeway import Leeway
from eqloop.check.interpreter.machine import Event, LoopRun, Machine
from eqloop.check.interpreter.memory import MemRef
from eqloop.check.interpreter.symbols import Function, Symbols
from eqloop.check.interpreter.values import Poison, PoisonUsed, StepLimit, Stop, Undefined, Unsupported
from eqloop.mlir.data_layout import check_index_width
from eqloop.mlir.ir import Block, Module, Operation
from eqloop.mlir.source import EqloopError, Place

DEFAULT_STEPS = 1_000_000
# How Python reports a program that MLIR's verifier would refuse, such as one that adds memrefs.
_ILL_FORMED = (TypeError, ValueError, AttributeError, NameError, KeyError, ArithmeticError, Unsupported)


@dataclass
class Outcome:
    program: Program
    function: Function
    arguments: list[Any] = field(default_factory=list)  # memrefs hold their final contents
    results: tuple[Any, ...] = ()
    globals: dict[str, MemRef] = field(default_factory=dict)  # those that the function can reach and write
    foreign: list[MemRef] = field(default_factory=list)  # the memrefs that unknown ops gave
    printed: str = ""
    events: list[Event] = field(default_factory=list)
    entered: Collection[Block] = ()
    open_bits: bool = False  # whether a value whose bits are not fixed, such as a NaN, was stored into shared bytes
    steps: int = 0
    stop: Stop | None = None  # why it did not return

    @property
    def undefined(self) -> bool:
        return isinstance(self.stop, Undefined)

    @property
    def too_long(self) -> bool:
        return isinstance(self.stop, StepLimit)

    @property
    def place(self) -> Place:
        """Where it stopped."""
        return self.program.module.place((self.stop and self.stop.op) or self.function.operations[0])

    @property
    def message(self) -> str:
        if isinstance(self.stop, PoisonUsed):
            return f"this depends on {self.program.explain(self.stop.poison)}"
        return str(self.stop or "") or f"no result after {self.steps} steps"


class Program:
    """Each function is compiled to Python once, when it is first called."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.symbols = Symbols(module)
        self.functions = self.symbols.functions
        self._compiled: dict[tuple[Operation, bool, Leeway | None], Callable[..., Any]] = {}
        self._globals: dict[Function, list[Operation]] = {}

    def function(self, name: str) -> Function:
        if name.removeprefix("@") not in self.functions:
            listed = ", ".join(f"@{known}" for known in self.functions) or "nothing to run"
            raise EqloopError(f"{self.module.source.name} does not define @{name.removeprefix('@')}; it has {listed}")
        return self.functions[name.removeprefix("@")]

    def explain(self, poison: Poison) -> str:
        return f"poison ({f'{self.module.place(poison.op)}: ' if poison.op else ''}{poison.reason})"

    def run(
        self,
        name: str,
        arguments: Sequence[Argument] = (),
        *,
        steps: int = DEFAULT_STEPS,
        like: Outcome | None = None,
        observer: Callable[[LoopRun], None] | None = None,
        world: int = 0,
        impatient: bool = False,
        exact_affine: bool = False,
        exact_products: bool = False,
        leeway: Leeway | None = None,
    ) -> Outcome:
        """One call. `like` is the outcome that this one will be compared with, and `world` seeds the unknown ops.

        The observer gets each execution of a loop once that has ended. An impatient run gives up on a loop that
        looks too long after one iteration. With `exact_affine`, an affine expression that overflows is undefined,
        as it is for the original of a transformation. With `exact_products` only a product in one is, as it is once
        lowered. With `leeway`, each float that flags let vary is `Loose`.
        Raises EqloopError if the function cannot be interpreted.
        """
        function, observed = self.function(name), observer is not None
        if len(arguments) != len(function.parameters):
            wanted = ", ".join(f"{value.name}: {value.type}" for value in function.parameters)
            message = f"@{function.name} takes {len(function.parameters)} arguments ({wanted}), not {len(arguments)}"
            raise EqloopError(message, self.module.place(function.operations[0]))
        if leeway:
            leeway.start()
        guide = like.events if like else ()
        machine = Machine(steps, lambda op: self._compile((op,), observed, leeway), world, guide)
        machine.observer, machine.impatient, machine.exact_affine = observer, impatient, exact_affine
        machine.exact_products = exact_products
        outcome, compiled = Outcome(self, function), self._compile(function.operations, observed, leeway)
        try:
            outcome.arguments = make_arguments(machine, self.symbols, function, arguments)
            outcome.globals = {
                op.properties["name"]: global_memref(machine, self.symbols, op) for op in self._variables(function)
            }
            outcome.results = compiled(machine, *outcome.arguments)
        except (Stop, IndexError, RecursionError, MemoryError) as error:
            outcome.stop = _as_stop(error)
        except _ILL_FORMED as error:
            op = origin(error)
            if op is None and not isinstance(error, Unsupported):
                raise
            op = op or function.operations[0]
            reason = error if isinstance(error, Unsupported) else "its operands do not fit it, or are not yet defined"
            raise EqloopError(f"cannot run '{op.name}': {reason}", self.module.place(op)) from error
        outcome.printed, outcome.events, outcome.entered = "".join(machine.printed), machine.events, machine.entered
        outcome.foreign, outcome.steps = machine.foreign, steps - max(machine.fuel, 0)
        outcome.open_bits = any(view.open_bits for view in machine.views)
        return outcome

    def _compile(self, operations: tuple[Operation, ...], observed: bool, leeway: Leeway | None) -> Callable[..., Any]:
        key = operations[0], observed, leeway
        if key not in self._compiled:
            for op in operations:
                check_index_width(op, self.module)
            self._compiled[key] = compile_function(self.symbols, Function("", operations), observed, leeway)
        return self._compiled[key]

    def _variables(self, function: Function) -> list[Operation]:
        if function not in self._globals:
            variables = [op for op in self.symbols.defined.values() if op.known and op.name == "memref.global"]
            reached = self.symbols.reached(function) if variables else []
            self._globals[function] = [op for op in variables if op in reached and not op.properties["constant"]]
        return self._globals[function]


def _as_stop(error: Exception) -> Stop:
    if isinstance(error, Stop):
        stop = error
    elif isinstance(error, IndexError):
        stop = Undefined("an access outside the allocation, or after it was freed")
    else:
        stop = StepLimit("calls nest too deeply" if isinstance(error, RecursionError) else "out of memory")
    stop.op = stop.op or origin(error)
    return stop.with_traceback(None)

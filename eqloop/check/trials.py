"""Runs two versions of a function side by side, and keeps count of what that covers."""

from __future__ import annotations

import math
from collections import Counter
from functools import cached_property

from eqloop.check.comparison import Difference, differences
from eqloop.check.drawing import Input, enlarged
from eqloop.check.interpreter import Array, MemRef, Outcome, Program
from eqloop.check.interpreter.compiler.loop_ops import LOOPS
from eqloop.check.interpreter.printing import LIBRARY
from eqloop.check.interpreter.values import FLOATS, element_type
from eqloop.check.verdict import Counterexample, Coverage, Share
from eqloop.mlir.ir import Block, Operation

REGROUPING_TOLERANCE = 1e-3
_REPAIRS = 16
_SLOWDOWN, _SLACK = 30, 100_000  # AFTER may take that many times BEFORE's steps, and that many more
_CORE_DIALECTS = ("affine", "arith", "cf", "func", "index", "math", "memref", "scf", "tensor", "ub", "vector")
_REGROUPING = {"fast", "reassoc", "contract", "arcp", "afn", "nsz"}


class Side:
    """One file's version of the function, with its callees."""

    def __init__(self, program: Program, name: str) -> None:
        self.program = program
        self.function = program.function(name)
        reached = (op for outer in program.symbols.reached(self.function) for op in outer.walk())
        self.operations = [op for op in reached if not (op.known and op.name in ("func.func", "memref.global"))]
        self.loops = [op for op in self.operations if op.known and op.name in LOOPS]
        self.entered: set[Block] = set()

    @cached_property
    def unknown(self) -> set[str]:
        """The names of the ops and the functions whose effect is made up."""
        names = {op.name for op in self.operations if not op.known}
        for op in self.operations:
            if op.known and op.name == "func.call" and op.properties["callee"] not in LIBRARY:
                callee = self.program.symbols.find(op.properties["callee"], op)
                if callee is None or not callee.known or not callee.regions:
                    names.add(f"@{op.properties['callee']}")
        return names

    def idle_loops(self) -> list[Operation]:
        return [loop for loop in self.loops if loop.regions[-1].blocks[0] not in self.entered]

    def share(self) -> Share:
        executed = sum(op.block in self.entered or op in self.function.operations for op in self.operations)
        return Share(executed, len(self.operations), tuple(map(self.program.module.place, self.idle_loops())))


class Trials:
    def __init__(self, before: Side, after: Side, assume_no_alias: bool = False) -> None:
        self.before, self.after = before, after
        self.assume_no_alias = assume_no_alias
        self.work = 0  # about the number of steps so far
        self.counterexample: Counterexample | None = None  # the latest, which shrinking makes the smallest
        self.doubt = ""
        self.undefined: Counter[str] = Counter()  # the places at which BEFORE is undefined
        self.too_long: list[Input] = []
        self.stopped_in: set[Operation] = set()  # the ops that were running when BEFORE reached the step limit
        self.fullest: Input | None = None  # the quickest of the inputs that reached the most code
        self._fullness = (0, 0)
        self._coverage = Coverage()
        self._tried: dict[str, Counterexample | None] = {}  # by text, since 0.0 == -0.0
        self._reasons: dict[str, str] = {}
        floats = [op for op in before.operations if op.known and _has_floats(op)]
        self.may_regroup = any(map(_may_regroup, floats))
        self.has_strict_sums = any(op.name in ("arith.addf", "arith.subf") and not _may_regroup(op) for op in floats)

    @property
    def coverage(self) -> Coverage:
        self._coverage.before, self._coverage.after = self.before.share(), self.after.share()
        return self._coverage

    def commonest_fault(self) -> str:
        place = self.undefined.most_common(1)[0][0]
        return f"{place}: {self._reasons[place]}"

    def attempt(self, given: Input, steps: int, *, repair: bool = True) -> bool | None:
        """Whether the functions differ on this input, or None if it is discarded."""
        expected = self._run(self.before, given, steps, impatient=repair)
        for attempt in range(_REPAIRS if repair else 0):
            larger = enlarged(given, expected, generously=attempt > 2)
            if larger is None:
                break
            given, expected = larger, self._run(self.before, larger, steps, impatient=True)
        if expected.stop:
            self._discard(given, expected)
            return None
        key = repr(given)
        if key not in self._tried:
            actual = self._run(self.after, given, _SLOWDOWN * expected.steps + _SLACK + steps, like=expected)
            self._coverage.compared += 1
            self.before.entered.update(expected.entered)
            self.after.entered.update(actual.entered)
            fullness = len(expected.entered) + len(actual.entered), -expected.steps
            if fullness > self._fullness:
                self.fullest, self._fullness = given, fullness
            difference = self._judge(given, expected, actual)
            self._tried[key] = Counterexample(self._shown(given), difference.message, given) if difference else None
        self.counterexample = self._tried[key] or self.counterexample
        return self._tried[key] is not None

    def _run(
        self, side: Side, given: Input, steps: int, like: Outcome | None = None, impatient: bool = False
    ) -> Outcome:
        outcome = side.program.run(
            side.function.name,
            given.arguments,
            steps=steps,
            world=given.world,
            like=like,
            impatient=impatient,
            exact_affine=side is self.before,
        )
        cells = sum(len(value.buffer.cells) for value in outcome.arguments if isinstance(value, MemRef))
        self.work += outcome.steps + cells + 200 * len(outcome.events)
        return outcome

    def _discard(self, given: Input, outcome: Outcome) -> None:
        if outcome.undefined:
            self._coverage.undefined += 1
            self.undefined[str(outcome.place)] += 1
            self._reasons.setdefault(str(outcome.place), outcome.message)
        else:
            self._coverage.too_long += 1
            self.too_long.append(given)
            op = outcome.stop.op if outcome.stop else None
            self.stopped_in.update((op, *op.ancestors()) if op else ())

    def _judge(self, given: Input, expected: Outcome, actual: Outcome) -> Difference | None:
        regrouped = False
        for difference in differences(expected, actual):
            if self.may_regroup and difference.floats and not (_is_exact(given) and _is_far(*difference.floats)):
                regrouped = True
            elif difference.certain and not self._modelled_differently():
                return difference
            else:
                reason = self._modelled_differently() or difference.message
                self.doubt = self.doubt or "; ".join([reason, *self._shown(given)])
                return None
        self._coverage.regrouped += regrouped
        if regrouped and self.has_strict_sums:
            self.doubt = self.doubt or "floats differ, and only some of the function's sums may be regrouped"
        return None

    def _modelled_differently(self) -> str:
        """A core op that only one side has may well do what known ops do on the other."""
        odd = sorted(name for name in self.before.unknown ^ self.after.unknown if name.split(".")[0] in _CORE_DIALECTS)
        return f"only one file has '{odd[0]}', which the interpreter does not know" if odd else ""

    def _shown(self, given: Input) -> tuple[str, ...]:
        pairs = zip(self.before.function.parameters, given.arguments, strict=True)
        return tuple(f"{parameter.name}: {parameter.type} = {argument}" for parameter, argument in pairs)


def _has_floats(op: Operation) -> bool:
    return any(element_type(value.type) in FLOATS for value in op.results)


def _may_regroup(op: Operation) -> bool:
    reduces = op.name == "affine.parallel" or (op.parent is not None and op.parent.name == "scf.reduce")
    return reduces or bool(_REGROUPING & op.properties.get("flags", frozenset()))


def _is_exact(given: Input) -> bool:
    """Small whole numbers, on which the order of a sum makes little or no difference."""
    return all(
        argument.fill in ("small", "ramp", "zeros")
        if isinstance(argument, Array)
        else not isinstance(argument, float) or (argument.is_integer() and abs(argument) < 100)
        for argument in given.arguments
    )


def _is_far(wanted: float, got: float) -> bool:
    tolerance = REGROUPING_TOLERANCE
    return math.isfinite(wanted) and not math.isclose(wanted, got, rel_tol=tolerance, abs_tol=tolerance)

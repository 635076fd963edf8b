"""Runs two versions of a function side by side, and keeps count of what that covers."""

from __future__ import annotations

import math
from collections import Counter
from functools import cached_property

from eqloop.check.comparison import Difference, differences
from eqloop.check.drawing import WHOLE_FILLS, Input, enlarged, has_unknown_layout
from eqloop.check.interpreter import Array, MemRef, Outcome, Program, floats
from eqloop.check.interpreter.compiler.code import is_interpreted
from eqloop.check.interpreter.compiler.loop_ops import LOOPS
from eqloop.check.interpreter.leeway import Leeway, Loose, freedoms
from eqloop.check.interpreter.memory import Reinterpreted
from eqloop.check.interpreter.printing import LIBRARY
from eqloop.check.interpreter.values import FLOATS, element_type
from eqloop.check.verdict import Counterexample, Coverage, Share
from eqloop.mlir.ir import Block, Operation

REGROUPING_TOLERANCE = 1e-3
_REPAIRS = 16
_SLOW_RUN = 8  # a run on shared bytes, or one that bounds leeway, is about that many times slower
_SLOWDOWN, _SLACK = 30, 100_000  # AFTER may take that many times BEFORE's steps, and that many more
_CORE_DIALECTS = ("affine", "arith", "cf", "func", "index", "math", "memref", "scf", "tensor", "ub", "vector")


class Side:
    """One file's version of the function, with its callees."""

    def __init__(self, program: Program, name: str) -> None:
        self.program = program
        self.function = program.function(name)
        reached = (op for outer in program.symbols.reached(self.function) for op in outer.walk())
        self.operations = [op for op in reached if not (op.known and op.name in ("func.func", "memref.global"))]
        self.loops = [op for op in self.operations if op.known and op.name in LOOPS]
        self.entered: set[Block] = set()
        self.entered_natively: set[Operation] = set()  # loops
        self.dead: set[Operation] = set()  # the loops that provably never run
        self.freedoms = frozenset(flag for op in self.operations for flag in freedoms(op))

    @cached_property
    def roundoff(self) -> float:
        """Of the narrowest float that it computes."""
        types = {element_type(value.type) for op in self.operations for value in op.results}
        return max((floats.limits(type_).roundoff for type_ in FLOATS if type_ in types), default=0)

    @cached_property
    def unknown(self) -> set[str]:
        """The names of the ops and the functions whose effect is made up."""
        names = {op.name for op in self.operations if not is_interpreted(op)}
        for op in self.operations:
            if op.known and op.name == "func.call" and op.properties["callee"] not in LIBRARY:
                callee = self.program.symbols.find(op.properties["callee"], op)
                if callee is None or not callee.known or not callee.regions:
                    names.add(f"@{op.properties['callee']}")
        return names

    def is_idle(self, loop: Operation) -> bool:
        return loop.regions[-1].blocks[0] not in self.entered and loop not in self.entered_natively

    def idle_loops(self) -> list[Operation]:
        return list(filter(self.is_idle, self.loops))

    def share(self) -> Share:
        executed = sum(op.block in self.entered or op in self.function.operations for op in self.operations)
        idle = tuple(self.program.module.place(loop) for loop in self.idle_loops() if loop not in self.dead)
        dead = tuple(self.program.module.place(loop) for loop in self.idle_loops() if loop in self.dead)
        return Share(executed, len(self.operations), idle, dead)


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
        # Both files are run as they are written, so `contract` changes a result only where one has a fused op.
        fuses = any(op.name in ("math.fma", "vector.fma") for op in before.operations + after.operations)
        unused = set() if fuses else {"contract"}
        self.leeway = Leeway(fuses) if before.freedoms - unused else None
        sums = (op for op in before.operations if op.name in ("arith.addf", "arith.subf"))
        self.has_strict_sums = any(not freedoms(op) & ({"reassoc", "contract"} - unused) for op in sums)

    @property
    def coverage(self) -> Coverage:
        self._coverage.before, self._coverage.after = self.before.share(), self.after.share()
        return self._coverage

    def commonest_fault(self) -> str:
        place = self.undefined.most_common(1)[0][0]
        return f"{place}: {self._reasons[place]}"

    def attempt(self, given: Input, steps: int, *, repair: bool = True) -> bool | None:
        """Whether the functions differ on this input, or None if it is discarded."""
        if repair:
            given, expected = self._repair(given, steps, _REPAIRS)
        else:
            expected = self._run(self.before, given, steps)
        if expected.stop:
            self._discard(given, expected)
            return None
        key = repr(given)
        if key not in self._tried:
            actual = self._run(self.after, given, _SLOWDOWN * expected.steps + _SLACK + steps, like=expected)
            difference, is_clear = self._judge(given, expected, actual)
            if not is_clear:
                self._coverage.unclear += 1
                return None
            self._coverage.compared += 1
            self.before.entered.update(expected.entered)
            self.after.entered.update(actual.entered)
            fullness = len(expected.entered) + len(actual.entered), -expected.steps
            if fullness > self._fullness:
                self.fullest, self._fullness = given, fullness
            self._tried[key] = Counterexample(self._shown(given), difference.message, given) if difference else None
        self.counterexample = self._tried[key] or self.counterexample
        return self._tried[key] is not None

    def repaired(self, given: Input, steps: int, largest: int) -> tuple[Input, bool]:
        """The input with arrays that are large enough, and whether it is too long to interpret."""
        given, outcome = self._repair(given, steps, 4 * _REPAIRS, largest=largest)
        return given, outcome.too_long

    def _repair(self, given: Input, steps: int, attempts: int, **limit: int) -> tuple[Input, Outcome]:
        outcome = self._run(self.before, given, steps, impatient=True)
        for attempt in range(attempts):
            larger = enlarged(given, outcome, attempt > 2, **limit)
            if larger is None:
                break
            given, outcome = larger, self._run(self.before, larger, steps, impatient=True)
        return given, outcome

    def _run(
        self,
        side: Side,
        given: Input,
        steps: int,
        like: Outcome | None = None,
        impatient: bool = False,
        leeway: Leeway | None = None,
    ) -> Outcome:
        outcome = side.program.run(
            side.function.name,
            given.arguments,
            steps=steps,
            world=given.world,
            like=like,
            impatient=impatient,
            exact_affine=side is self.before,
            leeway=leeway,
        )
        memories = [value.buffer.cells for value in outcome.arguments if isinstance(value, MemRef)]
        is_slow = leeway or any(isinstance(cells, Reinterpreted) for cells in memories)
        work = outcome.steps + sum(map(len, memories)) + 200 * len(outcome.events)
        self.work += _SLOW_RUN * work if is_slow else work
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

    def _judge(self, given: Input, expected: Outcome, actual: Outcome) -> tuple[Difference | None, bool]:
        """The difference that refutes AFTER, if any, and whether the input could be judged at all."""
        if next(differences(expected, actual), None) is None:
            return None, True
        if leeway := self.leeway:
            expected = self._run(self.before, given, 2 * expected.steps, leeway=leeway)
        is_open = expected.open_bits or bool(leeway and leeway.unbounded)
        excused: Difference | None = None
        unclear: Difference | None = None
        for difference in differences(expected, actual):
            wanted, got = difference.floats or (0.0, 0.0)
            if isinstance(wanted, Loose) and (wanted.slack == math.inf or abs(got - wanted) <= wanted.slack):
                excused = difference
                # A bound this wide would hide a fault.
                unclear = unclear or (difference if wanted.slack == math.inf or _is_far(wanted, got) else None)
            elif is_open or (difference.in_events and leeway and leeway.loosened):
                unclear = unclear or difference
            elif reason := self._why_uncertain(given, difference):
                self.doubt = self.doubt or "; ".join([reason, *self._shown(given)])
                return None, True
            else:
                return difference, True
        if unclear and leeway and _has_whole_numbers(given) and not _shares_memory(given):
            reason = f"{unclear}, which regrouped floats may explain"
            self.doubt = self.doubt or "; ".join([reason, *self._shown(given)])
        self._coverage.regrouped += bool(excused and not unclear)
        return None, unclear is None

    def _why_uncertain(self, given: Input, difference: Difference) -> str:
        for parameter, argument in zip(self.before.function.parameters, given.arguments, strict=True):
            type_ = self.before.program.symbols.shaped(parameter.type)
            if isinstance(argument, Array) and argument.strides and has_unknown_layout(type_):
                return f"the layout of {parameter.name} is not known, and under some layouts {difference}"
        return self._modelled_differently() or ("" if difference.certain else difference.message)

    def _modelled_differently(self) -> str:
        """A core op that only one side has may well do what known ops do on the other."""
        odd = sorted(name for name in self.before.unknown ^ self.after.unknown if name.split(".")[0] in _CORE_DIALECTS)
        return f"only one file has '{odd[0]}', which the interpreter does not know" if odd else ""

    def _shown(self, given: Input) -> tuple[str, ...]:
        pairs = zip(self.before.function.parameters, given.arguments, strict=True)
        return tuple(f"{parameter.name}: {parameter.type} = {argument}" for parameter, argument in pairs)


def _has_whole_numbers(given: Input) -> bool:
    """Small whole numbers, on which the order of a sum makes little or no difference."""
    return all(
        argument.fill in (*WHOLE_FILLS, "zeros")
        if isinstance(argument, Array)
        else not isinstance(argument, float) or (argument.is_integer() and abs(argument) < 100)
        for argument in given.arguments
    )


def _shares_memory(given: Input) -> bool:
    """Results then feed back into operands, and grow."""
    return any(isinstance(argument, Array) and argument.buffer is not None for argument in given.arguments)


def _is_far(wanted: float, got: float) -> bool:
    tolerance = REGROUPING_TOLERANCE
    return not math.isclose(wanted, got, rel_tol=tolerance, abs_tol=tolerance)

"""Aims inputs at the loops that drawn inputs did not enter."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from eqloop.check.arrangements import rearranged
from eqloop.check.drawing import Input, with_whole_numbers
from eqloop.check.interpreter import Argument, Array
from eqloop.check.interpreter.values import FLOATS, width
from eqloop.check.natively import NativeTrials
from eqloop.check.paths import pointers_in, variable_name
from eqloop.check.reachability import Reachability, Solution
from eqloop.check.trials import Side, Trials
from eqloop.mlir.ir import Operation
from eqloop.mlir.tokens import leaves
from eqloop.mlir.types import shaped

_FREE_SIZE = 3
_LARGEST_SIZE = 2**20


class Steering:
    """`steps` limits one run, and `work` all of them. What the interpreter cannot afford goes to `native`."""

    def __init__(self, trials: Trials, native: NativeTrials, steps: int, work: int) -> None:
        self._trials, self._native, self._steps = trials, native, steps
        self._thorough_until, self._end = trials.work + work // 4, trials.work + 2 * work
        self._tried: set[str] = set()
        self._reachability = Reachability(trials.before)

    def run(self) -> None:
        trials = self._trials
        for side in (trials.after, trials.before):
            # Inner loops come first, since an input that enters one enters those around it.
            for loop in sorted(side.idle_loops(), key=lambda loop: -len(list(loop.ancestors()))):
                if trials.counterexample is None and side.is_idle(loop) and loop not in side.dead:
                    self._aim(side, loop)

    def _aim(self, side: Side, loop: Operation) -> None:
        solutions = self._reachability.solutions(side, loop)
        if solutions is None:
            side.dead.add(loop)
            return
        for solution in solutions:
            if side.is_idle(loop):
                self._try(self._input(solution), side, loop)

    def _try(self, given: Input, side: Side, loop: Operation) -> None:
        trials = self._trials
        if repr(given) in self._tried:
            return
        self._tried.add(repr(given))
        given, is_too_long = trials.repaired(given, self._steps, _LARGEST_SIZE)
        if is_too_long or trials.work > self._end:
            self._native.attempt(given)
            return
        for variant in self._variants(given):
            if trials.counterexample or (trials.work > self._thorough_until and not side.is_idle(loop)):
                return
            trials.attempt(variant, self._steps, repair=False)

    def _variants(self, given: Input) -> Iterator[Input]:
        yield given
        # Sums of whole numbers show what a tolerance would hide, and small ones can serve as subscripts.
        yield with_whole_numbers(given, "small")
        if self._trials.leeway:
            yield with_whole_numbers(given, "sparse")
        yield from rearranged(self._trials, given)

    def _input(self, solution: Solution) -> Input:
        arguments: list[Argument] = []
        for position, parameter in enumerate(self._trials.before.function.parameters):
            if type_ := shaped(parameter.type):
                sizes = (solution.get(variable_name(position, axis), _FREE_SIZE) for axis in range(len(type_.shape)))
                shape = tuple(size if fixed is None else fixed for fixed, size in zip(type_.shape, sizes, strict=True))
                arguments.append(Array(shape, "random", 100 * position))
            elif bits := width(parameter.type):
                arguments.append(solution.get(variable_name(position), _FREE_SIZE if bits > 2 else -1))
            else:
                arguments.append(0.75 if parameter.type in FLOATS else position)
        fullest = self._trials.fullest
        return replace(fullest, arguments=tuple(arguments)) if fullest else Input(tuple(arguments))


def unchecked_loops(trials: Trials) -> Iterator[tuple[Side, Operation]]:
    """The loops that may run, have not, and could make the files differ.

    A loop that both files have word for word is excused if it ran in neither. So is a copy of it behind a test of
    addresses: such a fallback may be for overlaps on which BEFORE is undefined, or which the user has ruled out.
    """
    words = cache(_words)
    for side, other in ((trials.after, trials.before), (trials.before, trials.after)):
        for loop in side.idle_loops():
            if loop in side.dead:
                continue
            twins = [twin for twin in other.loops if words(other, twin) == words(side, loop)]
            tests = (op.operands[0] for op in loop.ancestors() if op.known and op.name == "scf.if")
            if not (twins and (all(map(other.is_idle, twins)) or any(map(pointers_in, tests)))):
                yield side, loop


def _words(side: Side, loop: Operation) -> list[str]:
    """The loop's text, and that of the ops without regions which compute what it uses."""
    operations, seen = [loop], set(loop.walk())
    for outer in operations:
        for value in (operand for op in outer.walk() for operand in op.operands):
            if value.owner and not value.owner.regions and value.owner not in seen:
                seen.add(value.owner)
                operations.append(value.owner)
    return [side.program.symbols.without_aliases(item.text) for op in operations for item in leaves(op.items)]

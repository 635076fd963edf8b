"""Compares two functions as machine code, on inputs that are too large to interpret."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from eqloop import native
from eqloop.check.arrangements import rearranged
from eqloop.check.drawing import Input
from eqloop.check.interpreter import Array
from eqloop.check.trials import REGROUPING_TOLERANCE, Side, Trials
from eqloop.check.verdict import Counterexample
from eqloop.mlir.source import EqloopError

_INPUTS = 3
_SECONDS = 20
_LARGEST_SCALAR = 4096
_ROUNDINGS = 64  # what regrouping may cost on whole numbers, after a division or a root has made them inexact


class NativeTrials:
    """Adds what it finds to the trials. The files are built in `folder` when they are first needed."""

    def __init__(self, trials: Trials, folder: Path | None, seed: int, steps: int) -> None:
        """Without a folder, nothing is run."""
        self._trials, self._folder, self._seed, self._steps = trials, folder, seed, steps
        self._tried: set[str] = set()
        self.was_needed = False
        self.obstacle = ""  # why the latest input could not be compared

    def attempt_discarded(self) -> None:
        """Some of the drawn inputs that were too long."""
        distinct: dict[tuple[Any, ...], Input] = {}
        for given in map(_plain, reversed(self._trials.too_long)):
            if all(abs(argument) <= _LARGEST_SCALAR for argument in given.arguments if isinstance(argument, int)):
                distinct.setdefault(given.arguments, given)
        self.was_needed, compared = True, 0
        self.obstacle = "no input was found on which BEFORE is likely to be defined" if self._folder else ""
        for given in list(distinct.values())[: 4 * _INPUTS]:
            if compared < _INPUTS and self._trials.counterexample is None:
                compared += self.attempt(given, rearrange=not compared)

    def attempt(self, given: Input, rearrange: bool = True) -> bool:
        """Whether the input could be compared. It is then also compared with its arrays placed in other ways."""
        given, self.was_needed = _plain(given), True
        if self._folder is None or repr(given) in self._tried:
            return False
        self._tried.add(repr(given))
        try:
            signature = self._signature
            if not self._is_likely_valid(given, self._steps):
                return False
            if failure := self._compare(given):
                raise EqloopError(f"BEFORE {failure.detail}")
            # Overlap can give BEFORE a subscript or a divisor that it does not survive, so its failures are ignored.
            for variant in self._variants(given) if rearrange and signature.may_overlap else ():
                if self._trials.counterexample is None:
                    self._compare(variant)
        except EqloopError as error:
            self.obstacle = error.message
            return False
        return True

    @cached_property
    def _signature(self) -> native.Signature:
        before = self._trials.before
        if unknown := before.unknown | self._trials.after.unknown:
            raise EqloopError(f"'{min(unknown)}' has no known meaning")
        native.find_tools()
        return native.describe(before.program.module, before.function.name)

    @cached_property
    def _built(self) -> list[Path] | EqloopError:
        try:
            return [self._build(side) for side in (self._trials.before, self._trials.after)]
        except EqloopError as error:
            return error

    def _build(self, side: Side) -> Path:
        assert self._folder is not None
        text = native.with_probes(side.program.module, side.function.name, [loop.regions[-1] for loop in side.loops])
        if self._trials.before.freedoms:
            # Each file is to compute what it says, as in the interpreter, whatever LLVM would make of the flags.
            text = re.sub(r"fastmath<[\w, ]*>", "fastmath<none>", text)
        return native.build(text, self._signature, self._folder)

    def _is_likely_valid(self, given: Input, steps: int) -> bool:
        """Machine code does not tell of undefined behaviour, so BEFORE must be defined up to the step limit."""
        side = self._trials.before
        return not side.program.run(side.function.name, given.arguments, steps=steps, exact_affine=True).undefined

    def _variants(self, given: Input) -> Iterator[Input]:
        for variant in rearranged(self._trials, given):
            has_strides = any(isinstance(argument, Array) and argument.strides for argument in variant.arguments)
            if not has_strides or self._is_likely_valid(variant, self._steps):
                yield variant

    def _compare(self, given: Input) -> native.Failure | None:
        """Gives BEFORE's failure, if it has one."""
        trials, arguments = self._trials, self._arguments(given)
        runs = self._run(arguments)
        if isinstance(runs, native.Failure):
            return runs
        expected, actual = runs
        if isinstance(actual, native.Failure):
            self._refute(given, arguments, f"AFTER {actual.detail}")
            return None
        if message := native.difference(arguments, expected, actual):
            if _mixes_types(arguments) and (trials.leeway or _has_nans(arguments, expected)):
                return None  # bits that are not fixed may have been read as another type
            if trials.leeway:
                self._judge_floats(given, arguments, expected, actual)
            else:
                self._check_repeats(arguments, expected)
                self._refute(given, arguments, f"in AFTER, {message}")
        trials.coverage.native += 1
        for side, result in ((trials.before, expected), (trials.after, actual)):
            loops = (loop for loop, entered in zip(side.loops, result.entered, strict=True) if entered)
            side.entered_natively.update(loops)
        return None

    def _run(
        self, arguments: native.Arguments
    ) -> native.Failure | tuple[native.Result, native.Result | native.Failure]:
        if isinstance(self._built, EqloopError):
            raise self._built
        expected = native.run(self._built[0], arguments, limit=_SECONDS)
        if isinstance(expected, native.Failure):
            return expected
        actual = native.run(self._built[1], arguments, limit=_SECONDS + 30 * expected.seconds)
        if isinstance(actual, native.Failure) and actual.kind == "timeout":
            self._trials.doubt = self._trials.doubt or f"run natively, AFTER {actual.detail}"
            raise EqloopError(f"AFTER {actual.detail}")
        return expected, actual

    def _check_repeats(self, arguments: native.Arguments, expected: native.Result) -> None:
        runs = self._run(arguments)
        if isinstance(runs, native.Failure) or native.difference(arguments, expected, runs[0]):
            self._trials.doubt = self._trials.doubt or "two native runs of BEFORE differ from each other"
            raise EqloopError("two runs of BEFORE differ from each other")

    def _judge_floats(
        self, given: Input, arguments: native.Arguments, expected: native.Result, actual: native.Result
    ) -> None:
        """Machine code gives no bound on what regrouping may change. But where nothing rounds, it changes nothing."""
        trials, whole = self._trials, self._arguments(given, whole=True)
        runs = self._run(whole)
        if isinstance(runs, native.Failure) or isinstance(runs[1], native.Failure):
            message: str | None = "floats differ"
        elif (message := native.difference(whole, runs[0], runs[1], tolerance=0)) and self._is_exact(runs[0], runs[1]):
            self._check_repeats(whole, runs[0])
            self._refute(given, whole, f"in AFTER, {message}", "whole numbers")
            return
        else:
            tight = min(_ROUNDINGS * trials.before.roundoff, REGROUPING_TOLERANCE)
            loose = 0 if trials.has_strict_sums else REGROUPING_TOLERANCE
            message = native.difference(whole, runs[0], runs[1], tolerance=tight)
            message = message or native.difference(arguments, expected, actual, tolerance=loose)
        if message:
            trials.doubt = trials.doubt or f"in a native run of AFTER, {message}, which regrouped floats may explain"
        trials.coverage.regrouped += 1

    def _is_exact(self, *results: native.Result) -> bool:
        # Floats narrower than f32 are rounded by software, which the processor does not report.
        return self._trials.before.roundoff <= 2**-24 and not any(result.rounded for result in results)

    def _arguments(self, given: Input, whole: bool = False) -> native.Arguments:
        pairs = list(zip(self._signature.parameters, given.arguments, strict=True))
        arrays = {parameter.name: argument for parameter, argument in pairs if isinstance(argument, Array)}
        placements = {
            name: native.Placement(name if array.buffer is None else str(array.buffer), array.start, array.strides)
            for name, array in arrays.items()
            if array.buffer is not None or array.strides
        }
        shapes = {name: array.shape or () for name, array in arrays.items()}
        scalars = {parameter.name: argument for parameter, argument in pairs if isinstance(argument, int)}
        seed = self._seed + self._trials.coverage.native
        return native.make_arguments(self._signature, shapes, scalars, seed=seed, placements=placements, whole=whole)

    def _refute(
        self, given: Input, arguments: native.Arguments, message: str, contents: str = "random contents"
    ) -> None:
        lines = [
            f"{p.name}: {p.type} = {replace(a, fill='ramp') if isinstance(a, Array) else arguments.scalars[p.name]}"
            for p, a in zip(self._signature.parameters, given.arguments, strict=True)
        ]
        self._trials.counterexample = Counterexample((*lines, f"run natively, on {contents}"), message)


def _plain(given: Input) -> Input:
    """Only its sizes and integers, since a native run draws the rest by itself."""
    return Input(
        tuple(
            Array(a.shape, "random") if isinstance(a, Array) else 1.0 if isinstance(a, float) else a
            for a in given.arguments
        )
    )


def _mixes_types(arguments: native.Arguments) -> bool:
    return any(
        segment.start <= array.reach[0] < segment.end and array.element != segment.element
        for segment in arguments.segments
        for array in arguments.arrays.values()
    )


def _has_nans(arguments: native.Arguments, result: native.Result) -> bool:
    floats = ((name, array.element) for name, array in arguments.arrays.items() if array.element.is_float)
    return any(np.isnan(element.floats(arguments.view(name, result.memory))).any() for name, element in floats)

"""Compares two functions as machine code, where they are too large to interpret."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from eqloop import native
from eqloop.check.drawing import Input
from eqloop.check.interpreter import Array
from eqloop.check.trials import REGROUPING_TOLERANCE, Trials
from eqloop.check.verdict import Counterexample
from eqloop.mlir.source import EqloopError

_INPUTS = 3
_OVERLAPS = (0, 1, 37)
_SECONDS = 20
_LARGEST_SCALAR = 4096


def compare_natively(trials: Trials, seed: int, steps: int) -> None:
    """Adds what it finds to the trials. Raises EqloopError if it cannot compare the functions."""
    name, sides = trials.before.function.name, (trials.before, trials.after)
    if unknown := trials.before.unknown | trials.after.unknown:
        raise EqloopError(f"'{min(unknown)}' has no known meaning")
    native.find_tools()
    signature = native.describe(trials.before.program.module, name)
    inputs = _likely_valid(trials, steps)
    if not inputs:
        raise EqloopError("no input was found on which BEFORE is likely to be defined")
    may_overlap = signature.may_overlap and not trials.assume_no_alias
    overlaps = _OVERLAPS if may_overlap and sum(bool(p.memref) for p in signature.parameters) > 1 else ()
    cases = [(given, None) for given in inputs] + [(inputs[0], overlap) for overlap in overlaps]
    with TemporaryDirectory(prefix="eqloop-") as folder:
        before, after = (native.build(side.program.module.source.text, signature, Path(folder)) for side in sides)
        for number, (given, overlap) in enumerate(cases):
            shapes, scalars = _sizes(signature, given)
            arguments = native.make_arguments(signature, shapes, scalars, seed=seed + number, overlap=overlap)
            if message := _difference(trials, before, after, arguments):
                lines = [f"{key} = {value}" for key, value in (shapes | arguments.scalars).items()]
                lines += [f"each memref starts {overlap} elements after the one before"] * (overlap is not None)
                trials.counterexample = Counterexample((*lines, "run natively, on random contents"), message)
                return


def _sizes(signature: native.Signature, given: Input) -> tuple[dict[str, Any], dict[str, Any]]:
    pairs = list(zip(signature.parameters, given.arguments, strict=True))
    shapes = {parameter.name: argument.shape for parameter, argument in pairs if isinstance(argument, Array)}
    return shapes, {parameter.name: argument for parameter, argument in pairs if isinstance(argument, int)}


def _likely_valid(trials: Trials, steps: int) -> list[Input]:
    """Machine code does not tell of undefined behaviour, so BEFORE must at least be defined up to the step limit."""
    distinct: dict[tuple[Any, ...], Input] = {}
    for given in reversed(trials.too_long):
        plain = tuple(Array(a.shape, "random") if isinstance(a, Array) else a for a in given.arguments)
        if all(abs(argument) <= _LARGEST_SCALAR for argument in plain if isinstance(argument, int)):
            distinct.setdefault(tuple(a for a in plain if not isinstance(a, float)), Input(plain))
    side = trials.before
    found: list[Input] = []
    for given in list(distinct.values())[: 4 * _INPUTS]:
        if len(found) == _INPUTS:
            break
        if side.program.run(side.function.name, given.arguments, steps=steps, exact_affine=True).too_long:
            found.append(given)
    return found


def _difference(trials: Trials, before: Path, after: Path, arguments: native.Arguments) -> str | None:
    expected = native.run(before, arguments, limit=_SECONDS)
    if isinstance(expected, native.Failure):
        raise EqloopError(f"BEFORE {expected.detail}")
    actual = native.run(after, arguments, limit=_SECONDS + 30 * expected.seconds)
    if isinstance(actual, native.Failure):
        if actual.kind == "timeout":
            raise EqloopError(f"AFTER {actual.detail}")
        return f"AFTER {actual.detail}"
    trials.coverage.native += 1
    message = native.difference(arguments, expected, actual)
    if message is None:
        return None
    again = native.run(before, arguments, limit=_SECONDS)
    if isinstance(again, native.Failure) or native.difference(arguments, expected, again):
        raise EqloopError("two runs of BEFORE differ from each other")
    if not trials.may_regroup:
        return f"in AFTER, {message}"
    if trials.has_strict_sums or native.difference(arguments, expected, actual, tolerance=REGROUPING_TOLERANCE):
        raise EqloopError(f"in AFTER, {message}, which regrouped floats may explain")
    trials.coverage.regrouped += 1
    return None

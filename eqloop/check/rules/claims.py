"""Holds what the analyses claim about each loop against what the interpreter sees it do."""

from __future__ import annotations

import math
from collections.abc import Iterator

from eqloop.analysis.claims import Dimension, Kept, LoopClaims, find_claims
from eqloop.check.interpreter import LoopRun, Poison
from eqloop.check.rules.generation import FUNCTION
from eqloop.check.rules.subjects import STEP_LIMIT, FaultError, Subject
from eqloop.loops.headers import headers


def check_claims(subject: Subject) -> int:
    claims = {found.op: found for found in find_claims(subject.program.module)}
    cases = 0
    for arguments in subject.inputs:
        runs: list[LoopRun] = []
        outcome = subject.program.run(
            FUNCTION, arguments, steps=STEP_LIMIT, observer=runs.append, impatient=True, exact_affine=True
        )
        if outcome.stop is None:
            cases += 1
            for run in (run for run in runs if run.op in claims):
                if broken := next(broken_claims(claims[run.op], run), None):
                    raise FaultError(f"{claims[run.op].place}: {broken}", arguments)
    return cases


def broken_claims(claims: LoopClaims, run: LoopRun) -> Iterator[str]:
    if not run.iterations:
        if math.prod(dimension.extent.fewest for dimension in claims.dimensions):
            yield "the loop is said never to be empty, but it is"
    else:
        for axis, (dimension, header) in enumerate(zip(claims.dimensions, headers(run.op), strict=True)):
            values = sorted({iteration[axis] for iteration in run.iterations})
            yield from _of_dimension(dimension, values, 1 << header.bits if header.unsigned else None)
    for kept in claims.kept:
        yield from _of_carried_value(kept, run)


def _of_dimension(dimension: Dimension, values: list[int], modulus: int | None) -> Iterator[str]:
    extent, name, count = dimension.extent, dimension.index.name, len(values)
    if not extent.fewest <= count <= extent.most or math.gcd(count, extent.divisor) != extent.divisor:
        yield f"{name} takes {count} values, not {extent.fewest} to {extent.most} in multiples of {extent.divisor}"
    for value in values:
        for number, (low, high) in (
            (value % modulus if modulus else value, extent.interval),
            (value, extent.signed_interval),
        ):
            if not low <= number <= high:
                yield f"{name} is {number}, outside [{low}, {high}]"
        if value % extent.index_divisor:
            yield f"{name} is {value}, which {extent.index_divisor} does not divide"


def _of_carried_value(kept: Kept, run: LoopRun) -> Iterator[str]:
    back = kept.position - len(run.results)
    seen = [run.operands[back], *(iteration[back] for iteration in run.iterations), run.results[back]]
    # Poison may stand for any value. The text tells 0.0 from -0.0, and takes one NaN for another.
    shown = {repr(x if kept.axis is None else x.shape[kept.axis]) for x in seen if not isinstance(x, Poison)}
    if len(shown) > 1:
        what = kept.argument.name if kept.axis is None else f"size {kept.axis} of {kept.argument.name}"
        yield f"{what} is said to keep its initial value, but it changes"

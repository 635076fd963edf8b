"""A program with its inputs, against which variants are held."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from eqloop.analysis.region_analysis import RegionAnalysis
from eqloop.check.comparison import compare
from eqloop.check.interpreter import Argument, Array, Outcome, Program
from eqloop.check.rules.generation import FUNCTION
from eqloop.driver.sites import Sites
from eqloop.egraph.facts import Facts
from eqloop.egraph.terms import By, Step, Term
from eqloop.emit.replacement import replacements
from eqloop.emit.splice import splice
from eqloop.emit.style import Style
from eqloop.loops.regions import joining_obstacle
from eqloop.mlir.reader import read
from eqloop.mlir.source import EqloopError, Source
from eqloop.proof.prover import Proof

Arguments: TypeAlias = tuple[Argument, ...]
STEP_LIMIT = 20_000
_SLOWDOWN = 40
# To the interpreter, an unknown op with another attribute is another op.
_ANNOTATION = re.compile(r"(?: attributes)? \{unrolled_iteration = \d+ : ui32\}|unrolled_iteration = \d+ : ui32, ")


class FaultError(Exception):
    """Something that must hold does not."""

    def __init__(
        self, message: str, arguments: Arguments | None = None, after: str | None = None, kind: str = ""
    ) -> None:
        super().__init__(message)
        self.message = message
        self.arguments = arguments  # None if it does not depend on them
        self.after = after  # the emitted program
        self.kind = kind  # which shrinking must keep


@dataclass(frozen=True)
class Subject:
    text: str
    inputs: Sequence[Arguments]

    @cached_property
    def program(self) -> Program:
        return Program(read(Source(self.text, "before.mlir")))

    @cached_property
    def facts(self) -> Facts | None:
        """Of all its outermost nests if they can be one region, and otherwise of the first."""
        sites = Sites.of(self.program.module)
        nests = [site for site in sites.all if site.level == 0 and site.region.function == FUNCTION]
        nests = nests[:1] if joining_obstacle([site.region for site in nests]) else nests
        return sites.joined(nests).facts(Style()) if nests else None

    @cached_property
    def expected(self) -> list[tuple[Arguments, Outcome]]:
        """For the inputs on which the program is defined and short."""
        runs = (self.program.run(FUNCTION, x, steps=STEP_LIMIT, impatient=True, exact_affine=True) for x in self.inputs)
        return [(arguments, run) for arguments, run in zip(self.inputs, runs, strict=True) if run.stop is None]

    def emit(self, variant: Term, style: Style) -> str:
        assert self.facts is not None
        try:
            analysis = self.facts.analysis
            if style.assume_no_alias:
                analysis = RegionAnalysis(analysis.region, analysis.bounds, assume_no_alias=True)
            return splice(analysis.region.module, replacements(analysis, variant, style))
        except Exception as error:
            raise FaultError(f"the variant cannot be emitted: {_described(error)}") from error

    def judge(self, after: str, style: Style, proof: Proof) -> int:
        """Gives the number of cases. Raises FaultError if the text does not do what the program does."""
        # The interpreter goes first, since an input that shows a fault is easier to follow than a refutation.
        cases = self.compare(_ANNOTATION.sub("", after) if style.annotate else after, style)
        if proof.status == "refuted":
            raise FaultError(f"the variant is {proof}", None, after, kind="refutation")
        return cases

    def compare(self, after: str, style: Style) -> int:
        cases = [pair for pair in self.expected if not (style.assume_no_alias and _overlap(pair[0]))]
        try:
            program = Program(read(Source(after, "after.mlir")))
            faults = []
            for arguments, expected in cases:
                actual = program.run(
                    FUNCTION, arguments, steps=_SLOWDOWN * STEP_LIMIT, like=expected, exact_products=True
                )
                if difference := compare(expected, actual):
                    faults.append(FaultError(difference.message, arguments, after, "stop" if actual.stop else "result"))
        except EqloopError as error:
            raise FaultError(f"the output cannot be read or run: {_described(error)}", None, after) from error
        if faults:
            # A wrong result is easier to follow than an overflow or an endless loop.
            raise min(faults, key=lambda fault: fault.kind == "stop")
        return len(cases)


# Checks one thing about a subject, and gives the number of cases. It can be repeated on a smaller subject.
Probe: TypeAlias = Callable[[Subject], int]


def check_normal_form(subject: Subject) -> int:
    """With no step taken, and each op copied as it stands."""
    if subject.facts is None or not subject.facts.region.is_rewritten:
        return 0
    source, style = subject.facts.source, Style(literal=True)
    return subject.compare(subject.emit(By(Step("", ""), source, source), style), style)


def _overlap(arguments: Arguments) -> bool:
    return sum(isinstance(argument, Array) and argument.buffer is not None for argument in arguments) > 1


def _described(error: Exception) -> str:
    if not isinstance(error, EqloopError):
        return repr(error)
    return f"{error.place}: {error.message}" if error.place else error.message

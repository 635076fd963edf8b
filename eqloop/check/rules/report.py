"""What a run of the rule checker found."""

from __future__ import annotations

import shlex
from dataclasses import dataclass
from typing import Literal

from eqloop.check.interpreter import Argument
from eqloop.check.rules.generation import FUNCTION


@dataclass(frozen=True)
class Counterexample:
    reason: str
    before: str
    after: str | None = None
    schedule: str | None = None
    arguments: tuple[Argument, ...] | None = None

    def __str__(self) -> str:
        """An MLIR file: the program, with the rest in comments."""
        notes = self.reason.splitlines()
        if self.schedule is not None:
            notes.append(f"schedule: {self.schedule}")
        if self.arguments is not None:
            notes.append(f"input: {shlex.join([f'--function={FUNCTION}', *(f'--arg={x}' for x in self.arguments)])}")
        after = ["It becomes:", *self.after.splitlines()] if self.after else []
        return _commented(notes) + self.before + _commented(after)


def _commented(lines: list[str]) -> str:
    return "".join(f"// {line}\n" for line in lines)


@dataclass
class Row:
    name: str
    is_mutant: bool = False
    programs: int = 0
    variants: int = 0
    cases: int = 0  # runs of one variant on one input for which the original is defined
    fired: int = 0  # matches of the rule in the e-graphs, or steps in the variants where the row is not one rule
    counterexample: Counterexample | None = None
    proven: int = 0  # of the variants

    @property
    def verdict(self) -> Literal["ok", "FAILED", "unchecked", "killed", "SURVIVED"]:
        if self.is_mutant:
            return "killed" if self.counterexample else "SURVIVED"
        return "FAILED" if self.counterexample else "ok" if self.cases or self.proven else "unchecked"

    @property
    def passed(self) -> bool:
        return self.verdict in ("ok", "killed")


@dataclass(frozen=True)
class RuleReport:
    rows: tuple[Row, ...]

    @property
    def passed(self) -> bool:
        return all(row.passed for row in self.rows)

    @property
    def cases(self) -> int:
        return sum(row.cases for row in self.rows)

    def __str__(self) -> str:
        width = max(len("rule"), *(len(row.name) for row in self.rows))
        table: list[tuple[str, ...]] = [("rule", "programs", "variants", "cases", "fired", "verdict")]
        table += [(x.name, *map(str, (x.programs, x.variants, x.cases, x.fired)), x.verdict) for x in self.rows]
        lines = [
            f"{name:<{width}} {' '.join(f'{n:>9}' for n in numbers)}  {verdict}" for name, *numbers, verdict in table
        ]
        failed = sum(not row.passed for row in self.rows)
        proofs = f"{sum(row.proven for row in self.rows)} of {sum(row.variants for row in self.rows)} variants proven"
        outcome = f"{failed} of {len(self.rows)} rows failed" if failed else "all passed"
        return "\n".join([*lines, *([] if self.rows[0].is_mutant else [proofs]), f"{self.cases} cases; {outcome}"])

"""What a check found, and how much it covered."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import IntEnum

from eqloop.check.drawing import Input
from eqloop.mlir.source import Place


class Status(IntEnum):
    """The values are the exit codes of `eqloop verify`."""

    EQUIVALENT = 0
    DIFFERENT = 1
    UNDECIDED = 2


@dataclass(frozen=True)
class Share:
    """Of the ops of a function and its callees."""

    executed: int = 0
    total: int = 0
    idle_loops: tuple[Place, ...] = ()  # neither interpreted nor run natively
    dead_loops: tuple[Place, ...] = ()  # not among those, since no valid input can enter them

    def __str__(self) -> str:
        return f"{100 * self.executed // self.total if self.total else 100}% ({self.executed} of {self.total})"


@dataclass
class Coverage:
    compared: int = 0  # distinct inputs on which both functions were interpreted
    undefined: int = 0  # discarded, because BEFORE is undefined
    too_long: int = 0  # discarded, because BEFORE passes the step limit
    unclear: int = 0  # discarded, because results differ where BEFORE leaves it open how far they may
    regrouped: int = 0  # among the compared, those with floats that differ as BEFORE's flags or reductions allow
    native: int = 0
    before: Share = field(default_factory=Share)
    after: Share = field(default_factory=Share)


@dataclass(frozen=True)
class Counterexample:
    arguments: tuple[str, ...]  # one line for each, for people
    difference: str
    input: Input | None = None  # None if it was found natively, where the seed repeats it


@dataclass(frozen=True)
class FunctionVerdict:
    function: str
    status: Status
    reason: str = ""
    coverage: Coverage = field(default_factory=Coverage)
    counterexample: Counterexample | None = None

    def __str__(self) -> str:
        lines = [f"@{self.function}: {self.status.name.lower()}{': ' * bool(self.reason)}{self.reason}"]
        if self.counterexample:
            return "\n  ".join([*lines, *self.counterexample.arguments])
        coverage = self.coverage
        if coverage.compared or coverage.undefined or coverage.too_long:
            discarded = f"{coverage.undefined} undefined and {coverage.too_long} too long in BEFORE"
            discarded += f", {coverage.unclear} with floats that cannot be judged" if coverage.unclear else ""
            lines.append(f"inputs: {coverage.compared} compared; discarded: {discarded}")
        if coverage.compared:
            lines.append(f"ops executed: {coverage.before} in BEFORE, {coverage.after} in AFTER")
        if coverage.compared or coverage.native:
            for share in (coverage.before, coverage.after):
                lines += [f"never entered: the loop at {place}" for place in share.idle_loops]
                lines += [f"cannot run on any valid input: the loop at {place}" for place in share.dead_loops]
        if coverage.regrouped:
            lines.append(f"on {coverage.regrouped} inputs floats differ, as fastmath or a parallel reduction allows")
        if coverage.native:
            lines.append(f"native runs: {coverage.native} compared; these do not detect undefined behaviour")
        return "\n  ".join(lines)


@dataclass(frozen=True)
class Verdict:
    functions: tuple[FunctionVerdict, ...]

    @property
    def deciding(self) -> FunctionVerdict:
        """A difference outweighs a doubt, and a doubt outweighs any number of equivalent functions."""
        return min(
            self.functions, key=lambda f: (Status.DIFFERENT, Status.UNDECIDED, Status.EQUIVALENT).index(f.status)
        )

    @property
    def status(self) -> Status:
        return self.deciding.status

    @property
    def equivalent(self) -> bool:
        return self.status is Status.EQUIVALENT

    @property
    def reason(self) -> str:
        return self.deciding.reason

    @property
    def counterexample(self) -> Counterexample | None:
        return self.deciding.counterexample

    def __str__(self) -> str:
        return "\n".join(map(str, self.functions))

"""What the user can set about a search."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from eqloop.cost.hints import Hints
from eqloop.cost.target import Target, load_target
from eqloop.egraph.arguments import LARGEST_NUMBER
from eqloop.egraph.engine import NODE_LIMIT, engine_for
from eqloop.egraph.rulebook import Rulebook, rulebook_with
from eqloop.emit.style import Style
from eqloop.mlir.declarations import Declarations
from eqloop.mlir.ir import Module
from eqloop.mlir.reader import read
from eqloop.mlir.source import EqloopError, Source

MOST_THREADS = 1024
SHORTLIST = 2_000


@dataclass(frozen=True)
class Options:
    target: str | Target | None = None  # None is "native", except that code for an accelerator is left alone
    objective: Literal["speed", "size"] = "speed"
    max_growth: float | None = None  # the most ops that a nest may have, as a multiple of the original's
    rules: Sequence[str] | None = None  # by name; None for all
    load: Sequence[Source] = ()  # users' rule files
    factors: Sequence[int] = (2, 4, 8)  # that `explore` tries in the complete stage
    assume_no_alias: bool = False
    node_limit: int = NODE_LIMIT
    require_proof: bool = False  # leaves a nest alone rather than write an unproven variant
    shapes: Mapping[str, Sequence[int]] = field(default_factory=dict, hash=False)  # likely ones, by argument name
    scalars: Mapping[str, int | float] = field(default_factory=dict, hash=False)  # likewise
    threads: int = 1  # that will run the output
    declare: Sequence[Source] = ()  # users' files on their ops and loop attributes
    at_most: Mapping[str, float] = field(default_factory=dict, hash=False)  # of each declared weight, in one nest
    shortlist: int = SHORTLIST  # the most variants of a nest that a user's own cost function is called on

    def __post_init__(self) -> None:
        if self.objective not in ("speed", "size"):
            raise EqloopError(f"the objective is speed or size, not '{self.objective}'")
        if self.max_growth is not None and not self.max_growth >= 1:
            raise EqloopError("the maximum growth is a multiple of the original's size, and so at least 1")
        if not 0 < self.threads <= MOST_THREADS:
            raise EqloopError(f"the number of threads must be from 1 to {MOST_THREADS}, not {self.threads}")
        if self.threads > 1 and self.objective == "size":
            raise EqloopError("threads make a nest faster and not smaller, so they cannot go with the objective size")
        if self.at_most and self.objective == "size":
            raise EqloopError(
                "under limits on weights eqloop minimizes cycles, so they cannot go with the objective size"
            )
        if bad := [name for name, limit in self.at_most.items() if not 0 <= limit < math.inf]:
            raise EqloopError(f"the limit on '{bad[0]}' must be a number, 0 or more")
        if isinstance(self.declare, Source) or not all(isinstance(file, Source) for file in self.declare):
            raise EqloopError("`declare` takes a list of Sources, such as [Source(path.read_text(), path.name)]")
        if self.shortlist < 1:
            raise EqloopError(f"a shortlist must have at least 1 variant, not {self.shortlist}")
        if self.node_limit < 1:
            raise EqloopError(f"the node limit must be positive, not {self.node_limit}")
        if not all(0 < factor < LARGEST_NUMBER for factor in self.factors):
            raise EqloopError(f"a factor must be positive, and below {LARGEST_NUMBER}")

    @cached_property
    def machine(self) -> Target:
        target = self.target if isinstance(self.target, Target) else load_target(self.target or "native")
        return replace(target, declarations=Declarations.of([target.declarations, *self.declare]))

    @cached_property
    def _is_native(self) -> bool:
        """Finding out what this machine is takes time, and its target is never portable and declares nothing."""
        return self.target in (None, "native")

    @cached_property
    def declarations(self) -> Declarations:
        return Declarations.of(self.declare) if self._is_native else self.machine.declarations

    @property
    def is_budgeted(self) -> bool:
        """Whether the choice is the exact optimum of the space that `explore` lists."""
        return bool(self.at_most) or (self.objective == "speed" and not self._is_native and self.machine.hardware)

    def read(self, program: Source | Module) -> Module:
        """With the declarations."""
        if isinstance(program, Module) and program.declarations == self.declarations:
            return program
        return read(program if isinstance(program, Source) else program.source, self.declarations)

    def require_weights(self, names: Iterable[str]) -> None:
        known = self.declarations.weight_names
        if unknown := [name for name in names if name not in known]:
            advice = (
                f"the weights are {', '.join(known)}" if known else "give ops their `weights` in a file for --declare"
            )
            raise EqloopError(f"no op has a weight named '{unknown[0]}'; {advice}")

    @property
    def hints(self) -> Hints:
        return Hints(self.shapes, self.scalars)

    @property
    def style(self) -> Style:
        portable = not self._is_native and self.machine.portable
        # Keeping values in registers can take a check, and with it a second copy of the nest.
        return Style(self.assume_no_alias, literal=self.objective == "size", portable=portable)

    @cached_property
    def rulebook(self) -> Rulebook:
        book = rulebook_with(tuple(self.load))
        book.require(self.rules or ())
        return book

    def check(self) -> None:
        """Reports a broken rule file, declaration or target now, whether or not the input has a nest."""
        self.require_weights(self.at_most)
        forking = [name for name, stages in self.rulebook.stages.items() if "threads" in stages]
        if self.threads > 1 and not any(map(self.allows, forking)):
            raise EqloopError(f"--threads does nothing unless --rules also names {' or '.join(forking)}")
        if self.threads > 1 and not self._is_native and self.machine.hardware:
            raise EqloopError("a hardware target has no threads; its parallel work comes from unrolling")
        if self.rulebook.loaded:
            engine_for(self.rulebook)

    def allows(self, rule: str) -> bool:
        return self.rules is None or rule in self.rules

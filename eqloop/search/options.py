"""What the user can set about a search."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from eqloop.cost.hints import Hints
from eqloop.cost.target import Target, load_target
from eqloop.egraph.arguments import LARGEST_NUMBER
from eqloop.egraph.engine import NODE_LIMIT, engine_for
from eqloop.egraph.rulebook import Rulebook, rulebook_with
from eqloop.emit.style import Style
from eqloop.mlir.source import EqloopError, Source

MOST_THREADS = 1024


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

    def __post_init__(self) -> None:
        if self.objective not in ("speed", "size"):
            raise EqloopError(f"the objective is speed or size, not '{self.objective}'")
        if self.max_growth is not None and not self.max_growth >= 1:
            raise EqloopError("the maximum growth is a multiple of the original's size, and so at least 1")
        if not 0 < self.threads <= MOST_THREADS:
            raise EqloopError(f"the number of threads must be from 1 to {MOST_THREADS}, not {self.threads}")
        if self.threads > 1 and self.objective == "size":
            raise EqloopError("threads make a nest faster and not smaller, so they cannot go with the objective size")
        if self.node_limit < 1:
            raise EqloopError(f"the node limit must be positive, not {self.node_limit}")
        if not all(0 < factor < LARGEST_NUMBER for factor in self.factors):
            raise EqloopError(f"a factor must be positive, and below {LARGEST_NUMBER}")

    @cached_property
    def machine(self) -> Target:
        return self.target if isinstance(self.target, Target) else load_target(self.target or "native")

    @property
    def hints(self) -> Hints:
        return Hints(self.shapes, self.scalars)

    @property
    def style(self) -> Style:
        # Finding out what this machine is takes time, and it is never portable.
        portable = self.target not in (None, "native") and self.machine.portable
        # Keeping values in registers can take a check, and with it a second copy of the nest.
        return Style(self.assume_no_alias, literal=self.objective == "size", portable=portable)

    @cached_property
    def rulebook(self) -> Rulebook:
        book = rulebook_with(tuple(self.load))
        book.require(self.rules or ())
        return book

    def check(self) -> None:
        """Reports a broken rule file or target now, whether or not the input has a nest."""
        if self.target not in (None, "native"):
            _ = self.machine
        if self.rulebook.loaded:
            engine_for(self.rulebook)

    def allows(self, rule: str) -> bool:
        return self.rules is None or rule in self.rules

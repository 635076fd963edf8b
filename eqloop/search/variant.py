"""One form of a nest, as users see it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TypeAlias

from eqloop.cost.circuit import Tally
from eqloop.cost.cycles import Cost
from eqloop.cost.growth import excess, expanded_ops
from eqloop.egraph.forks import keeps_parallel_loops
from eqloop.egraph.terms import By, Term, steps_of, walk
from eqloop.emit.cases import may_need_cases, ops_in_further_cases
from eqloop.emit.replacement import Replacement, replacements, size_after
from eqloop.emit.splice import splice
from eqloop.mlir.source import EqloopError
from eqloop.proof.prover import Proof
from eqloop.search.automatic import Search
from eqloop.search.budget import TIE
from eqloop.search.schedule import format_schedule

CostFunction: TypeAlias = Callable[["Variant"], float]
MOST_COUNTED_OPS = 2_000  # ahead of any sharing; a plain listing emits no larger variant just for its size


class Variant:
    """One form of one nest or region."""

    def __init__(self, search: Search, term: Term) -> None:
        self._search = search
        self._analysis = search.facts.analysis
        self.term = term
        self.steps = steps_of(term)
        self.schedule = format_schedule(self.steps, search.rulebook)

    @cached_property
    def terms(self) -> Cost:
        """Estimated cycles by cause, from its term."""
        return self._search.pricing.listed.cost(self.term)

    @property
    def counted(self) -> Cost:
        """A closer estimate, from its code."""
        return self.terms if self._search.options.machine.hardware else self._search.pricing.counted(self.term).cost

    @cached_property
    def _tally(self) -> Tally:
        return self._search.pricing.circuit.tally(self.term)

    @property
    def ops(self) -> Counter[str]:
        """How many copies of the source's ops it has, by name. Each lane of a vector is one."""
        return self._tally.static + self._in_further_cases

    @cached_property
    def _in_further_cases(self) -> Counter[str]:
        analysis, style = self._analysis, self._search.options.style
        if not self.steps or not may_need_cases(analysis, self.term) or not self._search.pricing.can_emit(self.term):
            return Counter()
        found = ops_in_further_cases(node for one in replacements(analysis, self.term, style) for node in one.nodes)
        return Counter({name: found[name] for name in self._tally.static})

    @property
    def has_further_cases(self) -> bool:
        """Whether its code has copies of ops that its schedule does not show."""
        return self._in_further_cases.total() > 0

    @property
    def executed_ops(self) -> Counter[str]:
        """How many of them one run executes."""
        return Counter({name: round(count) for name, count in self._tally.dynamic.items()})

    @property
    def critical_path(self) -> float:
        """The cycles of one run, if each op has a unit of its own and the iterations of each loop follow each other."""
        return self._tally.cycles

    @cached_property
    def weights(self) -> dict[str, float]:
        declarations = self._search.options.declarations
        return declarations.weights(self.ops) if declarations.weight_names else {}

    @property
    def cost(self) -> float:
        return self.terms.total

    @property
    def proof(self) -> Proof:
        return self._search.pricing.proof(self.term)

    @property
    def is_allowed(self) -> bool:
        """Whether its proof lets it be written."""
        return self.proof.allows(self._search.options.require_proof)

    @property
    def fits(self) -> bool:
        """Whether it is within the maximum growth and the limits on weights."""
        growth, limits = self._search.options.max_growth, self._search.options.at_most
        # Its schedule's own count is the lower one, and is quick.
        least = self._search.options.declarations.weights(self._tally.static) if limits else {}
        is_light = _within(least, limits) and (not limits or _within(self.weights, limits))
        return is_light and (growth is None or self.size <= growth * self._analysis.region.ops.size)

    @property
    def is_eligible(self) -> bool:
        """Whether automatic selection may choose it, its proof aside."""
        return self.ineligibility is None

    @property
    def ineligibility(self) -> str | None:
        if self.is_too_large:
            return "is too large to emit"
        if not all(self._search.spares_pinned(part) for part in walk(self.term) if isinstance(part, By)):
            return "would rewrite a loop that an attribute pins"
        if self._search.threads > 1 and keeps_parallel_loops(self.term, self._analysis.region):
            return "does not say which of its parallel loops the threads share"
        return None if self.fits else "is over a limit that you have set"

    @cached_property
    def is_too_large(self) -> bool:
        return excess(self._analysis.region, self.term) is not None

    @cached_property
    def size(self) -> int:
        """The ops that the nest has once emitted. For one too large to emit, an estimate."""
        if not self._search.pricing.can_emit(self.term):
            return expanded_ops(self._analysis.region, self.term)
        return size_after(self._analysis.region, replacements(self._analysis, self.term, self._search.options.style))

    @property
    def size_estimate(self) -> int | None:
        """The model's estimate, for a variant whose true size is slow to find."""
        is_slow = self.steps and expanded_ops(self._analysis.region, self.term) > MOST_COUNTED_OPS
        return self._search.pricing.rough_size(self.term) if is_slow else None

    def text(self) -> str:
        """The whole file, with this nest in this form."""
        return splice(self._analysis.region.module, self._replacements())

    def nest_text(self) -> str:
        module, ops = self._analysis.region.module, self._analysis.region.ops
        return module.source.indentation(ops[0].start) + splice(module, self._replacements(), ops)

    def _replacements(self) -> list[Replacement]:
        region = self._analysis.region
        if reason := excess(region, self.term) or (None if self.is_allowed else f"it is {self.proof}"):
            raise EqloopError(f"cannot emit '{self.schedule}': {reason}", region.place)
        return replacements(self._analysis, self.term, self._search.options.style)

    def __repr__(self) -> str:
        return f"<Variant {self.schedule}>"


def _within(weights: Mapping[str, float], limits: Mapping[str, float]) -> bool:
    return all(weights[name] <= limit * (1 + TIE) for name, limit in limits.items())

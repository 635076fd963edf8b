"""What all the saturations of one region share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from eqloop.egraph.agenda import Agenda
from eqloop.egraph.engine import Saturation, engine_for
from eqloop.egraph.facts import Facts
from eqloop.egraph.outline import Outline
from eqloop.egraph.terms import By, For, Step, Term, walk
from eqloop.loops.model import Loop
from eqloop.search.coarseness import as_coarse_as_written
from eqloop.search.extraction import Extraction
from eqloop.search.limits import within_limits
from eqloop.search.options import Options
from eqloop.search.pricing import Pricing
from eqloop.search.suggestions import Suggestions

TAKEN = 6  # from the top of each extraction, whose own reckoning of remainders and sizes is only an estimate
_DEEPEST_BAND = 7


@dataclass
class Saturator:
    facts: Facts
    options: Options
    saturations: list[Saturation] = field(default_factory=list)

    def __post_init__(self) -> None:
        region, self.rulebook = self.facts.region, self.options.rulebook
        self.pricing = Pricing(self.facts.analysis, self.options)
        self.model = self.pricing.rough
        self.device = region.device if self.options.target is None else None
        self.options.require_weights(self.options.at_most)
        policy = self.options.declarations.policy
        keys = ((loop, key) for loop in region.loops.values() for key in reversed(loop.op.attributes))
        self.pinned = {loop: key for loop, key in keys if policy(key) != "keep"}  # each by one of its attributes
        # Rewriting a loop copies the ones inside it, so it has to spare those around a pinned one too.
        spared = {loop for pinned in self.pinned for loop in pinned.path}
        self.free = [loop for loop in region.loops.values() if loop not in spared and self.device is None]
        self.rules = list(filter(self.options.allows, self.rulebook.names))
        self.stages = [set(self.rulebook.stages[rule]) for rule in self.rules]
        clear = list(filter(self._is_clear, self.free))
        self.threads = self.options.threads if self.has("threads") and not region.is_in_parallel else 1
        self.suggestions = Suggestions(self.facts, self.model, self.options.machine, clear, threads=self.threads)
        self.untouched = Outline(self.facts.source, self.facts.source)

    def _is_clear(self, loop: Loop) -> bool:
        """Whether the cost model can judge it, and its orders are few enough to try."""
        analysis = self.facts.analysis
        paths = (inner.path[len(loop.path) :] for inner in (loop, *loop.inner))
        depth = max(sum(analysis.extent(x).most > 1 for x in path) for path in paths)
        return depth < _DEEPEST_BAND and not all(run in analysis.effects.unknown for run in loop.runs)

    def spares_pinned(self, step: By) -> bool:
        loops = (x for x in walk(step.before) if isinstance(x, For)) if self.pinned else ()
        return not any(self.facts.region.loops[name] in self.pinned for loop in loops for name in loop.var.loops)

    def has(self, stage: str) -> bool:
        return any(stage in stages for stages in self.stages)

    def saturate(
        self,
        stages: Sequence[str],
        suggestions: Suggestions,
        steps: Iterable[Step] = (),
        outline: Outline | None = None,
    ) -> Term:
        return self.run(Agenda(list(steps), stages, self.rules, suggestions, outline=outline))

    def run(self, agenda: Agenda) -> Term:
        self.saturations.append(engine_for(self.rulebook).saturate(self.facts, agenda, self.options.node_limit))
        root = self.saturations[-1].root
        return root if self.threads > 1 else as_coarse_as_written(root, self.facts.region)

    def limited(self, root: Term, needs: Sequence[Step] = ()) -> Extraction:
        return self.extraction(within_limits(root, self.rulebook, needs=needs))

    def extraction(self, root: Term) -> Extraction:
        return Extraction(self.model, root, with_margins=True)

    def cheapest(self, extractions: Iterable[Extraction]) -> list[Term]:
        terms = [term for extraction in extractions for term in extraction.best(TAKEN)]
        return sorted(terms, key=self.pricing.rough_score)

    def among(self, steps: Iterable[Step], stages: Sequence[str]) -> list[Step]:
        return [step for step in steps if self.rulebook.stage_of(step) in stages]

"""Why a region came out as it did: the winner, the runner-up, and what became of each rule on each loop."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from eqloop.egraph.agenda import Agenda
from eqloop.egraph.engine import engine_for
from eqloop.egraph.facts import Facts
from eqloop.egraph.forks import has_fork
from eqloop.egraph.names import LoopName
from eqloop.egraph.refusals import find_refusals
from eqloop.egraph.rules import STAGES
from eqloop.egraph.terms import Step
from eqloop.egraph.vectors import widest_bits
from eqloop.search.automatic import Search
from eqloop.search.extraction import Extraction
from eqloop.search.options import Options
from eqloop.search.positions import Position, positions_in, steps_at
from eqloop.search.ranking import Ranking, rank
from eqloop.search.space import Space, steps_in
from eqloop.search.variant import Variant

_TYPICAL_FACTOR = 4
_TYPICAL = {"VECTORS": 1, "SIZE": 32, "SHIFT": 0, "STATEMENT": 2, "OP": 2, "NUMBER": 1, "THREADS": 2}
_WITHOUT_VALUE = {
    "INNER": "there is no loop inside it",
    "OUTER": "there is no loop around it",
    "NEXT": "no loop directly follows it in this nest or region",
    "LOOP": "there is no loop inside it or around it",
    "RUN": "its body is one run of statements",
    "LANES": "the target has no vectors",
}


@dataclass(frozen=True)
class Outcome:
    rule: str
    status: str  # "applied", "legal" or "refused"
    detail: str


@dataclass(frozen=True)
class Explanation:
    function: str
    line: int
    original: Variant
    chosen: Variant
    runner_up: Variant | None
    stops: list[str]  # why each phase of the search ended
    remarks: list[str]
    loops: dict[tuple[str, int], list[Outcome]]  # by name and line


def explain_region(facts: Facts, options: Options) -> Explanation:
    ranking, region = rank(Search(facts, options)), facts.region
    stops = [saturation.stop_reason for saturation in ranking.search.saturations]
    positions, trials = list(positions_in(facts.source, region)), _Trials(ranking)
    by_rule = [list(trials.outcomes(rule, positions)) for rule in options.rulebook.names if options.allows(rule)]
    loops = {
        (position.loop.name, region.line_of(region.loops[position.loop.name].op)): [found[at] for found in by_rule]
        for at, position in enumerate(positions)
    }
    remarks = [f"%{loop}: {message}" for loop, message in ranking.decision.remarks]
    remarks += filter(None, (ranking.decision.excess, ranking.decision.advice))
    chosen, *others = ranking.variants
    # The search drops what is far behind, and any variant that is named below is then the runner-up.
    others += sorted((x for x in trials.named if x.steps != chosen.steps), key=lambda variant: variant.counted.total)
    runner_up = next((variant for variant in others if variant.is_eligible and variant.is_allowed), None)
    return Explanation(region.function, region.line, ranking.original, chosen, runner_up, stops, remarks, loops)


def _typical(search: Search, kind: str, position: Position) -> Sequence[int | str]:
    analysis = search.facts.analysis
    if kind == "FACTOR":
        return [min(_TYPICAL_FACTOR, max(analysis.extent(analysis.region.loops[position.loop.name]).most, 1))]
    if kind == "LANES":
        return [bits // widest_bits(analysis, position.loop)] if (bits := search.options.machine.vector_bits) else []
    near: dict[str, Sequence[int | str]] = {
        "INNER": position.children,
        "OUTER": position.outer[:1] or [position.loop.name],
        "NEXT": position.following,
        "LOOP": [*position.children, *position.outer[:1]],
        "RUN": position.runs[1:],
    }
    return near[kind] if kind in near else [_TYPICAL[kind]]


class _Trials:
    def __init__(self, ranking: Ranking) -> None:
        self._search, self._chosen = ranking.search, ranking.variants[0]
        self.named: list[Variant] = []  # as legal

    @cached_property
    def _listed(self) -> list[Variant]:
        """For each step that `explore` has, the cheapest variant that takes it."""
        search = self._search
        terms = Extraction(search.pricing.listed, search.exploration().root).best_with_each_step()
        return [Variant(search, term) for term in terms]

    def outcomes(self, rule: str, positions: list[Position]) -> Iterator[Outcome]:
        """The rule is first tried by itself, so that the answer is about the loops as they are written."""
        search, values = self._search, partial(_typical, self._search)
        kinds = search.rulebook.clauses(rule)[0].arguments or ()
        typical = [steps_at(position, rule, kinds, values) for position in positions]
        suggestions = replace(search.suggestions, copies=[_TYPICAL_FACTOR], vector_counts=[1])
        agenda = Agenda([x for steps in typical for x in steps], STAGES, [rule], suggestions)
        engine = engine_for(search.rulebook)
        with engine.saturated(search.facts, agenda, search.options.node_limit) as saturation:
            refusals, _ = find_refusals(engine, search.facts, {rule})
        legal, space = sorted(steps_in(saturation.root), key=str), Space(saturation.root)
        for position, steps in zip(positions, typical, strict=True):
            name = position.loop.name
            own = partial(self._steps_on, rule=rule, kinds=kinds, loop=name)
            alone = [Variant(search, space.taking([step])) for step in legal if step.loop == name]
            if taken := own(self._chosen):
                yield Outcome(rule, "applied", "; ".join(map(str, taken)))
            elif possible := [x for x in alone if x.steps] or list(filter(own, self._listed)):
                yield self._possible(rule, min(possible, key=lambda variant: variant.cost))
            else:
                lacking = [x for x in kinds if not (position.outer if x == "OUTER" else values(x, position))]
                reasons = [_WITHOUT_VALUE[kind] for kind in lacking] or [refusals[x] for x in steps if x in refusals]
                yield Outcome(rule, "refused", "; ".join(dict.fromkeys(reasons)) or "its pattern does not match")

    def _steps_on(self, variant: Variant, rule: str, kinds: Sequence[str], loop: str) -> list[Step]:
        """A step that names no loop counts for the first."""
        first = self._search.facts.region.nests[0].name
        return [step for step in variant.steps if step.rule == rule and loop in (_concerned(step, kinds) or [first])]

    def _possible(self, rule: str, variant: Variant) -> Outcome:
        if variant.proof.forbids:
            return Outcome(rule, "refused", f"{variant.schedule} is {variant.proof}")
        self.named.append(variant)
        if self._search.threads == 1 and has_fork(variant.term):
            return Outcome(rule, "legal", f"not chosen; {variant.schedule} gains only with --threads")
        ratio = variant.counted.total / self._chosen.counted.total if self._chosen.counted.total else 1
        subject = variant.schedule + (" alone" if len(variant.steps) == 1 else "")
        verdict = f"not chosen; {subject} costs {ratio:.2f} times as much"
        return Outcome(rule, "legal", f"{verdict}, and {reason}" if (reason := variant.ineligibility) else verdict)


def _concerned(step: Step, kinds: Sequence[str]) -> list[str]:
    """The source loops that it rewrites."""
    others = [x for x, kind in zip(step.arguments, kinds, strict=False) if kind in ("INNER", "NEXT")]
    return LoopName.joining([step.loop, *others]).sources
